package proxy

import (
	"context"
	"errors"
	"net/http"
	"os"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/lease"
)

// Outcome is how an attempt to forward a request ended.
type Outcome int

const (
	// Answered means that the caller has the function's whole reply.
	Answered Outcome = iota
	// Abandoned means that the caller left, or sent a broken body, and the instance has let go.
	Abandoned
	// Unreached means that the request certainly did not get to the function, and can go elsewhere.
	Unreached
	// Broken means that the instance hung up, or did not answer in HTTP.
	Broken
	// TimedOut means that the instance passed a limit, and may still be at work.
	TimedOut
)

// Result describes an attempt.
type Result struct {
	Outcome Outcome
	Err     error
	// Begun is set if the caller has been sent part of a reply, and so cannot be sent another.
	Begun bool
	// Head is zero unless the reply has begun.
	Head Head
	// CallerLeft is set if the caller had gone when the attempt failed.
	CallerLeft bool
}

// Head is the beginning of a reply.
type Head struct {
	Status int
	At     time.Time
	// Unheard is set if the caller had gone by then.
	Unheard bool
}

// Fault is what is wrong with the instance, or empty if it can take more requests.
func (r Result) Fault() string {
	switch r.Outcome {
	case Unreached, Broken:
		return r.Err.Error()
	case TimedOut:
		return lease.TimedOut
	}
	return ""
}

// Forward sends the request to an instance, and relays the reply. It returns only when the
// instance has finished with the request, or is at fault, even if the caller leaves earlier.
func (q *Request) Forward(b *Backend) Result {
	for {
		c, reused, err := b.take()
		if err != nil {
			return Result{Outcome: Unreached, Err: err}
		}
		// A connection that the instance has closed while it was idle says nothing about the instance.
		if result := q.forwardOn(b, c); result.Outcome != Unreached || !reused {
			return result
		}
	}
}

func (q *Request) forwardOn(b *Backend, c *conn) Result {
	c.headRoom = maxHeadSize
	if q.streamed {
		return q.converse(b, c, 0)
	}
	sent := c.glance(q.first)
	if head, relayed := q.relayPlain(c); relayed {
		b.keep(c, head.At)
		return Result{Outcome: Answered, Begun: true, Head: head}
	}
	return q.converse(b, c, sent)
}

// converse sees any request through, of which so many bytes have been sent.
func (q *Request) converse(b *Backend, c *conn, sent int) Result {
	x := &exchange{Request: q, conn: c, clock: clock{conn: c, pause: q.limits.Reply, windDown: max(q.limits.Reply, q.limits.StreamIdle)}}
	x.clock.progress()
	if sent < len(q.first) {
		if n, err := c.Write(q.first[sent:]); err != nil {
			c.Close()
			if sent+n == 0 && !errors.Is(err, os.ErrDeadlineExceeded) {
				return Result{Outcome: Unreached, Err: err}
			}
			return x.failure(err)
		}
	}
	stopWatching := context.AfterFunc(q.r.Context(), x.clock.abandon)
	if q.streamed {
		x.startUpload()
	}
	reusable, err := x.relayReply()
	if errors.Is(err, os.ErrDeadlineExceeded) && !x.begun && x.upload != nil && x.upload.starved.Load() {
		err = x.blameCaller()
	}
	reusable = x.endUpload(err == nil) && reusable
	if stopWatching() && reusable && !x.clock.isAbandoned() {
		b.keep(c, time.Now())
	} else {
		c.Close()
	}
	switch {
	case err == nil:
		return Result{Outcome: Answered, Begun: true, Head: x.head}
	case x.unread(b, err):
		return Result{Outcome: Unreached, Err: err}
	}
	return x.failure(err)
}

// exchange is a request on one connection.
type exchange struct {
	*Request
	conn   *conn
	clock  clock
	upload *upload
	begun  bool
	head   Head
}

// begin sends the caller the head of the reply.
func (x *exchange) begin(status int) {
	x.begun, x.head = true, Head{Status: status, At: time.Now(), Unheard: x.callerLeft()}
	x.w.WriteHeader(status)
}

// callerLeft does not wait for the watch on the caller, which may only just have begun.
func (x *exchange) callerLeft() bool { return x.clock.isAbandoned() || x.r.Context().Err() != nil }

func (x *exchange) failure(err error) Result {
	result := Result{Outcome: Broken, Err: err, Begun: x.begun, Head: x.head, CallerLeft: x.callerLeft()}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		result.Outcome = TimedOut
	} else if result.CallerLeft {
		result.Outcome = Abandoned
	}
	return result
}

// unread reports whether the instance died with the head of the request still in its socket. A Unix
// socket is reset only if data lay unread; TCP has other causes, and with a body, the head may have been read.
func (x *exchange) unread(b *Backend, err error) bool {
	return errors.Is(err, syscall.ECONNRESET) && b.IsProcess() && x.r.ContentLength == 0 && x.conn.headRoom == maxHeadSize
}

func (x *exchange) readHead() (*http.Response, error) {
	for {
		reply, err := http.ReadResponse(x.conn.in, x.r)
		switch {
		case err != nil && x.conn.headRoom == 0: // The parser may blame the line that was cut short.
			return nil, ErrHugeHead
		case err != nil:
			return nil, err
		case reply.StatusCode < http.StatusContinue:
			return nil, errors.New("its reply has status " + reply.Status)
		case reply.StatusCode >= http.StatusOK || reply.StatusCode == http.StatusSwitchingProtocols:
			x.conn.headRoom = -1
			return reply, nil
		}
	}
}
