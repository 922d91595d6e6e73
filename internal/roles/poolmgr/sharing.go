package poolmgr

import "time"

// reclaim recalls a loan that seems idle for a router that has none, so that a function which is
// seldom called does not start cold once on each router. It returns how many of the unmet slots are
// worth waiting for: the holder at once either returns the loan, or reports that it is busy after all.
func (m *Manager) reclaim(fn *function, unmet int) int {
	if unmet == 0 || len(m.routers) == 1 {
		return 0
	}
	needy, _ := m.neediest(fn)
	if fn.held(needy) > 0 {
		return 0
	}
	var idle *loan
	for _, inst := range fn.instances {
		for _, l := range inst.loans {
			switch {
			case l.router == needy || l.router.conn == nil || inst.unaccounted():
			case l.reported.Before(l.recalled) && !l.overdue():
				return min(l.slots, unmet)
			// Calls that come less than a turn apart are better off with an instance on each router.
			case l.recalled.IsZero() && time.Since(l.granted) >= turn && (!l.busy || l.reported.IsZero()):
				idle = l
			}
		}
	}
	if idle == nil {
		return 0
	}
	idle.recall()
	return min(idle.slots, unmet)
}

// rebalance recalls one loan for a router that has less than its part of a function which cannot
// grow at once.
func (m *Manager) rebalance(fn *function) {
	needy, _ := m.neediest(fn)
	if needy == nil || len(m.routers) == 1 {
		return
	}
	held := fn.held(needy)
	var choice *loan
	for _, inst := range fn.instances {
		if inst.unaccounted() {
			continue // What came back could not be lent.
		}
		for _, l := range inst.loans {
			if !l.recalled.IsZero() && !l.overdue() {
				return // One is on its way back.
			}
			if l.router == needy || !l.recalled.IsZero() || time.Since(l.granted) < turn {
				continue
			}
			if unfair := held == 0 || fn.held(l.router) > held+l.slots; !l.busy || unfair && choice == nil {
				choice = l
			}
		}
	}
	if choice != nil {
		choice.recall()
	}
}
