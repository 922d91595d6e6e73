package poolmgr

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.com/fission-bundle/internal/redact"
	"example.com/fission-bundle/internal/runner"
)

const (
	// refillDelay keeps a starting interpreter off the processor while the request that emptied its
	// place in the pool is answered.
	refillDelay = 25 * time.Millisecond
	// gentleRefills is how long after that delay the pool is refilled at half the pace.
	gentleRefills = time.Second
	// startTimeout has room for pulling an image, or for a cluster to add a node.
	startTimeout = 5 * time.Minute
	// extraTrials is how many starts beyond a pool's size may be stalled. Another node may do better.
	extraTrials = 2
)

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
			if m.starting-m.stalled >= m.config.MaxStarting {
				return
			}
			if m.room() <= 0 {
				m.makeRoom()
				return
			}
			m.start(fn.pool)
		}
	}
	for p := range m.tended {
		for p.wantsRefill(promised[p]) && m.room() > 0 && m.starting-m.stalled < m.mostRefills(p) {
			m.start(p)
		}
	}
}

// mostRefills leaves half the starts free for requests. On one machine, a pool that was just drawn
// from takes half as many again, which leaves half the processors to the cold starts that are likely to follow.
func (m *Manager) mostRefills(p *pool) int {
	if m.config.SharesProcessors && time.Since(p.quietUntil) < gentleRefills {
		return divideUp(m.config.MaxStarting, 4)
	}
	return divideUp(m.config.MaxStarting, 2)
}

func (p *pool) wantsRefill(promised int) bool {
	switch {
	case p.invalid != nil || !p.checked || time.Now().Before(p.quietUntil):
		return false
	case p.failure != nil:
		return p.starting == p.stalled && p.stalled < p.size()+extraTrials && !p.retry.waiting() // A trial.
	}
	return len(p.spares)+p.starting-promised < p.size()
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

// attempt is the start of one runtime.
type attempt struct {
	pool   *pool
	began  time.Time
	cancel func()
	// secondChance is set if the pool's previous start failed.
	secondChance bool
	// stalled is when it was first held up, if it has been.
	stalled   time.Time
	abandoned bool
}

func (m *Manager) start(p *pool) {
	p.starting++
	m.starting++
	m.tended.Insert(p)
	ctx, cancel := context.WithTimeoutCause(m.life, startTimeout, errors.New("it did not answer within "+startTimeout.String()))
	a, template := &attempt{pool: p, began: time.Now(), cancel: cancel, secondChance: p.suspect}, p.template()
	sensitive := p.sensitive()
	m.tasks.Go(func() {
		defer cancel()
		defer context.AfterFunc(p.closed, cancel)()
		started, err := m.config.Runner.Start(ctx, template, func(why error) { m.event(func() { m.stall(a, why) }) })
		err = redact.Error(err, sensitive)
		m.event(func() { m.finishStart(a, started, err) })
	})
}

func (m *Manager) stall(a *attempt, why error) {
	if a.stalled.IsZero() {
		a.stalled = time.Now()
		a.pool.stalled++
		m.stalled++
	}
	// If a later start has succeeded, the fault is this one's alone.
	if a.abandoned = a.pool.proven.After(a.stalled); a.abandoned {
		a.cancel()
	} else {
		m.setFailure(a.pool, why)
	}
}

func (m *Manager) finishStart(a *attempt, started runner.Instance, err error) {
	p := a.pool
	p.starting--
	m.starting--
	if !a.stalled.IsZero() {
		p.stalled--
		m.stalled--
	}
	switch {
	case err == nil:
		if p.suspect = false; a.began.After(p.proven) {
			p.proven = a.began
		}
		m.admit(p, started)
	case !a.abandoned:
		p.startErrors++
		if p.suspect = true; a.secondChance || p.failure != nil {
			m.setFailure(p, err)
		}
	}
}

// admit puts a runtime that has started into its pool, and offers it to the functions that wait.
func (m *Manager) admit(p *pool, started runner.Instance) {
	inst := m.enrol(started, p, time.Now())
	p.spares = append(p.spares, inst)
	if !m.running() || p.closed.Err() != nil {
		m.retire(inst, inHaste)
		return
	}
	m.setFailure(p, nil)
	for _, fn := range m.hungriest() {
		if fn.pool == p && len(p.spares) > 0 {
			m.serve(fn)
		}
	}
}
