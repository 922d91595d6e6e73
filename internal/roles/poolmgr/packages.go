package poolmgr

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// storedPackage is a package, with what was worked out from it.
type storedPackage struct {
	object  *types.Package
	digest  string
	problem *mirror.Problem
	// build is why the deployment, if there is one, is not yet made from the source. It is nil if it is, or there is no source.
	build *mirror.Problem
	// arrived is when this spec was first seen.
	arrived time.Time
}

func (m *Manager) applyPackage(key mirror.Key, pkg *types.Package) {
	m.status.packages.Review(key)
	switch old := m.packages[key]; {
	case pkg == nil:
		delete(m.packages, key)
	case old != nil && sameSpec(old.object, pkg):
		was := old.build
		if old.object, old.build = pkg, buildProblem(pkg); reflect.DeepEqual(was, old.build) {
			return
		}
		old.problem = packageProblem(pkg) // It may tell how the build is going.
	default:
		m.packages[key] = &storedPackage{object: pkg, digest: contentDigest(pkg), problem: packageProblem(pkg), build: buildProblem(pkg), arrived: time.Now()}
	}
	m.resolveAll(m.byPackage[key])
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
	case buildProblem(pkg) != nil:
		return buildProblem(pkg)
	}
	return problem(types.ReasonNoDeployment, "package %q has no code; give it some with --code, --deploy or --src")
}

// buildProblem is why a package's source has not been built, or nil.
func buildProblem(pkg *types.Package) *mirror.Problem {
	if pkg.Spec.Source.Empty() {
		return nil
	}
	reason, state := types.ReasonBuilding, "is being built"
	switch build := buildstate.Condition(buildstate.Current(pkg)); build.Reason {
	case "", types.ReasonAvailable:
		return nil
	case types.ReasonBuildFailed:
		reason, state = build.Reason, "could not be built: "+build.Message
	case types.ReasonBuildWaiting:
		reason, state = build.Reason, "is waiting to be built: "+build.Message
	case types.ReasonBuildPending, types.ReasonBuildQueued:
		state = "is waiting to be built: " + build.Message
	}
	return &mirror.Problem{Reason: reason, Message: fmt.Sprintf("package %q %s; see: fission pkg info %s", pkg.Name, state, buildstate.Flags(pkg))}
}

// assessPackage passes the state of the build on. It changes that only as the builder manager would
// itself, so that a status which has observed a new spec never tells of the old one's build.
func (m *Manager) assessPackage(key mirror.Key) *mirror.Assessment[*types.Package] {
	m.mu.Lock()
	var stored storedPackage
	if known := m.packages[key]; known != nil {
		stored = *known
	}
	m.mu.Unlock()
	if stored.object == nil {
		return nil
	}
	current := buildstate.Current(stored.object)
	conditions := []metav1.Condition{mirror.Condition(types.ConditionReady, stored.problem)}
	if build := buildstate.Condition(current); build.Type != "" {
		conditions = append(conditions, build)
	}
	ignored := mirror.Ignored{"buildcmd": current.Spec.BuildCommand != "" && current.Spec.Source.Empty()}
	return &mirror.Assessment[*types.Package]{
		Object:     stored.object,
		Conditions: ignored.After(conditions...),
		Amend: func(pkg *types.Package) {
			current.Status.Status = pkg.Status.Status
			pkg.Status = current.Status
			describeContent(pkg)
		},
	}
}

// contentHash is empty if the content of the deployment is not known.
func contentHash(pkg *types.Package) string {
	if code := pkg.Spec.Deployment; len(code.Literal) > 0 {
		return fmt.Sprintf("sha256:%x", sha256.Sum256(code.Literal))
	} else if code.Checksum.Sum != "" {
		return "sha256:" + strings.ToLower(code.Checksum.Sum)
	}
	return ""
}

func describeContent(pkg *types.Package) {
	hash := contentHash(pkg)
	if pkg.Generation > 1 && hash != pkg.Status.ContentHash {
		pkg.Status.LastUpdateTimestamp = metav1.Now()
	}
	pkg.Status.ContentHash = hash
}
