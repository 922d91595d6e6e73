package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// prepareDelay lets a runtime that has just started answer its first request undisturbed.
const prepareDelay = 50 * time.Millisecond

// Runner is a runner.Runner.
type Runner struct {
	*host
	unpacked *unpacked
	flask    *flaskSupply
	forker   *forker
	// inBackground starts a chore, whose context ends with stopChores.
	inBackground func(chore func(context.Context))
	stopChores   func()
	chores       sync.WaitGroup
}

// New prepares the scratch directory.
func New(config Config) (*Runner, error) {
	h, err := newHost(config)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Runner{host: h, stopChores: stop}
	r.inBackground = func(chore func(context.Context)) { r.chores.Go(func() { chore(ctx) }) }
	r.flask = newFlaskSupply(h, r.inBackground)
	r.forker = &forker{Runner: r}
	r.unpacked, err = newUnpacked(filepath.Join(h.scratch.dir, "unpacked"), !h.Sandbox.OwnRoot(), r.inBackground)
	return r, err
}

// Close removes the scratch directory. Every instance must have ended.
func (r *Runner) Close() error {
	r.stopChores()
	r.chores.Wait()
	r.Sandbox.Release()
	return r.scratch.remove()
}

// Adopt implements [runner.Runner]. A process does not outlive the bundle that started it.
func (r *Runner) Adopt(context.Context) ([]runner.Survivor, error) { return nil, nil }

// Check implements [runner.Runner]. It readies a parent or a helper, since a call may wait for a start.
func (r *Runner) Check(ctx context.Context, t runner.Template) error {
	_, interpreter, err := r.runtimeFor(ctx, t.Environment)
	switch {
	case t.Function != nil: // Its environment has a pool too.
	case r.forker.forkable(t.Environment):
		if context.AfterFunc(ctx, r.forker.hold()); err == nil {
			r.forker.parentFor(interpreter)
		}
	case err == nil:
		r.prepareSandbox()
	}
	return err
}

func (r *Runner) prepareSandbox() {
	r.inBackground(func(ctx context.Context) {
		select {
		case <-time.After(prepareDelay):
			r.Sandbox.Prepare()
		case <-ctx.Done():
		}
	})
}

// runtimeFor returns the name of an environment's runtime, and its interpreter if it has one.
func (r *Runner) runtimeFor(ctx context.Context, env *types.Environment) (name string, interpreter installation, err error) {
	if env == nil {
		return "", interpreter, &runner.Failure{Reason: types.ReasonUnsupported,
			Message: "a container image runs as a function only on Kubernetes; here, give the function an environment and code"}
	}
	switch name = runtimeName(env); name {
	case "":
		err = fmt.Errorf("image %q is none of the built-in runtimes, and only those run outside a cluster; use node, python, go, binary or static",
			env.Spec.Runtime.Image)
	case "node", "python":
		if interpreter, err = r.tools[name].find(ctx); err == nil && name == "python" {
			r.flask.ensure(interpreter)
		}
	default:
		if r.Bundle == "" {
			err = fmt.Errorf("the %s runtime cannot start: %w", name, errNoBundle)
		}
	}
	return name, interpreter, err
}

func runtimeName(env *types.Environment) string { return builtInName(env.Spec.Runtime.Image, "-env") }

// Start implements [runner.Runner].
func (r *Runner) Start(ctx context.Context, t runner.Template, _ func(error)) (runner.Instance, error) {
	name, interpreter, err := r.runtimeFor(ctx, t.Environment)
	if err != nil {
		return nil, err
	}
	inst := r.newInstance(t.Environment.Name)
	spec, err := r.specFor(t, inst)
	if err == nil {
		inst.lacksFlask = r.setCommand(spec, name, interpreter)
		start := r.Sandbox.Start
		if r.forker.forkable(t.Environment) {
			start = func(spec sandbox.Spec) (*sandbox.Process, error) { return r.forker.start(ctx, spec, interpreter) }
		} else {
			defer r.prepareSandbox()
		}
		err = inst.spawn(spec, start)
	}
	if err != nil {
		inst.removeFiles()
		if err = fmt.Errorf("cannot start the runtime: %w", err); datadir.LacksRoom(r.scratch.dir) { // The sandbox's limits give that error too.
			err = explainFullDisk(err)
		}
	} else {
		err = inst.awaitReady(ctx)
	}
	if err != nil {
		if interpreter.Path != "" {
			r.tools[name].forget() // It may have moved.
		}
		return nil, err
	}
	return inst, nil
}

// specFor describes an instance's process, all but its command.
func (r *Runner) specFor(t runner.Template, inst *instance) (*sandbox.Spec, error) {
	spec, err := r.newSpec(inst.dir)
	if err != nil {
		return nil, err
	}
	code, codeErr := r.mountOwn(spec, inst.dir, runner.CodeDir)
	secrets, secretsErr := r.mountOwn(spec, inst.dir, runner.SecretsDir)
	configs, configsErr := r.mountOwn(spec, inst.dir, runner.ConfigsDir)
	inst.seenRoot = filepath.Dir(code)
	if !r.Sandbox.OwnRoot() { // Rights cannot be added once it runs. It cannot list this directory.
		r.mount(spec, sandbox.Mount{From: r.unpacked.dir})
	}
	spec.Variables = append(append(spec.Variables, statedVariables(t.Environment.Spec.Runtime.Container)...),
		"FISSION_LISTEN_FD=3",
		"FISSION_CODE_PATH="+filepath.Join(code, runner.CodeName(1)),
		"FISSION_SECRETS_DIR="+secrets,
		"FISSION_CONFIGS_DIR="+configs)
	spec.MemoryLimit = memoryLimit(t)
	return spec, errors.Join(codeErr, secretsErr, configsErr)
}

func (r *Runner) setCommand(spec *sandbox.Spec, runtime string, interpreter installation) (lacksFlask bool) {
	r.equip(spec, interpreter)
	switch runtime {
	case "node":
		spec.Command = []string{interpreter.Path, filepath.Join(r.mountEnvironments(spec), "node", "server.js")}
	case "python":
		spec.Command = []string{interpreter.Path, "-u", filepath.Join(r.mountEnvironments(spec), "python", "server.py")}
		lacksFlask = !r.flask.provide(spec)
	default:
		spec.Command = []string{r.mountBundle(spec), "--" + runtime + "-runtime"}
	}
	return lacksFlask
}

// memoryLimit is in bytes, and 0 if there is none. The function's own comes first.
func memoryLimit(t runner.Template) (limit int64) {
	if t.Function != nil {
		limit = t.Function.Spec.Resources.Limits.Memory().Value()
	}
	if container := t.Environment.Spec.Runtime.Container; container != nil {
		limit = cmp.Or(limit, container.Resources.Limits.Memory().Value())
	}
	return cmp.Or(limit, t.Environment.Spec.Resources.Limits.Memory().Value())
}

// Checks describes the tools, and the isolation that instances get.
func (r *Runner) Checks(ctx context.Context) []wire.Check {
	var checks []wire.Check
	for _, name := range []string{"node", "python", "go"} {
		// A missing tool is a fault only of an environment that needs it.
		checks = append(checks, wire.Check{Name: name, Healthy: true, Detail: r.tools[name].describe(ctx)})
	}
	return append(checks, wire.Check{Name: "sandbox", Healthy: true, Detail: r.Sandbox.String()})
}
