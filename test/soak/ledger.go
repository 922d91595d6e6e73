package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// request is one attempt of a client's.
type request struct {
	client string
	needs  []part
	// function and id are set for a synchronous call.
	function, id string

	began, ended time.Time
	err          error
}

// outage lasts from just before a fault until the platform is seen to have recovered.
type outage struct {
	parts []part
	// victim is the function that has lost one instance, if that is the fault.
	victim *function

	began, ended time.Time
}

func (o *outage) overlaps(r request) bool {
	return r.ended.After(o.began) && (o.ended.IsZero() || r.began.Before(o.ended))
}

// ledger has the outages, and the requests that have failed.
type ledger struct {
	mu        sync.Mutex
	outages   []*outage
	failures  []request
	succeeded int
	// working is when each client began the latest request that has succeeded.
	working map[string]time.Time
}

func newLedger() *ledger { return &ledger{working: map[string]time.Time{}} }

// expect makes recovery wait for a client.
func (l *ledger) expect(client string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.working[client] = time.Time{}
}

// attempt makes a request, and reports whether it was acknowledged.
func (l *ledger) attempt(r request, send func() error) bool {
	r.began = time.Now()
	r.err = send()
	if r.ended = time.Now(); r.err != nil {
		l.noteFailure(r)
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.succeeded++
	l.noteWork(r.client, r.began)
	return true
}

func (l *ledger) noteFailure(r request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failures = append(l.failures, r)
}

// noteDelivery counts work that a trigger has begun by itself.
func (l *ledger) noteDelivery(client string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteWork(client, time.Now())
}

func (l *ledger) noteWork(client string, began time.Time) {
	if latest, expected := l.working[client]; expected && began.After(latest) {
		l.working[client] = began
	}
}

// allWorking is nil once every client has begun a request since a time, and succeeded.
func (l *ledger) allWorking(since time.Time) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, client := range slices.Sorted(maps.Keys(l.working)) {
		if l.working[client].After(since) {
			continue
		}
		cause := errors.New("it is still waiting")
		for _, failure := range slices.Backward(l.failures) {
			if failure.client == client && failure.ended.After(since) {
				cause = failure.err
				break
			}
		}
		err = errors.Join(err, fmt.Errorf("%s: %w", client, cause))
	}
	return err
}

// open begins an outage.
func (l *ledger) open(o outage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o.began = time.Now()
	l.outages = append(l.outages, &o)
}

// closeAll ends the outages.
func (l *ledger) closeAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, o := range l.outages {
		if o.ended.IsZero() {
			o.ended = time.Now()
		}
	}
}

func (l *ledger) counts() (succeeded, failed int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.succeeded, len(l.failures)
}

// judge looks for each failure's cause. ranOn names the instance that a call reached, if any.
//
// The loss of one instance accounts only for what that one can have held: as many calls as it has slots.
func (l *ledger) judge(v *verdict, ranOn func(id string) string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for range l.succeeded {
		v.judge(failuresCaused, true, "")
	}
	lostCalls, lostInstance := map[*outage]int{}, map[*outage]string{}
	for _, r := range l.failures {
		refused, _ := errors.AsType[refusal](r.err)
		caused := l.explains(r) || refused.status == http.StatusBadGateway && slices.ContainsFunc(l.outages, func(o *outage) bool {
			if o.victim == nil || o.victim.name != r.function || !o.overlaps(r) || lostCalls[o] == o.victim.slots {
				return false
			}
			if instance := ranOn(r.id); instance != "" {
				if lostInstance[o] != "" && lostInstance[o] != instance {
					return false
				}
				lostInstance[o] = instance
			}
			lostCalls[o]++
			return true
		})
		v.judge(failuresCaused, caused, "%s, from %s for %v: %v",
			r.client, r.began.Format(time.TimeOnly+".000"), r.ended.Sub(r.began).Round(time.Millisecond), strings.Join(strings.Fields(r.err.Error()), " "))
	}
}

// wasAway reports whether any of the parts has had an outage since a time.
func (l *ledger) wasAway(since time.Time, parts ...part) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.explains(request{needs: parts, began: since, ended: time.Now()})
}

// explains reports whether a request needed a part during an outage of that.
func (l *ledger) explains(r request) bool {
	return slices.ContainsFunc(l.outages, func(o *outage) bool {
		return o.overlaps(r) && slices.ContainsFunc(r.needs, func(p part) bool { return slices.Contains(o.parts, p) })
	})
}
