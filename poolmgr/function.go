package poolmgr

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// function is a Function, with its instances.
type function struct {
	key     mirror.Key
	object  *types.Function
	invalid *mirror.Problem
	deleted bool
	// environment and code are nil while what the function refers to does not exist.
	environment   *pool
	code          *storedPackage
	configuration configure.Configuration
	// pool is where its runtimes come from: the environment's, or one of its own. It is nil, and
	// revision is empty, while the function has a problem.
	pool     *pool
	revision string

	// instances are loading or ready, all with the current revision, oldest first.
	instances []*instance
	// spent counts the instances of a once-only function that are on their one request.
	spent int
	// lacks is how many warm runtimes it waits for.
	lacks       int
	hungrySince time.Time
	// needs has one for each that it lacks, oldest first. New ones get the latest cause that a router has named.
	needs []need
	cause http.Header

	tally       tally
	loadFailure loadFailure
	// crashes spaces the restarts that only the minimum scale asks for.
	crashes backoff
	// killed says why an instance of this revision was killed, if one was.
	killed *mirror.Problem
}

// loadFailure is the latest failure to load. Until its backoff ends, requests get it as their answer.
type loadFailure struct {
	backoff
	problem *mirror.Problem
	// misses counts the runtimes in a row that were dead before they were asked to load.
	misses int
}

func (fn *function) environmentKey() mirror.Key {
	return mirror.Key{Namespace: fn.key.Namespace, Name: fn.object.Spec.Environment.Name}
}

func (fn *function) packageKey() mirror.Key {
	return mirror.Key{Namespace: fn.key.Namespace, Name: fn.object.Spec.Package.PackageRef.Name}
}

func (fn *function) logsCommand() string { return wire.LogsCommand(fn.key.Namespace, fn.key.Name) }

// isImage reports whether the function is a container image, with no environment or package.
func (fn *function) isImage() bool { return fn.object.Spec.Executor() == types.ExecutorContainer }

// problem is why the stored resources give the function nothing to run, or nil.
func (fn *function) problem() *mirror.Problem {
	switch {
	case fn.invalid != nil:
		return fn.invalid
	case fn.isImage():
		return fn.configuration.Problem
	case fn.environment == nil:
		name := fn.object.Spec.Environment.Name
		return &mirror.Problem{Reason: types.ReasonEnvironmentNotFound, Message: fmt.Sprintf(
			"environment %q does not exist in namespace %q; create it with: fission env create --name %s --image IMAGE", name, fn.key.Namespace, name)}
	case fn.environment.invalid != nil:
		return fn.environment.problemForFunctions()
	}
	return cmp.Or(fn.configuration.Problem, fn.packageProblem()) // A build would put off the news.
}

func (fn *function) packageProblem() *mirror.Problem {
	if fn.code == nil {
		return &mirror.Problem{Reason: types.ReasonPackageNotFound, Message: fmt.Sprintf(
			"package %q does not exist in namespace %q; create it, or update the function's --pkg", fn.packageKey().Name, fn.key.Namespace)}
	}
	return fn.code.problem
}

// obstacle is why the function can have no new instance at the moment, or nil.
func (fn *function) obstacle() *mirror.Problem {
	switch {
	case fn.revision == "":
		return fn.problem()
	case fn.loadFailure.waiting():
		return fn.loadFailure.problem
	case len(fn.pool.spares) == 0:
		return fn.pool.problemForFunctions()
	}
	return nil
}

// minimum is the minimum scale, or 0 while the spec, which may be invalid, is not acted on.
func (fn *function) minimum() int {
	if fn.revision == "" {
		return 0
	}
	return fn.object.Spec.MinInstances()
}

func (fn *function) count(state state) int {
	n := 0
	for _, inst := range fn.instances {
		if inst.state == state {
			n++
		}
	}
	return n
}

