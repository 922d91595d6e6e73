package poolmgr

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/types"
)

// surveyInterval spaces the questions to routers while no instance can be spared.
const surveyInterval = 20 * time.Millisecond

// room is how many more instances the budget allows.
func (m *Manager) room() int { return m.config.MaxInstances - len(m.instances) - m.starting }

// allow is how many of the instances that a function lacks it may have. An eighth of the budget is
// kept from busy functions' further instances, so that slow calls do not make every cold start wait.
func (m *Manager) allow(fn *function, lacking int) int {
	assured := max(0, max(1, fn.minimum())-len(fn.instances))
	if lacking <= assured {
		return lacking
	}
	free := m.config.MaxInstances - m.config.MaxInstances/8
	for other := range m.hungry {
		if other != fn {
			free -= other.lacks
		}
	}
	for inst := range m.instances {
		if inst.fn != nil && inst.state != stopping && !inst.idle() {
			free--
		}
	}
	return max(assured, min(lacking, free))
}

// shortfall is how many instances must go, beyond those on their way out, for all hungry functions
// to be fed.
func (m *Manager) shortfall() int {
	short := m.totalLacking() - m.starting - m.room()
	for inst := range m.instances {
		if inst.state == stopping || inst.state == draining && inst.urgency == inHaste && !slices.ContainsFunc(inst.loans, (*loan).overdue) {
			short--
		}
	}
	return short
}

// makeRoom is for a budget that is used up. Warm runtimes of other environments go first. To choose
// among functions' instances it needs fresh news of their use, so it asks the routers, whose
// answer leads to evict.
func (m *Manager) makeRoom() {
	for p := range m.tended {
		for len(p.spares) > 0 && m.shortfall() > 0 {
			m.retire(p.spares[0], inHaste)
		}
	}
	if time.Since(m.surveyed) < surveyInterval || m.shortfall() <= 0 {
		return
	}
	m.surveyed = time.Now()
	for _, r := range m.routers {
		r.send(lease.Message{Survey: true})
	}
}

// evict retires idle instances, the one used longest ago first. A function with no instance at all
// may also take a busy one from a function that has several.
func (m *Manager) evict() {
	if len(m.hungry) == 0 {
		return
	}
	for m.shortfall() > 0 {
		victim := m.longestIdle()
		if victim == nil {
			break
		}
		m.retire(victim, inHaste)
	}
	hungry := m.hungriest()
	if len(hungry[0].instances) > 0 || m.shortfall() < m.totalLacking() {
		return // No function is shut out, or room is on its way and goes to the hungriest.
	}
	if victim := m.newestOfLargest(); victim != nil {
		m.retire(victim, inHaste)
		return
	}
	if full := m.pinned() >= m.config.MaxInstances; full && hungry[0].replaces != nil {
		m.refuseUpdate(hungry[0], m.noRoom())
	} else if full {
		m.refuse(hungry[0], lease.Refuse{Status: http.StatusTooManyRequests, Error: types.InvocationError{
			Component: "executor",
			Reason:    "capacity_exceeded",
			Message: fmt.Sprintf("all %d instances that the platform may run are held by functions' minimum scale; lower one, or raise --max-instances",
				m.config.MaxInstances),
		}})
		m.serve(hungry[0])
	}
}

func (m *Manager) totalLacking() (total int) {
	for fn := range m.hungry {
		total += fn.lacks
	}
	return total
}

// pinned counts the instances that minimum scales keep.
func (m *Manager) pinned() (total int) {
	for fn := range m.active {
		total += min(len(fn.instances), fn.minimum())
	}
	return total
}

func (m *Manager) longestIdle() (victim *instance) {
	for inst := range m.instances {
		if inst.idle() && inst.fn.lacks == 0 && len(inst.fn.instances) > inst.fn.minimum() &&
			(victim == nil || inst.lastUsed.Before(victim.lastUsed)) {
			victim = inst
		}
	}
	return victim
}

func (m *Manager) newestOfLargest() (victim *instance) {
	most := 1
	for fn := range m.active {
		if n := len(fn.instances); n > most && n > fn.minimum() {
			most, victim = n, fn.instances[n-1]
		}
	}
	return victim
}
