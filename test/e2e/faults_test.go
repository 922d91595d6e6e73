package e2e

import (
	"context"
	"fmt"
	"io"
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
	p := start(t, "--queue-depth", "1")
	url := p.deploy("patient", "--concurrency", "1")
	timer := p.deploy("timer", "--fntimeout", "2") + newGate(t).query
	for _, act := range []string{"", "act=events"} {
		gate := newGate(t)
		ctx, leave := context.WithCancel(t.Context())
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url+gate.query+act, nil)
		left := make(chan reply)
		go func() { left <- readReply(newClient().Do(request)) }()
		running := gate.await(1)
		leave()
		<-left

		// A function may take its time to stop: longer than another takes to time out.
		get(timer).wantFailure(t, http.StatusGatewayTimeout, "function_timeout")
		next := send(2, url)
		(<-next).wantFailure(t, http.StatusTooManyRequests, "capacity_exceeded")
		gate.open()
		if pid := (<-next).pid(t); running[pid] != 1 {
			t.Errorf("%q: the instance was replaced: %v, then %d", act, running, pid)
		}
	}
}

func TestAStalledUploadIsTheCallersFault(t *testing.T) {
	t.Parallel()
	url := start(t).deploy("reader", "--fntimeout", "2")
	before := get(url).pid(t)
	body, upload := io.Pipe()
	defer func() { _ = upload.Close() }()
	go fmt.Fprint(upload, "a part")
	readReply(newClient().Post(url+"act=read", "application/x-stream", body)).wantFailure(t, http.StatusBadRequest, "client_disconnect")
	if after := get(url).pid(t); after != before {
		t.Errorf("the instance was replaced: %d, then %d", before, after)
	}
}
