package poolmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

const (
	maxStartBackoff = 15 * time.Second
	// crowdedBackoff is short because room may come at any moment, and requests wait for it.
	crowdedBackoff = time.Second
)

// pool is the warm runtimes of one template: an environment's, or that of a function which needs
// its own. A change to the template makes a new pool.
type pool struct {
	// key is the environment's. It has no name, and env is nil, for a function that is an image.
	key mirror.Key
	env *types.Environment
	// owner is nil for an environment's pool. A function's keeps no runtimes in stock. It has one if it
	// needs runtimes that are tailored to it, or those of an environment that has since been changed.
	owner   *function
	digest  string
	invalid *mirror.Problem
	// configuration is the environment's. A function's pool has its owner's instead.
	configuration configure.Configuration
	// shape is the digest of a function's pool without its configuration. It is empty unless that is tailored.
	shape string
	// checked is set once the runner has said whether it can start the runtime.
	checked bool
	// closed ends when the pool has been replaced, or is no longer needed.
	closed context.Context
	close  func()

	spares            []*instance // Oldest first.
	starting, stalled int
	startErrors       int
	// proven is when the latest start that succeeded began.
	proven time.Time
	// quietUntil holds back refills, but not starts that a request waits for.
	quietUntil time.Time

	// suspect is set by a start that failed. One that begins after it and fails too sets failure.
	suspect bool
	failure *mirror.Problem
	retry   backoff
}

func newPool(key mirror.Key, digest string) *pool {
	p := &pool{key: key, digest: digest}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

// closePool stops a pool's warm runtimes, and those that are starting.
func (m *Manager) closePool(p *pool) {
	p.close()
	m.tended.Delete(p)
	for len(p.spares) > 0 {
		m.retire(p.spares[0], inHaste)
	}
}

func (p *pool) template() runner.Template {
	t := runner.Template{Environment: p.env, Digest: p.digest}
	if p.shape != "" {
		fn := *p.owner.object // Its variables are spelled out, so that the runner lets in no others.
		fn.Spec.Env, fn.Spec.EnvFrom = p.owner.configuration.References, nil
		t.Function = &fn
	}
	return t
}

func (p *pool) size() int {
	if p.owner != nil {
		return 0
	}
	return max(p.env.Spec.WarmInstances(), 0)
}

func (p *pool) problem() *mirror.Problem { return cmp.Or(p.invalid, p.failure) }

func (p *pool) problemForFunctions() *mirror.Problem {
	problem := p.problem()
	if problem == nil || p.owner != nil {
		return problem
	}
	reason := problem.Reason
	if p.invalid != nil && p.invalid != p.configuration.Problem {
		reason = types.ReasonRuntimeUnavailable
	}
	return &mirror.Problem{Reason: reason, Message: fmt.Sprintf("environment %q is not ready: %s", p.key.Name, problem.Message)}
}

// crowdedBy reports whether a problem is a want of room for a runtime that is known to work. That
// passes as instances end or nodes are added, so requests wait.
func (p *pool) crowdedBy(problem *mirror.Problem) bool {
	return p != nil && problem != nil && !p.proven.IsZero() &&
		(problem.Reason == types.ReasonUnschedulable || problem.Reason == types.ReasonQuotaExceeded)
}

// trim stops the runtimes that were started for a demand which has passed, or for a larger pool.
func (m *Manager) trim(p *pool) {
	for len(p.spares) > p.size() {
		m.retire(p.spares[len(p.spares)-1], inHaste)
	}
	if p.owner != nil && p.starting == 0 && p.failure == nil {
		m.tended.Delete(p)
	}
}

// check asks the runner about a pool's runtime, so that an empty pool has a true condition too.
func (m *Manager) check(p *pool) {
	if !m.running() || p.checked {
		return
	}
	ctx, cancel := context.WithCancel(m.life)
	context.AfterFunc(p.closed, cancel)
	template := p.template()
	m.tasks.Go(func() {
		err := m.config.Runner.Check(ctx, template)
		m.event(func() {
			p.checked = true
			if err != nil {
				m.setFailure(p, err)
			}
			m.reviewUsers(p)
		})
	})
}

// setFailure records why a pool's runtime cannot start, or with nil that it can.
func (m *Manager) setFailure(p *pool, err error) {
	if !m.running() || p.closed.Err() != nil || err == nil && p.failure == nil {
		return
	}
	if err == nil {
		if p.failure, p.retry = nil, (backoff{}); p.owner == nil {
			for _, fn := range m.byEnvironment[p.key].UnsortedList() {
				m.forgive(fn)
			}
		}
	} else {
		failure, longest := problemOf(err, types.ReasonRuntimeUnavailable), maxStartBackoff
		if p.crowdedBy(failure) {
			longest = crowdedBackoff
		}
		if p.retry.fail(longest); p.failure != nil && p.failure.Reason == failure.Reason {
			return // The first text stands: one that differs each time would rewrite every status.
		}
		if p.owner != nil {
			m.config.Log.Warn("a function's instances cannot start", "function", p.owner.key.String(), "error", err)
		} else {
			m.config.Log.Warn("an environment's runtime cannot start", "environment", p.key.String(), "error", err)
		}
		p.failure = failure
		m.tended.Insert(p)
	}
	m.reviewUsers(p)
}

// reviewUsers follows a change in what is known of a pool.
func (m *Manager) reviewUsers(p *pool) {
	users := []*function{p.owner}
	if p.owner == nil {
		m.status.environments.Review(p.key)
		users = append(m.byEnvironment[p.key].UnsortedList(), m.trials.running...)
	}
	for _, fn := range users {
		m.reviewFunction(fn)
		m.serve(fn)
	}
}

// problemOf gives an error the reason that the runner has named, or else the usual one.
func problemOf(err error, usual string) *mirror.Problem {
	problem := &mirror.Problem{Reason: usual, Message: err.Error()}
	if failure, named := errors.AsType[*runner.Failure](err); named {
		problem.Reason = failure.Reason
	}
	return problem
}
