package poolmgr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	// partnerPatience is how long new code waits for the change to its function that it was written with.
	partnerPatience = 30 * time.Second
	// An update that has failed is tried again, since the cause may lie outside it.
	firstRetry, lastRetry = time.Minute, 16 * time.Minute

	keepsServing   = "the update has not gone live, and what served before keeps serving: "
	servingIsStale = "\nnor has what serves taken the latest change to its environment, secrets or config maps: "
)

// update is how a function stands with what is stored.
type update struct {
	// wanted is the plan of the stored spec.
	wanted plan
	// hold is why wanted is not tried yet, though it has no problem.
	hold *mirror.Problem
	// trial loads the revision that is to serve next. It may still wait for its turn.
	trial *function
	// refusals are by revision.
	refusals map[string]*refusal
}

// refusal is why a revision did not go live.
type refusal struct {
	problem *mirror.Problem
	delay   time.Duration
	retry   time.Time
}

func (r *refusal) cause() string { return strings.TrimPrefix(r.problem.Message, keepsServing) }

// resolve follows a change to a function, or to anything that it refers to.
func (m *Manager) resolve(fn *function) {
	if !m.running() || fn.deleted {
		return
	}
	if fn.version != nil && !fn.pinned && len(fn.instances) == 0 && !m.active.Has(fn) && fn.object != nil {
		m.forget(fn) // It is not worth a trial. A call brings it back.
		return
	}
	m.replan(fn)
	m.serve(fn)
}

// replan decides what serves now, and what is tried.
func (m *Manager) replan(fn *function) {
	defer m.reindex(fn)
	m.reviewFunction(fn)
	earlier := fn.environment
	if fn.object == nil {
		earlier = m.recall(fn)
	} else if fn.revision == "" {
		earlier = nil
	}
	fn.wanted = m.complete(fn, m.storedPlan(fn))
	fn.hold = m.holdOn(fn)
	if fn.release == nil || fn.hold == nil && fn.wanted.revision != "" && fn.wanted.revision == fn.revision {
		m.goLive(fn, fn.wanted)
		return
	}

	serving, refreshments := m.fallback(fn, earlier)
	if fn.hold == nil && serving.revision == fn.wanted.revision { // They are the same, or neither can run.
		m.goLive(fn, fn.wanted)
		return
	}
	m.follow(fn, serving)
	candidates := append([]plan{fn.wanted}, refreshments...)
	maps.DeleteFunc(fn.refusals, func(revision string, _ *refusal) bool {
		return !slices.ContainsFunc(candidates, func(p plan) bool { return p.revision == revision })
	})
	if fn.hold != nil {
		candidates = refreshments
	}
	for _, p := range candidates { // So a new secret reaches the code that serves, even if newer code or a newer environment is stuck.
		if p.revision == fn.revision && p.revision != "" {
			break
		} else if fn.mayTry(&p) {
			m.try(fn, p)
			return
		}
	}
	m.endTrial(fn)
}

func (m *Manager) storedPlan(fn *function) plan {
	p := plan{object: fn.stored, environment: m.pools[environmentKey(fn.stored)], code: m.packages[packageKey(fn.stored)]}
	switch {
	case fn.version == nil:
		p.invalid = mirror.Invalid(fn.stored)
	case fn.version.Spec.Package != nil:
		p.code = fn.release.code
	}
	return p
}

// fallback returns plans of the release that serves: as it has been running, and with what has changed around it since.
// The first of those has the environment, secrets and config maps as they are now, and any second keeps the earlier
// environment. If one of them, or its package, has been deleted, none can run.
func (m *Manager) fallback(fn *function, earlier *pool) (serving plan, refreshments []plan) {
	serving = plan{object: fn.release.under(&fn.wanted), code: fn.release.code}
	if key := packageKey(fn.stored); fn.version == nil && m.packages[key] == nil && key == packageKey(serving.object) {
		serving.code = nil
	}
	serving.environment = m.pools[environmentKey(serving.object)]
	serving = m.complete(fn, serving)
	refreshments = append(refreshments, serving)
	if earlier != nil && serving.environment != nil && serving.environment.digest != earlier.digest {
		serving.environment = earlier
		serving = m.complete(fn, serving)
		refreshments = append(refreshments, serving)
	}
	if problem := serving.problem(); fn.revision != "" && serving.revision != fn.revision && (problem == nil || isBadValue(problem)) {
		object := serving.object
		serving = fn.plan // Only memory has the old values.
		serving.object = object
	}
	return serving, refreshments
}

