package versions

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/fission-bundle/types"
)

// Difference names the parts in which two versions differ.
type Difference struct {
	// Runs are parts of what an instance runs, and Settings are those that restart nothing.
	Runs, Settings []string
}

// Empty reports whether the versions are alike, but perhaps for the names of their packages.
func (d Difference) Empty() bool { return len(d.Runs)+len(d.Settings) == 0 }

func (d Difference) String() string { return strings.Join(append(d.Runs, d.Settings...), ", ") }

// Compare says what differs between two versions.
func Compare(a, b *types.FunctionVersionSpec) (d Difference) {
	x, y := &a.Snapshot, &b.Snapshot
	note := func(into *[]string, name string, of func(*types.FunctionSpec) []any) {
		if !equality.Semantic.DeepEqual(of(x), of(y)) {
			*into = append(*into, name)
		}
	}
	if !sameCode(a, b) {
		d.Runs = append(d.Runs, "code")
	}
	type spec = *types.FunctionSpec
	note(&d.Runs, "entry point", func(s spec) []any { return []any{s.Package.FunctionName} })
	note(&d.Runs, "environment", func(s spec) []any { return []any{s.Environment.Name} })
	note(&d.Runs, "variables", func(s spec) []any { return []any{s.Env, s.EnvFrom} })
	note(&d.Runs, "secrets", func(s spec) []any { return []any{s.Secrets} })
	note(&d.Runs, "config maps", func(s spec) []any { return []any{s.ConfigMaps} })
	note(&d.Runs, "resources", func(s spec) []any { return []any{s.Resources} })
	xImages, xPod := splitImages(x.PodSpec)
	yImages, yPod := splitImages(y.PodSpec)
	if xImages != yImages {
		d.Runs = append(d.Runs, "image")
	}
	if !equality.Semantic.DeepEqual(xPod, yPod) {
		d.Runs = append(d.Runs, "pod spec")
	}
	note(&d.Settings, "timeouts", func(s spec) []any { return []any{s.Timeout(), s.LoadTimeout(), s.IdleLifetime()} })
	note(&d.Settings, "scale", func(s spec) []any {
		strategy := s.InvokeStrategy.ExecutionStrategy
		strategy.ExecutorType, strategy.SpecializationTimeout = s.Executor(), 0
		return []any{strategy, s.MaxInstances(), s.SlotsPerInstance(), s.OnceOnly, s.RetainPods, s.ProvisionedConcurrency}
	})
	note(&d.Settings, "streaming", func(s spec) []any { return []any{s.Streaming} })
	note(&d.Settings, "queued calls", func(s spec) []any { return []any{s.Invocation} })
	note(&d.Settings, "state", func(s spec) []any { return []any{s.State} })
	note(&d.Settings, "tool", func(s spec) []any { return []any{s.Tool} })
	return d
}

func splitImages(pod *corev1.PodSpec) (images string, rest *corev1.PodSpec) {
	if rest = pod.DeepCopy(); rest != nil {
		for i := range rest.Containers {
			images, rest.Containers[i].Image = strings.TrimSpace(images+" "+rest.Containers[i].Image), ""
		}
	}
	return images, rest
}

func sameCode(a, b *types.FunctionVersionSpec) bool {
	switch {
	case a.PackageDigest != "" && b.PackageDigest != "":
		return a.PackageDigest == b.PackageDigest
	case a.Package == nil || b.Package == nil:
		return a.Snapshot.Package.PackageRef.Name == b.Snapshot.Package.PackageRef.Name
	}
	return equality.Semantic.DeepEqual(a.Package.Deployment, b.Package.Deployment)
}
