package slots

import "time"

const (
	// reviewInterval is the time between decisions while requests wait.
	reviewInterval = 20 * time.Millisecond
	// handful is how many leases a function gets, from all routers together, with no evidence that they help.
	handful = 4
	// minStall is how long all slots must be held, with nothing finishing, for a function to count as slow.
	minStall = 150 * time.Millisecond
	// minWindow is the shortest time over which throughput is measured.
	minWindow = 250 * time.Millisecond
	// worthwhile is the part of a proportional gain in throughput that new slots must bring.
	worthwhile = 0.4
	// evident is the part that needs no second look at the smaller number. Starting and warming
	// runtimes may have held the first look back.
	evident = 0.8
	// briskRate is the throughput of one slot from which a second look is cheap, and always taken.
	briskRate = 100
	// A trial that gained nothing is repeated after firstRest, then ever less often.
	firstRest, longestRest = time.Second, 8 * time.Second
)

// load is the state of one function's queue at a review.
type load struct {
	leases, slots int
	// demand is the requests that run on those slots or wait for one.
	demand int
	// routers is how many share the function, as of the latest grant.
	routers int
	// finished counts requests since the queue was made.
	finished int
	// silence is how long requests have been running with none finishing.
	silence time.Duration
}

// part is this router's part of the handful.
func (l load) part() int {
	routers := max(l.routers, 1)
	return (handful + routers - 1) / routers
}

// scaler decides how many slots to ask for while requests wait. It adds slots only as long as they
// shorten the wait. A function that waits for something else finishes more requests with more
// instances; one that is bound by the processor does not, however long its queue.
//
// Up to a handful, slots double at each review. Beyond, each doubling is a trial, kept only if
// throughput follows. A function that finishes nothing for a while gives no evidence to wait for,
// and gets a slot for every request. The zero scaler starts afresh.
type scaler struct {
	goal    int
	stalled bool
	// paused is set when reviews stop because nothing waits.
	paused bool
	// The window over which throughput is being measured began at this time, with this load.
	since time.Time
	start load
	// base is the throughput to beat, and trying is set while more slots are asked for to beat it.
	base   sample
	trying bool
	// trial is a result that beat base, while base is measured again.
	trial sample
	rest  time.Duration
}

// review returns the number of slots to hold. Only the end of a trial makes it fewer than are held.
func (s *scaler) review(now time.Time, l load) int {
	if s.paused {
		s.resume(now, l)
	}
	switch {
	case l.slots == 0: // The code may not even load: one instance will tell.
		s.restart(now, l)
	case l.silence >= s.stallTime(l):
		*s = scaler{stalled: true, goal: l.demand}
		s.restart(now, l)
	case s.stalled:
		if s.goal = l.demand; l.finished-s.start.finished >= 2*l.slots {
			*s = scaler{}
			s.restart(now, l)
		}
	case l.leases < l.part() && s.base.rate == 0:
		s.goal = min(2*l.leases, l.part()) * l.slots / l.leases
		s.restart(now, l)
	// Pods come one by one. What a part of a trial's slots gain is lost in the noise of starting the rest.
	case l.slots != s.start.slots, s.trying && l.slots < min(s.goal, l.demand):
		s.restart(now, l)
	case now.Sub(s.since) >= s.window() && l.finished-s.start.finished >= 2*l.slots:
		if s.conclude(now, l) {
			return s.goal
		}
	}
	return max(min(s.goal, l.demand), l.slots, 1)
}

// resume takes up a trial where it was left. Were its slots taken for granted, each burst would
// double them.
func (s *scaler) resume(now time.Time, l load) {
	if s.stalled || l.slots < s.base.slots {
		*s = scaler{}
	}
	s.paused = false
	s.restart(now, l)
}

// conclude ends a window. It reports whether slots are to be given back.
func (s *scaler) conclude(now time.Time, l load) (shrink bool) {
	measured := sample{l.slots, float64(l.finished-s.start.finished) / now.Sub(s.since).Seconds()}
	s.restart(now, l)
	trial := s.trial
	s.trial = sample{}
	switch {
	case trial.slots > measured.slots: // This was the second look at the smaller number.
		if !trial.beats(measured, worthwhile) {
			return s.giveUp(measured)
		}
		measured, s.rest = trial, 0
	case s.trying && measured.slots > s.base.slots:
		if !measured.beats(s.base, worthwhile) {
			return s.giveUp(s.base)
		}
		if measured.rate >= briskRate*float64(measured.slots) || !measured.beats(s.base, evident) {
			s.trial, s.goal = measured, s.base.slots
			return true
		}
		s.rest = 0
	}
	s.base, s.goal, s.trying = measured, 2*measured.slots, true
	return false
}

func (s *scaler) giveUp(base sample) (shrink bool) {
	s.base, s.goal, s.trying = base, base.slots, false
	s.rest = min(max(2*s.rest, firstRest), longestRest)
	return true
}

// sample is the requests finished in a second, with some number of slots.
type sample struct {
	slots int
	rate  float64
}

func (a sample) beats(smaller sample, part float64) bool {
	growth := float64(a.slots)/float64(smaller.slots) - 1
	return a.rate >= smaller.rate*(1+part*growth)
}

func (s *scaler) restart(now time.Time, l load) { s.since, s.start = now, l }

// window is long after a failed trial, so that the next one is rare and has a steady figure to beat.
func (s *scaler) window() time.Duration {
	if !s.trying {
		return max(minWindow, s.rest)
	}
	return minWindow
}

// stallTime is several times what a request takes if all slots share the known throughput: requests
// that take turns on a processor tend to finish together.
func (s *scaler) stallTime(l load) time.Duration {
	if s.base.rate == 0 {
		return minStall
	}
	return max(minStall, time.Duration(3*float64(l.slots)/s.base.rate*float64(time.Second)))
}
