package poolmgr

import (
	"crypto/sha256"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// storedPackage is a package, with what was worked out from it.
type storedPackage struct {
	object  *types.Package
	digest  string
	problem *mirror.Problem
}

func (m *Manager) applyPackage(key mirror.Key, pkg *types.Package) {
	m.status.packages.Review(key)
	switch old := m.packages[key]; {
	case pkg == nil:
		delete(m.packages, key)
	case old != nil && sameSpec(old.object, pkg):
		old.object = pkg
		return
	default:
		m.packages[key] = &storedPackage{object: pkg, digest: contentDigest(pkg), problem: packageProblem(pkg)}
	}
	for fn := range m.byPackage[key] {
		m.resolve(fn)
	}
}

func packageProblem(pkg *types.Package) *mirror.Problem {
	problem := func(reason, format string) *mirror.Problem {
		return &mirror.Problem{Reason: reason, Message: fmt.Sprintf(format, pkg.Name)}
	}
	switch invalid := mirror.Invalid(pkg); {
	case invalid != nil:
		invalid.Message = fmt.Sprintf("package %q is invalid: %s", pkg.Name, invalid.Message)
		return invalid
	case len(pkg.Spec.Deployment.Literal) > 0 || pkg.Spec.Deployment.URL != "":
		return nil
	case !pkg.Spec.Deployment.Empty():
		return problem(types.ReasonUnsupported, "package %q has its code in an image, which this version cannot pull; give it the files with --deploy")
	case !pkg.Spec.Source.Empty():
		return problem(types.ReasonUnsupported, "package %q has only source, and this version does not build; give it a deployment with --code or --deploy")
	}
	return problem(types.ReasonNoDeployment, "package %q has no code; give it some with --code or --deploy")
}

func (m *Manager) assessPackage(key mirror.Key) *mirror.Assessment[*types.Package] {
	m.mu.Lock()
	defer m.mu.Unlock()
	stored := m.packages[key]
	if stored == nil {
		return nil
	}
	ignored := mirror.Ignored{"buildcmd": stored.object.Spec.BuildCommand != ""}
	return &mirror.Assessment[*types.Package]{
		Object:     stored.object,
		Conditions: ignored.After(mirror.Condition(types.ConditionReady, stored.problem)),
		Amend:      describeContent,
	}
}

func describeContent(pkg *types.Package) {
	hash := ""
	if code := pkg.Spec.Deployment.Literal; len(code) > 0 {
		hash = fmt.Sprintf("sha256:%x", sha256.Sum256(code))
	}
	if pkg.Generation > 1 && hash != pkg.Status.ContentHash {
		pkg.Status.LastUpdateTimestamp = metav1.Now()
	}
	pkg.Status.ContentHash, pkg.Status.BuildStatus = hash, kinds.BuildStatus(pkg)
}
