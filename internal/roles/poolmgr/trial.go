package poolmgr

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

const (
	// maxTrials is how many updates load at once. Half the places are kept for those that somebody is likely to wait for.
	maxTrials = 8
	// warmPatience is how long an update that has loaded waits for as many instances as are in use.
	warmPatience = 10 * time.Second
	// roomPatience is how long an update waits for a cluster to have room.
	roomPatience = 15 * time.Second
)

// trialState is the part of a function that exists only to load an update. No router can ask for it.
type trialState struct {
	// replaces is the function whose update this is. It is nil for any other function.
	replaces *function
	// target is how many instances it loads. It is 0 until its turn has come.
	target int
	// began is when its turn came, and proven when its first instance had loaded.
	began, proven time.Time
}

// trials are the updates that load, and those that wait for their turn. The queues may hold some that have begun or ended.
type trials struct {
	running         []*function
	urgent, routine []*function
}

// try has a plan loaded, in place of any other that is on trial.
func (m *Manager) try(fn *function, p plan) {
	if trial := fn.trial; trial != nil && trial.revision == p.revision && trial.object.Spec.LoadTimeout() == p.object.Spec.LoadTimeout() {
		if trial.target > 0 {
			m.follow(trial, p)
			return
		}
		if trial.object.Generation != p.object.Generation { // Whoever has edited it waits for it.
			m.trials.urgent = append(m.trials.urgent, trial)
		}
		trial.plan = p
		return
	}
	m.endTrial(fn)
	fn.trial = &function{key: fn.key, version: fn.version, plan: p, tally: fn.tally, trialState: trialState{replaces: fn}}
	if fn.refusals[p.revision] == nil && (m.active.Has(fn) || fn.trial.hasNewRelease()) {
		m.trials.urgent = append(m.trials.urgent, fn.trial)
	} else {
		m.trials.routine = append(m.trials.routine, fn.trial)
	}
}

// hasNewRelease reports whether a trial is of more than a new environment, secret or config map.
func (fn *function) hasNewRelease() bool {
	return newRelease(fn.object, fn.code).digest != fn.replaces.release.digest
}

func (m *Manager) endTrial(fn *function) {
	if trial := fn.trial; trial != nil {
		fn.trial, m.trials.running = nil, remove(m.trials.running, trial)
		m.disband(trial)
	}
}

// advanceTrials gives its verdict to each trial that has one, and their turn to as many as may run.
func (m *Manager) advanceTrials() {
	if !m.running() {
		return
	}
	for _, trial := range slices.Clone(m.trials.running) {
		m.judge(trial)
	}
	for {
		queue := &m.trials.urgent
		if len(*queue) == 0 && len(m.trials.running) < maxTrials/2 {
			queue = &m.trials.routine
		}
		if len(*queue) == 0 || len(m.trials.running) >= maxTrials {
			return
		}
		trial := (*queue)[0]
		if (*queue)[0], *queue = nil, (*queue)[1:]; !trial.deleted && trial.target == 0 {
			trial.target, trial.began, m.trials.running = 1, time.Now(), append(m.trials.running, trial)
			m.follow(trial, trial.plan)
			m.serve(trial)
			m.judge(trial)
		}
	}
}

func (m *Manager) judge(trial *function) {
	if trial.deleted {
		return
	}
	obstacle, waited := trial.obstacle(), time.Since(trial.began)
	crowded := trial.pool.crowdedBy(obstacle)
	switch {
	case trial.count(ready) > 0:
		if m.warmUp(trial) {
			m.promote(trial)
		}
	case len(trial.instances) > 0:
	case trial.crashes.delay > 0:
		m.refuseUpdate(trial, &mirror.Problem{Reason: types.ReasonLoadFailed, Message: "the runtime ended soon after it had loaded the code"})
	case crowded && !trial.hasNewRelease():
		m.promote(trial) // Only the old instances can make room, and a new secret must not wait for that.
	case obstacle != nil && trial.isImage() && len(trial.replaces.instances) == 0 && reflect.DeepEqual(obstacle, trial.replaces.obstacle()):
		m.promote(trial) // No image runs here, so there is nothing to keep.
	case obstacle != nil && (!crowded || waited > roomPatience):
		m.refuseUpdate(trial, obstacle)
	case m.room() <= 0 && trial.pool.starting == 0 && waited > trial.object.Spec.LoadTimeout():
		m.refuseUpdate(trial, m.noRoom())
	}
}

func (m *Manager) noRoom() *mirror.Problem {
	return &mirror.Problem{Reason: types.ReasonQuotaExceeded, Message: fmt.Sprintf(
		"all %d instances that the platform may run are in use, and an update needs one more to load in; raise --max-instances", m.config.MaxInstances)}
}

// warmUp loads as many instances as the function has in use, so that no queue builds up when they take
// over. It reports whether it has them, or as many as it will get.
func (m *Manager) warmUp(trial *function) (done bool) {
	if trial.proven.IsZero() {
		inUse := 0
		for _, inst := range trial.replaces.instances {
			if !inst.idle() || time.Since(inst.lastUsed) < 2*lease.Heartbeat {
				inUse++
			}
		}
		trial.proven, trial.target = time.Now(), max(1, inUse, trial.replaces.minimum())
		m.serve(trial)
	}
	starved := trial.lacks == 0 || m.room() <= 0 && trial.pool.starting == 0
	return starved && trial.count(loading) == 0 || time.Since(trial.proven) > warmPatience+trial.proven.Sub(trial.began)
}

// promote hands a trial's plan and instances to its function, whose own drain.
func (m *Manager) promote(trial *function) {
	fn, instances := trial.replaces, trial.instances
	unasked := !m.active.Has(fn) && !trial.hasNewRelease()
	m.drawFrom(fn, nil)
	if fn.pool = trial.pool; fn.pool.owner != nil {
		fn.pool.owner = fn
	}
	trial.pool, trial.instances = nil, nil
	m.endTrial(fn)
	m.follow(fn, trial.plan)
	m.noteRelease(fn)
	fn.instances = instances
	for _, inst := range instances {
		if inst.fn = fn; unasked { // A new secret or environment leaves no instance where there was none.
			inst.lastUsed = time.Time{}
		}
	}
	m.active.Insert(fn)
	m.resolve(fn)
}