func isBadValue(problem *mirror.Problem) bool {
	return problem.Reason == types.ReasonInvalidVariable || problem.Reason == types.ReasonKeyNotFound
}

// holdOn keeps a function's spec from going live with code that it was not meant for.
func (m *Manager) holdOn(fn *function) *mirror.Problem {
	code := fn.wanted.code
	if fn.release == nil || fn.version != nil || fn.wanted.revision == "" || code == nil {
		return nil
	}
	unbuilt := code.build != nil
	wait := partnerPatience - time.Since(code.arrived)
	awaited := wait > 0 && wire.Awaits(code.object, fn.stored)
	if !unbuilt && !awaited || newRelease(fn.stored, code).digest == fn.release.digest {
		return nil
	}
	if awaited {
		time.AfterFunc(wait, func() { m.event(func() { m.resolve(fn) }) })
		return &mirror.Problem{Reason: types.ReasonLoading, Message: fmt.Sprintf(
			"package %q has changed, and the change to the function that goes with it has yet to be stored", code.object.Name)}
	}
	return code.build
}

// goLive has a plan serve, and publishes it if its release is a new one.
func (m *Manager) goLive(fn *function, p plan) {
	m.endTrial(fn)
	fn.refusals = nil
	m.follow(fn, p)
	m.noteRelease(fn)
}

func (m *Manager) noteRelease(fn *function) {
	if fn.revision == "" {
		return
	}
	previous, live := fn.release, newRelease(fn.object, fn.code)
	if fn.environment != nil {
		live.environment = fn.environment.env
	}
	if fn.release = live; fn.version == nil && (previous == nil || previous.digest != live.digest) {
		m.publish(fn, live)
	}
}

func (fn *function) mayTry(p *plan) bool {
	refused := fn.refusals[p.revision]
	return p.revision != "" && (refused == nil || !time.Now().Before(refused.retry))
}

// refuseUpdate ends a trial that has failed.
func (m *Manager) refuseUpdate(trial *function, why *mirror.Problem) {
	fn := trial.replaces
	refused := fn.refusals[trial.revision]
	if refused == nil {
		m.config.Log.Warn("an update has not gone live", "function", fn.key.String(), "error", why.Message, "see", fn.logsCommand())
		refused = &refusal{}
	}
	refused.problem, refused.delay = fn.explain(why), min(max(2*refused.delay, firstRetry), lastRetry)
	refused.retry = time.Now().Add(refused.delay)
	if fn.refusals == nil {
		fn.refusals = map[string]*refusal{}
	}
	fn.refusals[trial.revision] = refused
	time.AfterFunc(refused.delay, func() { m.event(func() { m.resolve(fn) }) })
	m.endTrial(fn)
	m.resolve(fn)
}

// explain says what follows from the problem of an update.
func (fn *function) explain(why *mirror.Problem) *mirror.Problem {
	if len(fn.instances) == 0 && fn.obstacle() != nil { // Nothing serves.
		return why
	}
	return &mirror.Problem{Reason: why.Reason, Message: keepsServing + why.Message}
}

// recallRefusal keeps an earlier manager's verdict in the status while the update is tried once more.
func (fn *function) recallRefusal() {
	status := &fn.stored.Status
	was := meta.FindStatusCondition(status.Conditions, types.ConditionUpToDate)
	if was != nil && was.Status == metav1.ConditionFalse && was.Reason != types.ReasonBuildFailed && was.ObservedGeneration == fn.stored.Generation {
		message, _, _ := strings.Cut(was.Message, servingIsStale)
		fn.refusals = map[string]*refusal{status.Revision: {problem: &mirror.Problem{Reason: was.Reason, Message: message}}}
	}
}

// forgive has the updates tried again that failed for want of a runtime, now that their environment has one.
func (m *Manager) forgive(fn *function) {
	before := len(fn.refusals)
	if maps.DeleteFunc(fn.refusals, func(_ string, r *refusal) bool { return r.problem.Reason != types.ReasonLoadFailed }); len(fn.refusals) < before {
		m.resolve(fn)
	}
}
