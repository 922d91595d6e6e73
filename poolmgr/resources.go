package poolmgr

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

type index[K comparable] map[K]sets.Set[*function]

func (x index[K]) add(key K, fn *function) {
	if x[key] == nil {
		x[key] = sets.New[*function]()
	}
	x[key].Insert(fn)
}

func (x index[K]) remove(key K, fn *function) {
	if x[key].Delete(fn).Len() == 0 {
		delete(x, key)
	}
}

// sameSpec reports whether two states of a resource differ only in metadata or status.
func sameSpec(old, next types.Object) bool {
	return old.GetUID() == next.GetUID() && old.GetGeneration() == next.GetGeneration()
}

func (m *Manager) applyEnvironment(key mirror.Key, env *types.Environment) {
	if p := m.pools[key]; p != nil && env != nil && sameSpec(p.env, env) {
		p.env = env
		m.status.environments.Review(key)
		return
	}
	m.reviseEnvironment(key, env)
}

// reviseEnvironment gives an environment the pool that it should have now, or for nil, none.
func (m *Manager) reviseEnvironment(key mirror.Key, env *types.Environment) {
	m.status.environments.Review(key)
	var configuration configure.Configuration
	var digest string
	if env != nil {
		configuration = m.sources.Environment(env)
		digest = runtimeDigest(env, configuration)
	}
	p := m.pools[key]
	if p != nil && digest != p.digest {
		delete(m.pools, key)
		m.closePool(p)
		p = nil
	}
	if env != nil {
		if p == nil {
			p = newPool(key, digest)
			m.pools[key] = p
			m.tended.Insert(p)
		}
		p.env, p.configuration, p.invalid = env, configuration, cmp.Or(mirror.Invalid(env), configuration.Problem)
		m.check(p)
	} else {
		m.metrics.forgetEnvironment(key)
	}
	for fn := range m.byEnvironment[key] {
		m.resolve(fn)
	}
}

func (m *Manager) applyFunction(key mirror.Key, object *types.Function) {
	m.status.functions.Review(key)
	fn := m.functions[key]
	if fn != nil {
		if object != nil && sameSpec(fn.object, object) {
			fn.object = object
			return
		}
		m.byEnvironment.remove(fn.environmentKey(), fn)
		m.byPackage.remove(fn.packageKey(), fn)
		for _, use := range configure.FunctionUses(fn.object) {
			m.bySource.remove(use.Source, fn)
		}
		if object == nil || object.UID != fn.object.UID {
			m.forget(fn)
			fn = nil
		}
	}
	if object == nil {
		return
	}
	if fn == nil {
		fn = &function{key: key}
		m.functions[key], m.byUID[object.UID] = fn, fn
	} else if old := &fn.object.Spec; old.SlotsPerInstance() != object.Spec.SlotsPerInstance() || old.Executor() != object.Spec.Executor() {
		for _, inst := range fn.instances {
			inst.recallLoans() // They are lent again in their new size.
		}
	}
	// The edit may be the cure, as a longer time limit is.
	fn.object, fn.invalid, fn.loadFailure = object, mirror.Invalid(object), loadFailure{}
	m.byEnvironment.add(fn.environmentKey(), fn)
	m.byPackage.add(fn.packageKey(), fn)
	for _, use := range configure.FunctionUses(object) {
		m.bySource.add(use.Source, fn)
	}
	m.resolve(fn)
}

// forget drains the instances of a function that has been deleted.
func (m *Manager) forget(fn *function) {
	delete(m.functions, fn.key)
	delete(m.byUID, fn.object.UID)
	m.history.Forget(fn.object.UID)
	m.active.Delete(fn)
	m.hungry.Delete(fn)
	fn.deleted = true
	m.drawFrom(fn, nil)
	for len(fn.instances) > 0 {
		m.retire(fn.instances[0], gracefully)
	}
}

// resolve works out what a function should run now, and drains the instances that run anything else.
func (m *Manager) resolve(fn *function) {
	m.status.functions.Review(fn.key)
	fn.environment, fn.code = m.pools[fn.environmentKey()], m.packages[fn.packageKey()]
	m.configure(fn)
	m.drawFrom(fn, m.poolFor(fn))
	if revision := revisionOf(fn); revision != fn.revision {
		fn.revision, fn.loadFailure, fn.crashes, fn.killed = revision, loadFailure{}, backoff{}, nil
		for len(fn.instances) > 0 {
			m.retire(fn.instances[0], gracefully)
		}
	}
	for len(fn.instances) > max(fn.object.Spec.MaxInstances(), 0) {
		m.retire(fn.instances[len(fn.instances)-1], gracefully)
	}
	m.serve(fn)
}

// poolFor returns the pool that a function's runtimes should come from, or nil if it has a problem.
func (m *Manager) poolFor(fn *function) *pool {
	if fn.problem() != nil {
		return nil
	}
	var env *types.Environment
	if !fn.isImage() {
		env = fn.environment.env
	}
	if !m.config.Runner.Tailors(fn.object, env) {
		return fn.environment
	}
	shape := tailoredDigest(fn)
	digest := configured(shape, fn.configuration) // The runtimes may be started with its variables.
	if fn.pool != nil && fn.pool.digest == digest {
		return fn.pool
	}
	own := newPool(mirror.Key{Namespace: fn.key.Namespace}, digest)
	if own.shape = shape; fn.pool != nil && fn.pool.shape == shape {
		own.proven = fn.pool.proven // So requests wait for the room that the old instances leave.
	}
	if own.owner = fn; !fn.isImage() {
		own.key, own.env = fn.environment.key, fn.environment.env
	}
	return own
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
