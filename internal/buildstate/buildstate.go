// Package buildstate holds the rules for the state of a package's build. The builder manager, the
// pool manager and the CLI all go by them, so they agree on it whoever sees a change first.
package buildstate

import (
	"crypto/rand"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/types"
)

// Current returns a copy of a package whose build status follows from its present spec. The stored
// status may still be about an earlier one.
func Current(stored *types.Package) *types.Package {
	pkg := stored.DeepCopy()
	if err := checkFormat(pkg); err != nil {
		if pkg.Spec.Source.Empty() {
			passOver(pkg)
		} else {
			Hold(pkg, types.ReasonBuildWaiting, err.Error())
		}
		return pkg
	}
	now, was := fingerprintOf(pkg), parseFingerprint(pkg.Status.Build.Subject)
	built := parseFingerprint(pkg.Annotations[BuiltFromAnnotation])
	state, condition := pkg.Status.BuildStatus, Condition(pkg)
	pkg.Status.Build.Subject = now.String()

	switch {
	case now.source == "" && now.deployment == "":
		if was != now || state != types.BuildFailed {
			reset(pkg)
			Fail(pkg, "the package has neither source nor a deployment")
		}
	case now.source == "":
		passOver(pkg)
	case now == was:
		// A person may have written the state alone, as one does to ask for another build.
		if !accompanies(condition, state) || now.deployment == "" && (state == types.BuildNone || state == types.BuildSucceeded) {
			Request(pkg)
		}
	case now == built && now.inputs == was.inputs && state == types.BuildRunning:
		Succeed(pkg)
	case now == built && now.inputs == was.inputs && state == types.BuildPending:
		Request(pkg) // It was asked for again just as the last build ended.
	case now == built:
		reset(pkg)
		pkg.Status.BuildLog = "Nothing was built, since the deployment was made from this very source.\n"
		Succeed(pkg)
	case now.deployment == "", now.deployment == built.deployment:
		Request(pkg)
	case now.deployment != was.deployment, state == types.BuildNone && now.source == was.source:
		passOver(pkg)
	default:
		Request(pkg)
	}
	return pkg
}

// accompanies reports whether the condition is one that the state comes with.
func accompanies(condition metav1.Condition, state types.BuildStatus) bool {
	switch condition.Reason {
	case "":
		return state == types.BuildNone
	case types.ReasonAvailable:
		return state == types.BuildSucceeded
	case types.ReasonBuildFailed:
		return state == types.BuildFailed
	case types.ReasonBuilding:
		return state == types.BuildRunning
	}
	return state == types.BuildPending
}

// Condition returns BuildSucceeded, or zero for a package that is not built from source.
func Condition(pkg *types.Package) metav1.Condition {
	if condition := meta.FindStatusCondition(pkg.Status.Conditions, types.ConditionBuildSucceeded); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// Unfinished reports whether a build is yet to begin or to end.
func Unfinished(pkg *types.Package) bool {
	return pkg.Status.BuildStatus == types.BuildPending || pkg.Status.BuildStatus == types.BuildRunning
}

// Flags are those that name the package in a command.
func Flags(pkg *types.Package) string {
	if pkg.Namespace == metav1.NamespaceDefault {
		return "--name " + pkg.Name
	}
	return fmt.Sprintf("--name %s -n %s", pkg.Name, pkg.Namespace)
}

// The functions below change the status of a package that Current has returned.

// Request asks for a build, and disowns any that is running.
func Request(pkg *types.Package) {
	Hold(pkg, types.ReasonBuildPending, "no builder manager (fission-bundle --buildermgr) has taken it up yet")
}

// Hold says why a build has not begun.
func Hold(pkg *types.Package, reason, why string) {
	reset(pkg)
	set(pkg, types.BuildPending, metav1.ConditionUnknown, reason, why)
}

// Begin marks a new run of the build.
func Begin(pkg *types.Package) {
	attempts := pkg.Status.Build.Attempts
	reset(pkg)
	pkg.Status.Build.ID, pkg.Status.Build.Attempts = strings.ToLower(rand.Text()[:12]), attempts+1
	set(pkg, types.BuildRunning, metav1.ConditionUnknown, types.ReasonBuilding, "the build is running")
}

// Succeed ends a build.
func Succeed(pkg *types.Package) {
	set(pkg, types.BuildSucceeded, metav1.ConditionTrue, types.ReasonAvailable, "")
}

// Fail ends a build. The log gets the cause too, since Fission's clients look nowhere else.
func Fail(pkg *types.Package, cause string) {
	cause = strings.ToValidUTF8(fmt.Sprintf("%.2000s", cause), "\ufffd")
	if log := pkg.Status.BuildLog; log != "" && !strings.HasSuffix(log, "\n") {
		pkg.Status.BuildLog += "\n"
	}
	pkg.Status.BuildLog += failureLine(cause)
	set(pkg, types.BuildFailed, metav1.ConditionFalse, types.ReasonBuildFailed, cause)
}

// passOver is for a package whose deployment was given by hand.
func passOver(pkg *types.Package) {
	reset(pkg)
	pkg.Status.BuildStatus = types.BuildNone
	meta.RemoveStatusCondition(&pkg.Status.Conditions, types.ConditionBuildSucceeded)
}

func reset(pkg *types.Package) {
	pkg.Status.BuildLog, pkg.Status.Build = "", types.BuildRecord{Subject: pkg.Status.Build.Subject}
}

func set(pkg *types.Package, state types.BuildStatus, verdict metav1.ConditionStatus, reason, message string) {
	if pkg.Status.BuildStatus != state {
		pkg.Status.BuildStatus, pkg.Status.LastUpdateTimestamp = state, metav1.Now()
	}
	meta.SetStatusCondition(&pkg.Status.Conditions, metav1.Condition{
		Type: types.ConditionBuildSucceeded, Status: verdict, Reason: reason, Message: message, ObservedGeneration: pkg.Generation,
	})
}
