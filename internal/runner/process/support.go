package process

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

const otherResources = "resources (apart from the memory limit)"

// Tailors implements [runner.Runner].
func (r *Runner) Tailors(fn *types.Function, env *types.Environment) bool {
	return env == nil || memoryLimit(runner.Template{Environment: env, Function: fn}) != memoryLimit(runner.Template{Environment: env})
}

// Caveats implements [runner.Runner].
func (r *Runner) Caveats(t runner.Template) []metav1.Condition {
	switch fn := t.Function; {
	case t.Environment == nil:
	case fn == nil && runtimeName(t.Environment) == "python":
		return r.flask.caveats()
	case fn != nil && len(fn.Spec.Secrets)+len(fn.Spec.ConfigMaps) > 0 && !r.Sandbox.OwnRoot():
		return []metav1.Condition{{
			Type: types.ConditionPathsMounted, Status: metav1.ConditionFalse, Reason: types.ReasonNoSandbox,
			Message: fmt.Sprintf("the absolute paths /secrets and /configs are missing here; read the files below "+
				"$FISSION_SECRETS_DIR and $FISSION_CONFIGS_DIR (sandbox: %s)", r.Sandbox),
		}}
	}
	return nil
}

// IgnoredOf implements [runner.Runner].
func (r *Runner) IgnoredOf(fn *types.Function) map[string]bool {
	if fn.Spec.Executor() == types.ExecutorContainer { // It does not run at all, and says so.
		return nil
	}
	return map[string]bool{otherResources: asksForMore(fn.Spec.Resources), "podspec": fn.Spec.PodSpec != nil}
}

// Ignored implements [runner.Runner].
func (r *Runner) Ignored(env *types.Environment) map[string]bool {
	spec := &env.Spec
	ignored := map[string]bool{
		otherResources:                 asksForMore(spec.Resources),
		"imagepullsecret":              spec.ImagePullSecret != "",
		"allowAccessToExternalNetwork": spec.AllowAccessToExternalNetwork,
		"runtime.podspec":              spec.Runtime.PodSpec != nil,
		"builder.podspec":              spec.Builder.PodSpec != nil,
	}
	maps.Copy(ignored, ignoredOfContainer("runtime.container", spec.Runtime.Container))
	maps.Copy(ignored, ignoredOfContainer("builder.container", spec.Builder.Container))
	return ignored
}

func ignoredOfContainer(path string, container *corev1.Container) map[string]bool {
	if container == nil {
		return nil
	}
	rest := container.DeepCopy()
	rest.Name, rest.Env, rest.EnvFrom, rest.Resources = "", nil, nil, corev1.ResourceRequirements{}
	return map[string]bool{
		path + " (apart from env, envFrom and resources)": rest.Size() > (&corev1.Container{}).Size(),
		path + "." + otherResources:                       asksForMore(container.Resources),
		path + ".env[].valueFrom (apart from secretKeyRef and configMapKeyRef)": slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool {
			return v.ValueFrom != nil && v.ValueFrom.SecretKeyRef == nil && v.ValueFrom.ConfigMapKeyRef == nil
		}),
	}
}

// asksForMore reports whether there is more than a memory limit. Fission's files write 0 for "not set".
func asksForMore(resources corev1.ResourceRequirements) bool {
	for name, amount := range resources.Limits {
		if name != corev1.ResourceMemory && !amount.IsZero() {
			return true
		}
	}
	for _, amount := range resources.Requests {
		if !amount.IsZero() {
			return true
		}
	}
	return false
}
