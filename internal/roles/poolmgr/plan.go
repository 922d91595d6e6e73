package poolmgr

import (
	"cmp"
	"fmt"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// plan is all that instances are made from: a function, and what it refers to.
type plan struct {
	object  *types.Function
	invalid *mirror.Problem
	// environment and code are nil while what the function refers to does not exist.
	environment   *pool
	code          *storedPackage
	configuration configure.Configuration
	// tailored is the digest of the pool that it needs for itself, if it does. Shape is that without its configuration.
	tailored, shape string
	// revision is empty while there is a problem.
	revision string
}

func environmentKey(fn *types.Function) mirror.Key {
	return mirror.Key{Namespace: fn.Namespace, Name: fn.Spec.Environment.Name}
}

func packageKey(fn *types.Function) mirror.Key {
	return mirror.Key{Namespace: fn.Namespace, Name: fn.Spec.Package.PackageRef.Name}
}

// complete works out the rest of a plan that has its object, environment and code, with today's secrets and config maps.
func (m *Manager) complete(fn *function, p plan) plan {
	var env *types.Environment
	if p.isImage() {
		p.environment, p.code = nil, nil
	} else if p.environment != nil {
		env = p.environment.env
	}
	p.configuration, p.tailored, p.shape, p.revision = m.sources.Function(p.object, env), "", "", ""
	if p.problem() != nil {
		return p
	}
	if m.config.Runner.Tailors(p.object, env) {
		p.shape = tailoredDigest(&p)
		p.tailored = configured(p.shape, p.configuration) // The runtimes may be started with its variables.
	}
	p.revision = revisionOf(&p, fn.version)
	return p
}

// isImage reports whether the function is a container image, with no environment or package.
func (p *plan) isImage() bool { return p.object.Spec.Executor() == types.ExecutorContainer }

// problem is why the plan has nothing to run, or nil.
func (p *plan) problem() *mirror.Problem {
	switch {
	case p.invalid != nil:
		return p.invalid
	case p.isImage():
		return p.configuration.Problem
	case p.environment == nil:
		name := p.object.Spec.Environment.Name
		return &mirror.Problem{Reason: types.ReasonEnvironmentNotFound, Message: fmt.Sprintf(
			"environment %q does not exist in namespace %q; create it with: fission env create --name %s --image IMAGE", name, p.object.Namespace, name)}
	case p.environment.invalid != nil:
		return p.environment.problemForFunctions()
	}
	return cmp.Or(p.configuration.Problem, p.packageProblem()) // A build would put off the news.
}

func (p *plan) packageProblem() *mirror.Problem {
	if p.code == nil {
		return &mirror.Problem{Reason: types.ReasonPackageNotFound, Message: fmt.Sprintf(
			"package %q does not exist in namespace %q; create it, or update the function's --pkg", packageKey(p.object).Name, p.object.Namespace)}
	}
	return p.code.problem
}

// follow has a function make its instances from a plan, and drains those that run anything else.
func (m *Manager) follow(fn *function, p plan) {
	if old := fn.object; old != nil && (old.Spec.SlotsPerInstance() != p.object.Spec.SlotsPerInstance() || old.Spec.Executor() != p.object.Spec.Executor()) {
		for _, inst := range fn.instances {
			inst.recallLoans() // They are lent again in their new size.
		}
	}
	if p.revision != fn.revision {
		fn.loadFailure, fn.crashes, fn.killed = loadFailure{}, backoff{}, nil
		m.drain(fn)
	}
	fn.plan = p
	m.drawFrom(fn, fn.suitablePool())
	for len(fn.instances) > max(fn.object.Spec.MaxInstances(), 0) {
		m.retire(fn.instances[len(fn.instances)-1], gracefully)
	}
}

func (m *Manager) drain(fn *function) {
	for len(fn.instances) > 0 {
		m.retire(fn.instances[0], gracefully)
	}
}

// suitablePool returns the pool that a function's runtimes should come from, or nil if it has a problem.
func (fn *function) suitablePool() *pool {
	if fn.revision == "" {
		return nil
	}
	if fn.tailored == "" && fn.environment.closed.Err() == nil {
		return fn.environment
	}
	digest := fn.poolDigest()
	if fn.pool != nil && fn.pool.owner == fn && fn.pool.digest == digest {
		return fn.pool
	}
	own := newPool(mirror.Key{Namespace: fn.key.Namespace}, digest)
	own.owner, own.shape = fn, fn.shape
	if previous := cmp.Or(fn.replaces, fn).pool; previous != nil && previous.shape == own.shape {
		own.proven = previous.proven // So requests wait for the room that the old instances leave.
	}
	if !fn.isImage() {
		own.key, own.env = fn.environment.key, fn.environment.env
	}
	return own
}

func (p *plan) poolDigest() string {
	if p.tailored != "" {
		return p.tailored
	}
	return p.environment.digest
}

// drawFrom changes a function's pool. One that was its own is closed.
func (m *Manager) drawFrom(fn *function, p *pool) {
	if old := fn.pool; old != nil && old != p && old.owner != nil {
		m.closePool(old)
	}
	if fn.pool = p; p != nil && p.owner != nil {
		m.check(p)
	}
}
