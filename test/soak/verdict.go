package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// check is a promise, in the words of the report.
type check string

const (
	writesKept     check = "acknowledged writes are there"
	archivesKept   check = "acknowledged archives are there"
	messagesKept   check = "acknowledged messages were handled"
	queuedKept     check = "acknowledged asynchronous calls were handled"
	deploysKept    check = "acknowledged deployments serve"
	postsOnce      check = "no synchronous POST ran twice"
	timesOnce      check = "no scheduled time ran twice"
	slotsHeld      check = "no instance held more than its requestsPerPod"
	rightFunction  check = "no instance ran another function's request"
	failuresCaused check = "only requests that needed a broken part failed"
	noProcesses    check = "no process is left over"
	noPods         check = "no pod is left over"
	noSockets      check = "no socket is left over"
	noFiles        check = "no file is left over"
	noDescriptors  check = "no descriptor is left over"
	noGoroutines   check = "no goroutine is left over"
	memoryLevel    check = "memory is level"
)

// shownBreaches is how many of a check's breaches the report quotes.
const shownBreaches = 5

// verdict is what the checks have found. It is safe for concurrent use.
type verdict struct {
	mu       sync.Mutex
	examined map[check]int
	breaches map[check][]string
}

// newVerdict expects the checks of every layout. Those of leftovers differ, and join as they are made.
func newVerdict() *verdict {
	v := &verdict{examined: map[check]int{}, breaches: map[check][]string{}}
	for _, c := range []check{
		writesKept, archivesKept, messagesKept, queuedKept, deploysKept, postsOnce, timesOnce,
		slotsHeld, rightFunction, failuresCaused, noDescriptors, noGoroutines, memoryLevel,
	} {
		v.examined[c] = 0
	}
	return v
}

// judge counts one case, and describes it if it does not hold.
func (v *verdict) judge(c check, holds bool, format string, args ...any) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.examined[c]++; !holds {
		v.breaches[c] = append(v.breaches[c], fmt.Sprintf(format, args...))
	}
}

// report has a line for each check. One that has examined nothing fails too.
func (v *verdict) report() (text string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var lines strings.Builder
	failed := 0
	for _, c := range slices.Sorted(maps.Keys(v.examined)) {
		breaches, mark := v.breaches[c], "ok"
		if len(breaches) > 0 || v.examined[c] == 0 {
			mark = "FAIL"
			failed++
		}
		fmt.Fprintf(&lines, "%-4s %-48s %d of %d\n", mark, c, v.examined[c]-len(breaches), v.examined[c])
		for _, breach := range breaches[:min(len(breaches), shownBreaches)] {
			fmt.Fprintf(&lines, "       %s\n", breach)
		}
	}
	if failed > 0 {
		err = fmt.Errorf("%d checks have failed", failed)
	}
	return lines.String(), err
}
