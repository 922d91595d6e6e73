package poolmgr

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/types"
)

const (
	// turn is how long a router keeps a lease that another router, with none, is waiting for.
	turn = 50 * time.Millisecond
	// overflowSlots is how many requests an instance takes once it shares them. See overflows.
	overflowSlots = 1000
)

// loan is a lease, as its lender sees it.
type loan struct {
	id       lease.ID
	router   *router
	instance *instance
	slots    int
	granted  time.Time
	overflow bool
	// standIn is set if the loan is no lease, but covers any that the router has from an earlier leader.
	standIn bool
	// busy is what the router last reported, at the time in reported. A new loan counts as busy.
	busy     bool
	reported time.Time
	// recalled is zero until the lease has been asked for back.
	recalled time.Time
}

func (l *loan) recall() {
	if l.recalled.IsZero() {
		l.recalled = time.Now()
		l.router.send(lease.Message{Recall: l.id})
	}
}

// overdue reports whether a recalled loan is held up, by a stream perhaps, and cannot be counted on.
func (l *loan) overdue() bool { return time.Since(l.recalled) >= 4*turn }

func (inst *instance) recallLoans() {
	for _, l := range inst.loans {
		l.recall()
	}
}

// unaccounted reports whether a router may hold leases on the instance that it has not yet told of.
func (inst *instance) unaccounted() bool {
	return slices.ContainsFunc(inst.loans, func(l *loan) bool { return l.standIn })
}

// lent counts recalled loans too: their requests may still be running.
func (inst *instance) lent() (slots int) {
	for _, l := range inst.loans {
		slots += l.slots
	}
	return slots
}

// held is the number of slots on which a router may start requests for the function.
func (fn *function) held(r *router) (slots int) {
	for _, inst := range fn.instances {
		for _, l := range inst.loans {
			if l.router == r && l.recalled.IsZero() {
				slots += l.slots
			}
		}
	}
	return slots
}

// overflows reports whether the function's instances now share requests. Fission does not limit the
// requests of a newdeploy or container instance, so one with no requestsPerPod of its own must not
// make callers queue once it has reached its maximum scale.
func (fn *function) overflows() bool {
	spec := &fn.object.Spec
	return spec.Executor() != types.ExecutorPoolManager && spec.RequestsPerPod <= 1 && !spec.OnceOnly &&
		fn.count(ready) >= spec.MaxInstances()
}

// leastLent returns the instance that can be lent with the fewest slots out, the oldest among equals, or nil.
func (fn *function) leastLent() (least *instance) {
	for _, inst := range fn.instances {
		if inst.state == ready && !inst.unaccounted() && (least == nil || inst.lent() < least.lent()) {
			least = inst
		}
	}
	return least
}

// neediest returns, of the routers that want more than they hold, the one that holds least, or has
// waited longest. It also returns how many slots they all lack.
func (m *Manager) neediest(fn *function) (neediest *router, unmet int) {
	var least int
	var since time.Time
	for _, r := range m.routers {
		want, held := r.wants[fn.uid], fn.held(r)
		if want.slots <= held {
			continue
		}
		unmet += want.slots - held
		if neediest == nil || cmp.Or(cmp.Compare(held, least), want.served.Compare(since)) < 0 {
			neediest, least, since = r, held, want.served
		}
	}
	return neediest, unmet
}

// lend grants what is free to the routers that want it, and returns how many slots they still lack.
func (m *Manager) lend(fn *function) int {
	perInstance := fn.object.Spec.SlotsPerInstance()
	for {
		r, unmet := m.neediest(fn)
		if r == nil {
			m.lendMinimum(fn)
			return 0
		}
		inst := fn.leastLent()
		switch {
		case inst == nil:
			return unmet
		case inst.lent() < perInstance:
			m.grant(r, inst, min(perInstance-inst.lent(), m.share(fn)))
		case fn.overflows() && inst.lent() < overflowSlots:
			m.grant(r, inst, min(overflowSlots-inst.lent(), divideUp(unmet, len(fn.instances)))).overflow = true
		default:
			return unmet
		}
	}
}

// share is the most slots in one loan: small enough for every router to have a part of one instance.
func (m *Manager) share(fn *function) int {
	return divideUp(fn.object.Spec.SlotsPerInstance(), len(m.routers))
}

// lendMinimum hands out the instances of the minimum scale unasked, so that they serve warm.
func (m *Manager) lendMinimum(fn *function) {
	for _, inst := range fn.instances[:min(len(fn.instances), fn.minimum())] {
		if inst.state != ready || len(inst.loans) > 0 {
			continue
		}
		var poorest *router
		for _, r := range m.routers {
			if r.conn != nil && (poorest == nil || fn.held(r) < fn.held(poorest)) {
				poorest = r
			}
		}
		if poorest != nil {
			m.grant(poorest, inst, m.share(fn))
		}
	}
}

func (m *Manager) newLeaseID(inst *instance) lease.ID {
	m.serial++
	return lease.ID(fmt.Sprintf("%s/%d", inst.Name(), m.serial))
}

func (m *Manager) record(r *router, inst *instance, id lease.ID, slots int) *loan {
	l := &loan{id: id, router: r, instance: inst, slots: slots, granted: time.Now(), busy: true}
	inst.loans = append(inst.loans, l)
	r.loans[id] = l
	return l
}

func (m *Manager) grant(r *router, inst *instance, slots int) *loan {
	l := m.record(r, inst, m.newLeaseID(inst), slots)
	fn := inst.fn
	if want, wanted := r.wants[fn.uid]; wanted {
		want.served = l.granted
		r.wants[fn.uid] = want
	}
	r.send(lease.Message{Grant: &lease.Grant{
		Lease: l.id, Function: fn.uid, Instance: inst.Name(), Endpoint: inst.Endpoint(),
		Slots: slots, Routers: len(m.routers), Once: fn.object.Spec.OnceOnly,
	}})
	return l
}

// note records a router's news of a loan.
func (l *loan) note(use lease.Use) {
	l.busy, l.reported = use.Busy, time.Now()
	if use.Closed && l.recalled.IsZero() {
		l.recalled = l.reported
	}
	if used := l.reported.Add(-use.Idle); used.After(l.instance.lastUsed) {
		l.instance.lastUsed = used
	}
}

// settle ends a loan.
func (m *Manager) settle(l *loan) {
	delete(l.router.loans, l.id)
	l.instance.loans = remove(l.instance.loans, l)
	m.stopIfDrained(l.instance)
	m.serve(l.instance.fn)
}
