package main

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// The ways in which a job comes to its function. The last three are also clients of the ledger.
const (
	byCall    = "call"
	byMessage = "message"
	byQueue   = "queued-call"
	byTimer   = "timer"
)

// job is the body of a request: the way that it comes, the function that it is for, and a unique name.
func job(way string, fn function, unique string) string { return way + " " + fn.name + " " + unique }

// sighting is a function's word that it has begun a request.
type sighting struct {
	Function, Instance string
	// Running counts the instance's requests, with this one.
	Running int
	Job     string
	// Due is the scheduled time of a timer's run.
	Due string
}

// witness hears of every request from inside the function, so its record outlives all that is killed.
type witness struct {
	url       string
	server    http.Server
	functions functions
	ledger    *ledger
	verdict   *verdict

	mu sync.Mutex
	// begun has the instance of each job's first run. A job is finished if its instance was still there at the end of one.
	begun    map[string]string
	finished map[string]bool
}

func startWitness(host string, f functions, l *ledger, v *verdict) (*witness, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	w := &witness{url: "http://" + listener.Addr().String(), functions: f, ledger: l, verdict: v, begun: map[string]string{}, finished: map[string]bool{}}
	w.server.Handler = w
	go func() { _ = w.server.Serve(listener) }() // It ends with an error when it is closed.
	return w, nil
}

func (w *witness) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var seen sighting
	if json.NewDecoder(r.Body).Decode(&seen) != nil {
		return // Its instance has been killed.
	}
	if seen.Due != "" {
		seen.Job = job(byTimer, w.functions.worker, seen.Due)
	}
	way := w.judge(seen)
	if pause(r.Context(), workOf(seen.Job)) {
		w.mu.Lock()
		w.finished[seen.Job] = true
		w.mu.Unlock()
		w.ledger.noteDelivery(way)
	}
}

func (w *witness) judge(seen sighting) (way string) {
	w.mu.Lock()
	first, again := w.begun[seen.Job]
	if !again {
		w.begun[seen.Job] = seen.Instance
	}
	w.mu.Unlock()

	way, rest, _ := strings.Cut(seen.Job, " ")
	meant, _, _ := strings.Cut(rest, " ")
	slots, now := w.functions.slotsOf(seen.Function), time.Now().Format(time.TimeOnly)
	w.verdict.judge(rightFunction, meant == seen.Function, "%s: an instance of %s ran %q", now, seen.Function, seen.Job)
	w.verdict.judge(slotsHeld, seen.Running <= slots, "%s: an instance of %s held %d requests, and may hold %d", now, seen.Function, seen.Running, slots)
	if once, limited := map[string]check{byCall: postsOnce, byTimer: timesOnce}[way]; limited {
		w.verdict.judge(once, !again, "%s: %q ran on instance %.8s, and again on %.8s", now, seen.Job, first, seen.Instance)
	}
	return way
}

// workOf is from 10 to 60 ms, so that faults find instances at work.
func workOf(job string) time.Duration {
	digest := fnv.New32a()
	fmt.Fprint(digest, job)
	return time.Duration(10+digest.Sum32()%50) * time.Millisecond
}

func (w *witness) ranOn(job string) (instance string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.begun[job]
}

func (w *witness) hasFinished(job string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.finished[job]
}
