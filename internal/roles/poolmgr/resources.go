package poolmgr

import (
	"cmp"
	"slices"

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
	m.resolveAll(m.byEnvironment[key])
}

func (m *Manager) applyFunction(key mirror.Key, object *types.Function) {
	m.status.functions.Review(key)
	fn := m.functions[key]
	if fn != nil && object != nil && sameSpec(fn.stored, object) {
		fn.restate(object)
		return
	}
	if fn != nil && (object == nil || object.UID != fn.uid) {
		delete(m.functions, key)
		m.history.Forget(fn.uid)
		m.forget(fn)
		fn = nil
	}
	if object == nil {
		return
	}
	if fn == nil {
		fn = &function{key: key, uid: object.UID, tally: &tally{}}
		m.functions[key], m.byUID[object.UID] = fn, fn
	}
	// The edit may be the cure, as a longer time limit is.
	fn.stored, fn.loadFailure, fn.refusals = object, loadFailure{}, nil
	m.resolve(fn)
}

// restate takes a state of the stored function that differs only in status or labels, and lets go of the last.
func (fn *function) restate(object *types.Function) {
	if fn.object != nil && fn.object == fn.wanted.object {
		fn.object, fn.wanted.object = object, object
	}
	if i := slices.Index(fn.indexed, fn.stored); i >= 0 {
		fn.indexed[i] = object
	}
	if fn.release != nil && fn.release.object == fn.stored {
		same := *fn.release
		same.object, fn.release = object, &same
	}
	fn.stored = object
}

// reindex files a function under all that its stored spec, and the one that serves, refer to.
func (m *Manager) reindex(fn *function) {
	for _, object := range fn.indexed {
		m.byEnvironment.remove(environmentKey(object), fn)
		m.byPackage.remove(packageKey(object), fn)
		for _, use := range configure.FunctionUses(object) {
			m.bySource.remove(use.Source, fn)
		}
	}
	if fn.indexed = nil; fn.deleted {
		return
	}
	if fn.indexed = append(fn.indexed, fn.stored); fn.release != nil && fn.release.object != fn.stored {
		fn.indexed = append(fn.indexed, fn.release.object)
	}
	for _, object := range fn.indexed {
		m.byEnvironment.add(environmentKey(object), fn)
		m.byPackage.add(packageKey(object), fn)
		for _, use := range configure.FunctionUses(object) {
			m.bySource.add(use.Source, fn)
		}
	}
}

// forget drains the instances of a function or a version that is gone.
func (m *Manager) forget(fn *function) {
	delete(m.byUID, fn.uid)
	m.endTrial(fn)
	m.disband(fn)
	m.reindex(fn)
}

func (m *Manager) disband(fn *function) {
	fn.deleted = true
	m.active.Delete(fn)
	m.hungry.Delete(fn)
	m.drawFrom(fn, nil)
	m.drain(fn)
}

// resolveAll takes a copy of the set, which resolving changes.
func (m *Manager) resolveAll(functions sets.Set[*function]) {
	for _, fn := range functions.UnsortedList() {
		m.resolve(fn)
	}
}
