// Package process runs instances as processes of this machine, reached over Unix sockets.
package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/environments"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Config is what a Runner needs from its host.
type Config struct {
	// Scratch is a directory for the runner alone. Whatever is in it is removed.
	Scratch string
	// Node and Python name the interpreters: a path, or a program on PATH.
	Node, Python string
	// Bundle is the path of fission-bundle, which holds the binary runtime.
	Bundle string
	// Environ is the bundle's environment. Instances inherit only the search path and the locale.
	Environ []string
	// Output receives what instances print, a whole line at a time.
	Output     io.Writer
	NewFetcher func(runner.Site) runner.Fetcher
}

// Runner is a runner.Runner.
type Runner struct {
	config   Config
	scratch  scratch
	runtimes map[string]*runtime
	output   *sharedOutput
}

// New prepares the scratch directory.
func New(config Config) (*Runner, error) {
	s, err := newScratch(config.Scratch)
	if err == nil {
		err = os.CopyFS(s.runtimes(), environments.Files())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare %s for instances: %w", config.Scratch, err)
	}
	return &Runner{
		config:   config,
		scratch:  s,
		runtimes: builtInRuntimes(config, s.runtimes()),
		output:   &sharedOutput{to: config.Output},
	}, nil
}

// Close removes the scratch directory. Every instance must have ended.
func (r *Runner) Close() error { return r.scratch.remove() }

// Adopt implements [runner.Runner]. A process does not outlive the bundle that started it.
func (r *Runner) Adopt(context.Context) ([]runner.Survivor, error) { return nil, nil }

// Check implements [runner.Runner].
func (r *Runner) Check(ctx context.Context, t runner.Template) error {
	_, err := r.launchFor(ctx, t.Environment)
	return err
}

// Tailors implements [runner.Runner].
func (r *Runner) Tailors(fn *types.Function, _ *types.Environment) bool {
	return fn.Spec.Executor() == types.ExecutorContainer
}

// Caveats implements [runner.Runner].
func (r *Runner) Caveats(runner.Template) []metav1.Condition { return nil }

// IgnoredOf implements [runner.Runner].
func (r *Runner) IgnoredOf(fn *types.Function) map[string]bool {
	if r.Tailors(fn, nil) { // It does not run at all, and says so.
		return nil
	}
	return map[string]bool{
		"resources": len(fn.Spec.Resources.Limits)+len(fn.Spec.Resources.Requests) > 0,
		"podspec":   fn.Spec.PodSpec != nil,
	}
}

// Ignored implements [runner.Runner].
func (r *Runner) Ignored(env *types.Environment) map[string]bool {
	spec := &env.Spec
	ignored := map[string]bool{
		"resources":                    len(spec.Resources.Limits)+len(spec.Resources.Requests) > 0,
		"imagepullsecret":              spec.ImagePullSecret != "",
		"allowAccessToExternalNetwork": spec.AllowAccessToExternalNetwork,
		"runtime.podspec":              spec.Runtime.PodSpec != nil,
	}
	if container := spec.Runtime.Container; container != nil {
		rest := container.DeepCopy()
		rest.Name, rest.Env = "", nil
		ignored["runtime.container (apart from env)"] = rest.Size() > (&corev1.Container{}).Size()
		ignored["runtime.container.env[].valueFrom"] = slices.ContainsFunc(container.Env,
			func(v corev1.EnvVar) bool { return v.ValueFrom != nil })
	}
	return ignored
}

// Start implements [runner.Runner].
func (r *Runner) Start(ctx context.Context, t runner.Template, _ func(error)) (runner.Instance, error) {
	env := t.Environment
	how, err := r.launchFor(ctx, env)
	if err != nil {
		return nil, err
	}
	inst := r.newInstance(env.Name)
	if err := inst.spawn(how.command, r.variables(env, how, inst)); err != nil {
		inst.removeFiles()
		r.runtimes[runtimeName(env.Spec.Runtime.Image)].forget() // The interpreter may have moved.
		return nil, fmt.Errorf("cannot start the runtime: %w", err)
	}
	conn, err := inst.awaitReady(ctx)
	if err != nil {
		return nil, err
	}
	inst.fetcher = r.config.NewFetcher(runner.Site{Root: inst.dir, RuntimeRoot: inst.dir, Runtime: conn})
	return inst, nil
}

// Checks describes the interpreters and the isolation that instances get.
func (r *Runner) Checks(ctx context.Context) []wire.Check {
	var checks []wire.Check
	for _, name := range []string{"node", "python"} {
		// A missing interpreter is a fault only of an environment that needs it.
		how, err := r.runtimes[name].find(ctx)
		if err != nil {
			how.description = "not available: " + err.Error()
		}
		checks = append(checks, wire.Check{Name: name, Healthy: true, Detail: how.description})
	}
	return append(checks, wire.Check{Name: "sandbox", Healthy: true, Detail: "none: functions run as plain processes of the bundle's user"})
}

func (r *Runner) launchFor(ctx context.Context, env *types.Environment) (launch, error) {
	if env == nil {
		return launch{}, &runner.Failure{Reason: types.ReasonUnsupported,
			Message: "a container image runs as a function only on Kubernetes; here, give the function an environment and code"}
	}
	rt := r.runtimes[runtimeName(env.Spec.Runtime.Image)]
	if rt == nil {
		return launch{}, fmt.Errorf("image %q is none of the built-in runtimes, and only those run outside a cluster; use node, python or binary",
			env.Spec.Runtime.Image)
	}
	return rt.find(ctx)
}

// variables is an instance's whole environment. Of two values for a name, the later counts.
func (r *Runner) variables(env *types.Environment, how launch, inst *instance) []string {
	variables := append(inherited(r.config.Environ), how.variables...)
	variables = append(variables, "HOME="+inst.dir, "TMPDIR="+inst.tempDir())
	if container := env.Spec.Runtime.Container; container != nil {
		for _, variable := range container.Env {
			if variable.ValueFrom == nil {
				variables = append(variables, variable.Name+"="+variable.Value)
			}
		}
	}
	return append(variables,
		"FISSION_LISTEN_FD=3",
		"FISSION_CODE_PATH="+filepath.Join(inst.codeRoot(), runner.CodeName(1)))
}
