package poolmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

const (
	// refillDelay keeps a starting interpreter off the processor while the request that emptied its
	// place in the pool is answered.
	refillDelay     = 25 * time.Millisecond
	startTimeout    = 2 * time.Minute
	maxStartBackoff = 15 * time.Second
)

// pool is an environment's warm runtimes. A change to the runtime makes a new pool.
type pool struct {
	key     mirror.Key
	env     *types.Environment
	digest  string
	invalid *mirror.Problem
	// checked is set once the runner has said whether it can start the runtime.
	checked bool

	spares   []*instance // Oldest first.
	starting int
	// quietUntil holds back refills, but not starts that a request waits for.
	quietUntil time.Time

	// suspect is set by a start that failed. One that begins after it and fails too sets failure.
	suspect bool
	failure *mirror.Problem
	retry   backoff
}

func (p *pool) problem() *mirror.Problem { return cmp.Or(p.invalid, p.failure) }

func (p *pool) problemForFunctions() *mirror.Problem {
	problem := p.problem()
	if problem == nil {
		return nil
	}
	return &mirror.Problem{Reason: types.ReasonRuntimeUnavailable, Message: fmt.Sprintf("environment %q is not ready: %s", p.key.Name, problem.Message)}
}

// supply starts runtimes: first for the functions that wait for one, then to refill the pools.
func (m *Manager) supply() {
	if !m.running() {
		return
	}
	promised := map[*pool]int{}
	for _, fn := range m.hungriest() {
		for range fn.lacks {
			if promised[fn.pool]++; promised[fn.pool] <= fn.pool.starting {
				continue
			}
			if m.starting >= m.config.MaxStarting {
				return
			}
			if m.room() <= 0 {
				m.makeRoom()
				return
			}
			m.start(fn.pool)
		}
	}
	for _, p := range m.pools {
		// Half the starts stay free for requests.
		for p.wantsRefill(promised[p]) && m.room() > 0 && m.starting < divideUp(m.config.MaxStarting, 2) {
			m.start(p)
		}
	}
}

func (p *pool) wantsRefill(promised int) bool {
	switch {
	case p.invalid != nil || !p.checked || time.Now().Before(p.quietUntil):
		return false
	case p.failure != nil:
		return p.starting == 0 && !p.retry.waiting() // A trial, whatever the pool's size.
	}
	return len(p.spares)+p.starting-promised < p.env.Spec.WarmInstances()
}

// hungriest lists the functions that wait for a runtime, those with the fewest instances first.
func (m *Manager) hungriest() []*function {
	hungry := m.hungry.UnsortedList()
	slices.SortFunc(hungry, func(a, b *function) int {
		return cmp.Or(cmp.Compare(len(a.instances), len(b.instances)), a.hungrySince.Compare(b.hungrySince))
	})
	return hungry
}

func (m *Manager) delayRefill(p *pool, delay time.Duration) {
	p.quietUntil = time.Now().Add(delay)
	time.AfterFunc(delay, func() { m.event(func() {}) })
}

// trim stops the runtimes that were started for a demand which has passed, or for a larger pool.
func (m *Manager) trim(p *pool) {
	for len(p.spares) > max(p.env.Spec.WarmInstances(), 0) {
		m.retire(p.spares[len(p.spares)-1], inHaste)
	}
}

// check asks the runner about a pool's runtime, so that an empty pool has a true condition too.
func (m *Manager) check(p *pool) {
	if !m.running() || p.checked {
		return
	}
	ctx, env := m.life, p.env
	m.tasks.Go(func() {
		err := m.config.Runner.Check(ctx, env)
		m.event(func() {
			p.checked = true
			m.status.environments.Review(p.key)
			if err != nil {
				m.setFailure(p, err)
			}
		})
	})
}

func (m *Manager) start(p *pool) {
	p.starting++
	m.starting++
	life, env, secondChance := m.life, p.env, p.suspect
	m.tasks.Go(func() {
		ctx, cancel := context.WithTimeoutCause(life, startTimeout, errors.New("it did not answer within "+startTimeout.String()))
		started, err := m.config.Runner.Start(ctx, env)
		cancel()
		var inst *instance
		m.event(func() {
			p.starting--
			m.starting--
			if p.suspect = err != nil; err == nil {
				inst = m.admit(p, started)
			} else if secondChance || p.failure != nil {
				m.setFailure(p, err)
			}
		})
		if inst != nil {
			how := inst.Wait()
			m.event(func() { m.ended(inst, how) })
		}
	})
}

// admit puts a runtime that has started into its pool, and offers it to the functions that wait.
func (m *Manager) admit(p *pool, started runner.Instance) *instance {
	inst := &instance{Instance: started, pool: p, started: time.Now()}
	m.instances.Insert(inst)
	p.spares = append(p.spares, inst)
	if !m.running() || m.pools[p.key] != p {
		m.retire(inst, inHaste)
		return inst
	}
	m.setFailure(p, nil)
	for _, fn := range m.hungriest() {
		if fn.pool == p && len(p.spares) > 0 {
			m.serve(fn)
		}
	}
	return inst
}

// setFailure records why a pool's runtime cannot start, or with nil that it can.
func (m *Manager) setFailure(p *pool, err error) {
	if !m.running() || err == nil && p.failure == nil {
		return
	}
	if err == nil {
		p.failure, p.retry = nil, backoff{}
	} else {
		if p.retry.fail(maxStartBackoff); p.failure != nil {
			return // The first reason stands: a text that differs each time would rewrite every status.
		}
		m.config.Log.Warn("an environment's runtime cannot start", "environment", p.key.String(), "error", err)
		p.failure = &mirror.Problem{Reason: types.ReasonRuntimeUnavailable, Message: err.Error()}
	}
	m.status.environments.Review(p.key)
	for fn := range m.byEnvironment[p.key] {
		m.status.functions.Review(fn.key)
		m.serve(fn)
	}
}
