// Package pod runs instances as pods: a runtime, with a fetcher beside it.
//
// The pods are bare, and their containers are never restarted. A runtime that restarted would be
// empty again, so the pool manager replaces the whole pod.
package pod

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/logs"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// anchor is the ConfigMap that owns the pods of its namespace, if it exists. Pods with an owner go
// when the platform is uninstalled, and do not stop a node from being drained.
const anchor = kube.InstancesConfigMap

// Config is what a Runner needs.
type Config struct {
	Cluster *kube.Cluster
	// Namespaces are those that are served. None means all.
	Namespaces []string
	Images     Images
	// Key is the secret that fetchers' tokens are derived from.
	Key *tokens.Ring
	Log *slog.Logger
	// Logs, unless it is nil, takes what the runner has to say in functions' logs. NoLogger is set
	// if nothing collects what the functions themselves print.
	Logs     logs.Appender
	NoLogger bool
}

// Runner is a runner.Runner.
type Runner struct {
	config Config
	// custody is that of the latest call of Adopt.
	custody atomic.Pointer[custody]
}

// New returns a runner that has not yet looked at the cluster.
func New(config Config) *Runner { return &Runner{config: config} }

// Check implements [runner.Runner]. Only starting a pod can tell if its image is there.
func (r *Runner) Check(_ context.Context, t runner.Template) error {
	_, err := r.podFor(t, "")
	return err
}

// Start implements [runner.Runner].
func (r *Runner) Start(ctx context.Context, t runner.Template, stalled func(error)) (runner.Instance, error) {
	pod, err := r.podFor(t, newSuffix())
	if err != nil {
		return nil, err
	}
	inst, err := r.create(ctx, pod)
	if exceedsQuota(err) {
		return nil, &runner.Failure{Reason: types.ReasonQuotaExceeded, Message: errors.Unwrap(err).Error() + "; raise the quota, or lower --poolsize"}
	} else if err != nil {
		return nil, err
	}
	if err := inst.awaitReady(ctx, stalled); err != nil {
		inst.Kill()
		return nil, err
	}
	return inst, nil
}

func newSuffix() string { return strings.ToLower(rand.Text()[:10]) }

// create gives a pod its owner, and follows it from before it exists.
func (r *Runner) create(ctx context.Context, pod *corev1.Pod) (inst *instance, err error) {
	if pod.OwnerReferences, err = r.owners(ctx, pod.Namespace); err != nil {
		return nil, err
	}
	inst = r.custody.Load().track(pod)
	if _, err := r.config.Cluster.Pods(pod.Namespace).Create(ctx, pod); err != nil {
		inst.see(nil) // If it was created after all, it is a stray.
		return nil, fmt.Errorf("the cluster did not create the pod: %w", err)
	}
	return inst, nil
}

func exceedsQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

func (r *Runner) owners(ctx context.Context, namespace string) ([]metav1.OwnerReference, error) {
	owner, err := r.config.Cluster.ConfigMaps(namespace).Get(ctx, anchor)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the pods' owner: %w", err)
	}
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: anchor, UID: owner.UID, Controller: new(true)}}, nil
}

// Tailors implements [runner.Runner].
func (r *Runner) Tailors(fn *types.Function, env *types.Environment) bool {
	spec := &fn.Spec
	if env != nil && len(spec.Env)+len(spec.EnvFrom) > 0 && runner.BuiltIn(imageOf(env, fn)) == "" {
		return true // Only our runtimes take variables after they have started.
	}
	return spec.PodSpec != nil || len(stated(spec.Resources.Limits))+len(stated(spec.Resources.Requests)) > 0
}

// Caveats implements [runner.Runner].
func (r *Runner) Caveats(runner.Template) []metav1.Condition { return nil }

// Ignored implements [runner.Runner].
func (r *Runner) Ignored(env *types.Environment) map[string]bool {
	runtime := &env.Spec.Runtime
	ignored := overruled("runtime.podspec", runtime.PodSpec, env.Name)
	ignored["runtime.container.lifecycle.preStop"] = hasPreStop(runtime.Container)
	maps.Copy(ignored, overruled("builder.podspec", env.Spec.Builder.PodSpec))
	ignored["allowAccessToExternalNetwork"] = env.Spec.AllowAccessToExternalNetwork
	return ignored
}

// IgnoredOf implements [runner.Runner].
func (r *Runner) IgnoredOf(fn *types.Function) map[string]bool {
	return overruled("podspec", fn.Spec.PodSpec, fn.Name, fn.Spec.Environment.Name)
}

// overruled names the fields of a podspec that the runner has to set itself.
func overruled(path string, spec *corev1.PodSpec, runtimeNames ...string) map[string]bool {
	ignored := map[string]bool{}
	if spec != nil {
		ignored[path+".restartPolicy"] = spec.RestartPolicy != "" && spec.RestartPolicy != corev1.RestartPolicyNever
		for _, name := range runtimeNames {
			if hasPreStop(containerNamed(spec, name)) {
				ignored[path+".containers["+name+"].lifecycle.preStop"] = true
			}
		}
	}
	return ignored
}

func hasPreStop(c *corev1.Container) bool {
	return c != nil && c.Lifecycle != nil && c.Lifecycle.PreStop != nil
}

// Checks implements [runner.Runner].
func (r *Runner) Checks(ctx context.Context) []wire.Check {
	pods := wire.Check{Name: "pods", Healthy: true, Detail: "namespaces served: " + cmp.Or(strings.Join(r.config.Namespaces, ", "), "all")}
	for _, namespace := range r.config.Namespaces {
		if _, err := r.config.Cluster.Pods(namespace).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			pods.Healthy, pods.Detail = false, fmt.Sprintf(
				"namespace %q is out of reach (%v); create it or take it out of the chart's namespaces value, and run helm upgrade", namespace, err)
		}
	}
	return []wire.Check{
		pods,
		{Name: "images", Healthy: true, Detail: fmt.Sprintf("node is %s; the fetcher is %s", r.config.Images.resolve("node"), r.config.Images.fetcher())},
	}
}
