package poolmgr

import (
	"net/http"
	"slices"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// function has the instances of one plan. It stands for a stored Function, for one of its versions, or for a trial.
type function struct {
	key mirror.Key
	// uid is what routers know it by: the Function's, or the version's. A trial has none.
	uid k8stypes.UID
	// stored is the Function as it is stored, or as the version has it.
	stored  *types.Function
	deleted bool
	// version is nil unless this is one, or the trial of one. It is pinned while a resource names it.
	version *resolver.Version
	pinned  bool

	// plan is what serves. It is zero outside a term of office.
	plan
	// pool is where its runtimes come from: the environment's, or one of its own. It is nil while the plan has a problem.
	pool *pool
	// release is the last that went live, or nil. The unpublished ones have no version yet, and are oldest first.
	release     *release
	unpublished []*release
	update
	trialState
	// indexed are the specs by whose references the manager finds it.
	indexed []*types.Function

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

	// tally is shared by a Function, its versions and their trials.
	tally       *tally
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

func (fn *function) logsCommand() string { return wire.LogsCommand(fn.key.Namespace, fn.key.Name) }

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

// minimum is the minimum scale. It is 0 while the spec, which may be invalid, is not acted on, and for a version that is not in use.
func (fn *function) minimum() int {
	if fn.revision == "" || fn.replaces != nil || fn.version != nil && !fn.pinned {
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
	if !m.running() || fn.deleted || fn.replaces != nil && fn.target == 0 {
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
		m.reviewFunction(fn) // What that means for the function depends on its instances.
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
	if len(fn.instances) > 0 || unmet > 0 || fn.minimum() > 0 || fn.target > 0 {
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
		lacking = max(lacking, max(fn.minimum(), fn.target)-len(fn.instances))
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
		if len(fn.instances) <= max(spec.RetainPods, fn.minimum(), fn.target) {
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
	if refused := fn.refusals[fn.wanted.revision]; refused != nil && fn.revision != "" && problem.Reason == types.ReasonLoadFailed {
		problem = &mirror.Problem{Reason: problem.Reason, Message: problem.Message + "\nthe update that should replace this code has failed too: " + refused.cause()}
	}
	failure := types.InvocationError{Component: "executor", Reason: "specialization_failed", Message: problem.Message}
	if problem.Reason == types.ReasonLoadFailed {
		failure.Component = "fetcher"
		failure.Message += "\nfor what it printed, see: " + fn.logsCommand()
	}
	return lease.Refuse{Status: http.StatusInternalServerError, Error: failure}
}

// refuse answers the requests that wait for a function, on every router.
func (m *Manager) refuse(fn *function, refusal lease.Refuse) {
	refusal.Function, fn.cause = fn.uid, nil
	for _, r := range m.routers {
		if _, wanted := r.wants[fn.uid]; wanted {
			delete(r.wants, fn.uid)
			r.send(lease.Message{Refuse: &refusal})
		}
	}
}
