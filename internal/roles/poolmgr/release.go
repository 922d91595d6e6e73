package poolmgr

import (
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/types"
)

// release is the part of a plan that a version keeps: the function's own spec, and its code. It is never altered.
type release struct {
	object *types.Function
	// code is nil for a function that is an image, and for a version whose package is gone.
	code   *storedPackage
	digest string
	// environment is the one that it first went live with, if that is known.
	environment *types.Environment
}

func newRelease(object *types.Function, code *storedPackage) *release {
	var runs types.FunctionSpec
	kinds.TakeWhatRuns(&runs, &object.Spec)
	// Neither where code is kept, nor how instances of an environment scale, makes it other code.
	runs.Package.PackageRef, runs.Environment.Namespace, runs.InvokeStrategy = types.PackageRef{}, "", types.InvokeStrategy{}
	content := ""
	if object.Spec.Executor() == types.ExecutorContainer {
		code = nil
	} else if code != nil {
		content = code.digest
	}
	return &release{object: object, code: code, digest: digest(runs, content)}
}

// under returns the released function with the settings of a later spec, if that is valid.
func (r *release) under(later *plan) *types.Function {
	if later.invalid != nil {
		return r.object
	}
	object := *later.object
	kinds.TakeWhatRuns(&object.Spec, &r.object.Spec)
	return &object
}

// releaseIn reads a stored version.
func (m *Manager) releaseIn(v *resolver.Version) *release {
	object := v.Function()
	if v.Spec.Package == nil {
		return newRelease(object, m.packages[packageKey(object)])
	}
	pkg := &types.Package{Spec: *v.Spec.Package}
	pkg.Namespace, pkg.Name = v.Namespace, packageKey(object).Name
	return newRelease(object, &storedPackage{object: pkg, digest: contentDigest(pkg), problem: packageProblem(pkg)})
}

// recall finds what served before this manager's term: the newest version, with the environment that the status has.
func (m *Manager) recall(fn *function) (earlier *pool) {
	if fn.version != nil {
		fn.release = m.releaseIn(fn.version)
		if head := m.functions[fn.key]; head.revision != "" && environmentKey(head.object) == environmentKey(fn.stored) {
			return head.environment // It is known to work, which the stored one may not.
		}
		return nil
	}
	newest := m.families.Family(fn.key).Newest()
	if newest == nil {
		return nil
	}
	fn.release = m.releaseIn(newest)
	fn.recallRefusal()
	current, serving := m.pools[environmentKey(fn.release.object)], &fn.stored.Status.Serving
	if current == nil || serving.Environment == nil || serving.Version != newest.Name {
		return nil
	}
	env := *current.env
	env.Spec = *serving.Environment
	configuration := m.sources.Environment(&env)
	if configuration.Problem != nil || mirror.Invalid(&env) != nil {
		return nil
	}
	earlier = newPool(current.key, runtimeDigest(&env, configuration))
	earlier.env, earlier.configuration = &env, configuration
	earlier.close()
	return earlier
}
