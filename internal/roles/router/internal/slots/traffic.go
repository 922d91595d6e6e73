package slots

import (
	"context"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/traffic"
)

// KeepCounting passes on the router's calls until ctx ends. It goes on between conversations, so
// that calls keep their times, and on the second, so that each step of the history gets as many batches.
func (b *Bank) KeepCounting(ctx context.Context) {
	for {
		select {
		case <-time.After(time.Until(time.Now().Truncate(traffic.Interval).Add(traffic.Interval))):
			b.reportTraffic()
		case <-ctx.Done():
			return
		}
	}
}

// reportTraffic sends the batches that this conversation has not carried.
func (b *Bank) reportTraffic() {
	b.outbox.Cut(time.Now())
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn == nil {
		return
	}
	for _, batch := range b.outbox.After(b.sentBatch, time.Now()) {
		b.conn.Send(lease.Message{Traffic: &batch})
		b.sentBatch = batch.Serial
	}
}
