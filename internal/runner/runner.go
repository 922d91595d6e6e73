// Package runner is the seam between the pool manager and whatever runs instances.
package runner

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Runner starts instances.
type Runner interface {
	// Adopt comes before any start. It returns the instances that an earlier pool manager left
	// running. If instances can be left so, the runner lets go of them all when ctx ends: their
	// Wait returns, and they run on. Adopt may then be called again.
	Adopt(ctx context.Context) ([]Survivor, error)
	// Check returns an error, with the remedy, if a template's instances are known not to start.
	// Until ctx ends, the runner may keep what helps them to start quickly.
	Check(ctx context.Context, t Template) error
	// Start returns an instance that is ready to be specialized. The context bounds only the start.
	// While something holds it up that may not pass by itself, it keeps telling stalled why.
	Start(ctx context.Context, t Template, stalled func(error)) (Instance, error)

	// Tailors reports whether a function needs instances that are started for it alone. The
	// environment is nil if it has none.
	Tailors(fn *types.Function, env *types.Environment) bool
	// Caveats lists what works less well here than its user may expect: of a template's function if it
	// has one, or else of its environment. Each is a false condition that leaves the resource ready.
	Caveats(t Template) []metav1.Condition
	// Ignored maps the fields of an environment's spec that this runner does not act on to
	// whether they are set. IgnoredOf does so for a function's.
	Ignored(env *types.Environment) map[string]bool
	IgnoredOf(fn *types.Function) map[string]bool
	// Checks describes what the runner depends on, for fission check.
	Checks(ctx context.Context) []wire.Check
}

// Template is what an instance is started from.
type Template struct {
	// Environment is nil for a function that is an image of its own.
	Environment *types.Environment
	// Function is nil unless the instance is for that function alone.
	Function *types.Function
	// Digest is the same for templates whose instances are as good as each other.
	Digest string
}

// GracePeriod is how long an instance may take to exit once told to.
func (t Template) GracePeriod() time.Duration {
	var spec types.EnvironmentSpec
	var own *corev1.PodSpec
	if t.Environment != nil {
		spec = t.Environment.Spec
	}
	if t.Function != nil {
		own = t.Function.Spec.PodSpec
	}
	for _, podSpec := range []*corev1.PodSpec{spec.Runtime.PodSpec, own} {
		if podSpec != nil {
			spec.TerminationGracePeriod = cmp.Or(podSpec.TerminationGracePeriodSeconds, spec.TerminationGracePeriod)
		}
	}
	return spec.GracePeriod()
}

// Instance is one running copy of a runtime.
type Instance interface {
	Fetcher
	Name() string
	// PID is 0 unless the instance is a process of this machine.
	PID() int
	// Endpoint is where the runtime takes requests.
	Endpoint() Endpoint
	// AwaitNotice returns true once someone else wants the instance gone, and false if it ends
	// first. After notice it goes on serving for a while, so that it can be drained.
	AwaitNotice() bool
	// Note adds a line of the platform's to its function's log. It does not wait.
	Note(message string)
	// Wait returns once the instance has ended. It says how.
	Wait() error
	// Terminate asks the instance to end, and makes it after the grace period. Kill makes it now.
	// Neither waits.
	Terminate(grace time.Duration)
	Kill()
}

// Survivor is an instance that has outlived its pool manager.
type Survivor struct {
	Instance
	Namespace, Environment string
	Started                time.Time
	// Digest is its template's. It is empty if the runner would now start something else from that.
	Digest string
	// Holds is zero unless it has been specialized.
	Holds Content
}

// Endpoint is an address in the terms of package net.
type Endpoint struct {
	Network string `json:"network"`
	Address string `json:"address"`
	// Reloadable marks a runtime that may answer load requests even when it holds a function.
	Reloadable bool `json:"reloadable,omitempty"`
	// Fetcher and Identity are set for a pod, whose address may pass to another. They are the address of
	// its fetcher, and what that alone answers when it is asked who it is.
	Fetcher  string `json:"fetcher,omitempty"`
	Identity string `json:"identity,omitempty"`
}

// Failure is an error whose cause is one of the reasons that conditions give.
type Failure struct{ Reason, Message string }

func (f *Failure) Error() string { return f.Message }
