package slots

import (
	"time"

	"example.com/fission-bundle/internal/lease"
)

// restateWant tells the pool manager what cannot wait for the next review.
func (q *queue) restateWant() {
	switch waiting := q.waiters.Len(); {
	case waiting == 0 || q.onceOnly:
		q.ask(waiting)
	case q.asked == 0:
		q.ask(1)
	}
}

func (q *queue) ask(slots int) {
	if slots == q.asked {
		return
	}
	q.asked = slots
	want := &lease.Want{Function: q.uid, Slots: slots}
	if newest := q.waiters.Back(); newest != nil {
		want.Trace = newest.Value.(*waiter).trace
	}
	q.bank.send(lease.Message{Want: want})
}

// review asks the scaler how many slots to hold. It repeats until no request has had to wait.
func (q *queue) review() {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	q.expire(now)
	q.reviewing, q.waited = q.waited || q.waiters.Len() > 0, false
	if !q.reviewing {
		q.scaler.paused = true
		q.ask(0)
		return
	}
	time.AfterFunc(reviewInterval, q.review)
	if q.onceOnly || q.waiters.Len() == 0 {
		q.restateWant()
		return
	}
	l := load{leases: len(q.open), demand: q.waiters.Len(), finished: q.finished, silence: now.Sub(q.progressed)}
	for _, h := range q.open {
		l.slots += h.Slots
		l.demand += h.inFlight
		l.routers = h.Routers
	}
	goal := q.scaler.review(now, l)
	q.ask(goal)
	// The instances of a failed trial stay loaded for the next one, until they are reaped.
	for len(q.open) > 1 && l.slots-q.open[len(q.open)-1].Slots >= goal {
		newest := q.open[len(q.open)-1]
		l.slots -= newest.Slots
		q.close(newest)
		q.returnIfUnused(newest)
	}
}

// refuse passes on the pool manager's answer, which also ends the standing want.
func (q *queue) refuse(refusal *lease.Refuse) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.fail(&Refusal{*refusal})
	q.ask(0) // A want may have crossed the refusal.
}

// repeatWant is for a new conversation, in which no want stands.
func (q *queue) repeatWant() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.asked = 0
	q.restateWant()
}
