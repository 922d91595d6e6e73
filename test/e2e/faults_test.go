package e2e

import (
	"context"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

func TestABrokenInstanceCostsOnlyTheRequestsItHeld(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		act, timeout, reason string
		status               int
	}{
		{"crash", "60", "function_error", http.StatusBadGateway},
		{"wedge", "2", "function_timeout", http.StatusGatewayTimeout},
	} {
		t.Run(test.act, func(t *testing.T) {
			p, gate := start(t), newGate(t)
			url := p.deploy("fragile", "--concurrency", "1", "--fntimeout", test.timeout)
			broken := get(url).pid(t)
			doomed := send(1, url+gate.query+"act="+test.act)
			gate.await(1)
			later := send(10, url)
			gate.open()

			(<-doomed).wantFailure(t, test.status, test.reason)
			pidsOf(t, 10, later)
			awaitEnd(t, broken)
			if len(gate.arrivals) != 0 {
				t.Error("a request that had reached the function was sent again")
			}
		})
	}
}

func TestAnInstanceThatDiesUnusedCostsNoRequest(t *testing.T) {
	t.Parallel()
	p := start(t)
	url := p.deploy("unlucky")
	kill := func(pid int) {
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		awaitEnd(t, pid)
	}
	kill(p.awaitInstances("", 1)[0].PID)
	kill(get(url).pid(t))
	readReply(newClient().Post(url, "text/plain", strings.NewReader("a body"))).pid(t)
}

func TestHalfAReplyDoesNotPassForAWholeOne(t *testing.T) {
	t.Parallel()
	p, gate := start(t), newGate(t)
	response, err := newClient().Get(p.deploy("cut") + gate.query + "act=crash-in-reply")
	gate.open()
	if reply := readReply(response, err); reply.body != "data: first\n\n" || reply.err == nil {
		t.Errorf("want the first event, then an error; got %+v", reply)
	}
}

func TestACallerThatLeavesDoesNotFreeItsSlotEarly(t *testing.T) {
	t.Parallel()
	p, gate := start(t, "--queue-depth", "1"), newGate(t)
	url := p.deploy("patient", "--concurrency", "1")
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url+gate.query, nil)
	left := make(chan reply)
	go func() { left <- readReply(newClient().Do(request)) }()
	running := gate.await(1)
	leave()
	<-left

	next := send(2, url)
	(<-next).wantFailure(t, http.StatusTooManyRequests, "capacity_exceeded")
	gate.open()
	if pid := (<-next).pid(t); running[pid] != 1 {
		t.Errorf("the instance was replaced: %v, then %d", running, pid)
	}
}