// serve lends a function's free slots to the routers that want them, and loads the instances that
// are still lacking, as far as there are warm runtimes.
func (m *Manager) serve(fn *function) {
	if !m.running() || fn.deleted {
		return
	}
	unmet := m.lend(fn)
	if obstacle := fn.obstacle(); obstacle != nil {
		fn.lacks = 0
		if len(fn.instances) == 0 && !fn.pool.crowdedBy(obstacle) {
			m.refuse(fn, fn.refusalFor(obstacle))
		}
	} else {
		for fn.lacks = m.allow(fn, fn.instancesLacking(unmet-m.reclaim(fn, unmet))); fn.lacks > 0 && len(fn.pool.spares) > 0; fn.lacks-- {
			m.specialize(fn, fn.pool.spares[0])
		}
	}
	if fn.pool != nil && fn.pool.failure != nil {
		m.status.functions.Review(fn.key) // What that means for the function depends on its instances.
	}
	if unmet > 0 && fn.count(loading) == 0 {
		m.rebalance(fn)
	}

	if fn.noteNeeds(time.Now()); unmet == 0 {
		fn.cause = nil
	}
	if fn.lacks == 0 {
		m.hungry.Delete(fn)
	} else if !m.hungry.Has(fn) {
		fn.hungrySince = time.Now()
		m.hungry.Insert(fn)
	}
	if len(fn.instances) > 0 || unmet > 0 || fn.minimum() > 0 {
		m.active.Insert(fn)
	} else {
		m.active.Delete(fn)
	}
}

// instancesLacking is how many more instances the function should have, given the slots that
// routers want and cannot be lent. Instances that are still loading count against every limit.
func (fn *function) instancesLacking(unmetSlots int) int {
	spec := &fn.object.Spec
	lacking := divideUp(unmetSlots, spec.SlotsPerInstance()) - fn.count(loading)
	if !fn.crashes.waiting() {
		lacking = max(lacking, spec.MinInstances()-len(fn.instances))
	}
	if fn.loadFailure.problem != nil {
		lacking = min(lacking, 1-fn.count(loading)) // One trial is enough to learn if it loads now.
	}
	return max(0, min(lacking, spec.MaxInstances()-len(fn.instances)-fn.spent))
}

func divideUp(n, by int) int { return (n + by - 1) / by }

// reap retires the instances that have been idle too long, newest first, down to those that are retained.
func (m *Manager) reap(fn *function) {
	spec := &fn.object.Spec
	for _, inst := range slices.Backward(slices.Clone(fn.instances)) {
		if len(fn.instances) <= max(spec.RetainPods, spec.MinInstances()) {
			return
		}
		if inst.idle() && inst.knownIdleFor() >= spec.IdleLifetime() {
			m.retire(inst, gracefully)
		}
	}
}

// knownIdleFor counts only up to the latest news of the instance: a router may have used it since.
func (inst *instance) knownIdleFor() time.Duration {
	asOf := time.Now()
	for _, l := range inst.loans {
		if l.reported.Before(asOf) {
			asOf = l.reported
		}
	}
	return asOf.Sub(inst.lastUsed)
}

func (fn *function) refusalFor(problem *mirror.Problem) lease.Refuse {
	failure := types.InvocationError{Component: "executor", Reason: "specialization_failed", Message: problem.Message}
	if problem.Reason == types.ReasonLoadFailed {
		failure.Component = "fetcher"
		failure.Message += "\nfor what it printed, see: " + fn.logsCommand()
	}
	return lease.Refuse{Status: http.StatusInternalServerError, Error: failure}
}

// refuse answers the requests that wait for a function, on every router.
func (m *Manager) refuse(fn *function, refusal lease.Refuse) {
	refusal.Function, fn.cause = fn.object.UID, nil
	for _, r := range m.routers {
		if _, wanted := r.wants[fn.object.UID]; wanted {
			delete(r.wants, fn.object.UID)
			r.send(lease.Message{Refuse: &refusal})
		}
	}
}
