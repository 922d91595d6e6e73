package slots

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
)

// syncPatience is how long a sync is worked on. Whoever asked has given up, or asks again, by then.
const syncPatience = 10 * time.Second

// Converse talks to the pool manager until the conversation drops or falls silent, or ctx ends, which gives up all
// leases. Between conversations, requests go on using the leases that are held. It calls await
// before it confirms that a change has been applied, and welcomed once the pool manager knows of it.
func (b *Bank) Converse(ctx context.Context, conn lease.Conn, await func(context.Context, mirror.Change) error, welcomed func()) error {
	b.greet(conn)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	talking, hangUp := context.WithCancel(ctx)
	defer hangUp()
	tasks.Go(func() {
		b.keepReporting(talking)
		b.leave(conn, ctx.Err() != nil)
	})
	for {
		message, err := conn.Receive()
		if err != nil && b.touch.isLost() {
			return errSilence
		} else if err != nil {
			return err
		}
		b.touch.unanswered.Store(0)
		if message.Welcome {
			welcomed()
		}
		if request := message.Sync; request != nil {
			tasks.Go(func() {
				ctx, cancel := context.WithTimeout(talking, syncPatience)
				defer cancel()
				if await(ctx, request.Change) == nil {
					conn.Send(lease.Message{Applied: &lease.Applied{Serial: request.Serial}})
				}
			})
		}
		b.handle(message)
	}
}

func (b *Bank) greet(conn lease.Conn) {
	b.mu.Lock()
	b.conn, b.ended, b.sentBatch = conn, make(chan struct{}), 0
	b.touch.unanswered.Store(0)
	hello := &lease.Hello{Router: b.router, Roster: b.roster}
	for _, h := range b.holdings {
		hello.Leases = append(hello.Leases, h.Grant)
	}
	conn.Send(lease.Message{Hello: hello})
	b.mu.Unlock()
	b.eachHolding(func(h *holding) {
		if h.closed && h.inFlight == 0 {
			b.giveBack(h)
		} else if h.retired != nil {
			b.send(lease.Message{Retire: h.retired})
		}
	})
	b.report()
	for _, q := range b.queues.Range {
		q.(*queue).repeatWant()
	}
}

func (b *Bank) leave(conn lease.Conn, forGood bool) {
	if forGood {
		b.reportTraffic()
	}
	b.mu.Lock()
	b.conn, b.left = nil, forGood
	b.touch.heard.Store(0)
	close(b.ended)
	b.mu.Unlock()
	if forGood {
		conn.Send(lease.Message{Goodbye: true})
	}
	conn.Close()
}

// Close closes the connections to all instances.
func (b *Bank) Close() { b.eachHolding(func(h *holding) { h.backend.Close() }) }

func (b *Bank) handle(message lease.Message) {
	switch {
	case message.Grant != nil:
		// The pool manager may know of a function before this router does.
		h := &holding{Grant: *message.Grant, queue: b.queueOf(message.Grant.Function), lastUsed: time.Now()}
		h.backend = b.touch.backendOf(h)
		b.mu.Lock()
		b.holdings[h.Lease] = h
		b.mu.Unlock()
		h.queue.add(h)
	case message.Recall != "":
		b.mu.Lock()
		h := b.holdings[message.Recall]
		b.mu.Unlock()
		if h != nil {
			h.recalled.Store(true)
			h.queue.recall(h)
		}
	case message.Refuse != nil:
		if q, found := b.queues.Load(message.Refuse.Function); found {
			q.(*queue).refuse(message.Refuse)
		}
	case message.Counted != 0:
		b.outbox.Receipt(message.Counted)
	case message.Survey:
		b.report()
	case message.Heard != 0:
		b.touch.heard.Store(int64(message.Heard))
	case message.Roster != nil:
		b.mu.Lock()
		b.roster = message.Roster
		b.mu.Unlock()
	}
}

// keepReporting ends if the pool manager stops answering. TCP would take a quarter of an hour to notice.
func (b *Bank) keepReporting(ctx context.Context) {
	beats := time.NewTicker(lease.Heartbeat)
	defer beats.Stop()
	for {
		select {
		case <-beats.C:
			if b.touch.unanswered.Add(1); b.touch.isLost() {
				return
			}
			b.report()
		case <-ctx.Done():
			return
		}
	}
}

func (b *Bank) report() {
	report := lease.Report{Sent: b.touch.now()}
	b.eachHolding(func(h *holding) { report.Leases = append(report.Leases, h.use()) })
	b.send(lease.Message{Report: &report})
}

// eachHolding calls visit under each holding's own lock.
func (b *Bank) eachHolding(visit func(*holding)) {
	b.mu.Lock()
	holdings := slices.Collect(maps.Values(b.holdings))
	b.mu.Unlock()
	for _, h := range holdings {
		h.queue.mu.Lock()
		visit(h)
		h.queue.mu.Unlock()
	}
}

// send drops the message between conversations. The next greeting makes up for it.
func (b *Bank) send(message lease.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn != nil {
		b.conn.Send(message)
	}
}

// giveBack leaves it to the next greeting if no conversation is going on.
func (b *Bank) giveBack(h *holding) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn == nil {
		return
	}
	delete(b.holdings, h.Lease)
	if h.retired != nil { // The first notice may have fallen between two conversations.
		b.conn.Send(lease.Message{Retire: h.retired})
	}
	use := h.use()
	b.conn.Send(lease.Message{Return: &use})
}

// Connected reports whether a conversation is going on.
func (b *Bank) Connected() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.conn != nil
}

// LosesTouch reports whether there is no conversation, or it ends within a time.
func (b *Bank) LosesTouch(within time.Duration) bool {
	b.mu.Lock()
	ended := b.ended
	b.mu.Unlock()
	select {
	case <-ended:
		return true
	case <-time.After(within):
		return false
	}
}

// Owes reports whether the router has leases that it has not given up.
func (b *Bank) Owes() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.holdings) > 0 && !b.left
}
