package logger

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/logs"
	"example.com/fission-bundle/internal/wire"
)

const (
	// A batch ends at either limit, and only maxBatches are in memory at once.
	batchLines, batchBytes = 1000, 256 << 10
	maxBatches             = 4

	appendTimeout = 30 * time.Second
	maxRetryDelay = 2 * time.Second
)

// courier takes batches to the store. Pods take turns, in the order in which they ask.
type courier struct {
	store logs.Appender
	log   *slog.Logger
	turns chan struct{}
	away  atomic.Bool
}

func (c *courier) awaitTurn(ctx context.Context) bool {
	select {
	case c.turns <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *courier) endTurn() { <-c.turns }

// deliver tries until the store has the lines, ctx ends, or the fault is in the lines themselves.
func (c *courier) deliver(ctx context.Context, lines []wire.LogLine) error {
	for delay := 50 * time.Millisecond; ; delay = min(2*delay, maxRetryDelay) {
		attempt, cancel := context.WithTimeout(ctx, appendTimeout)
		err := c.store.Append(attempt, lines)
		cancel()
		if err == nil && c.away.Swap(false) {
			c.log.Info("the log store is back")
		}
		if err == nil || ctx.Err() != nil || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
			return err
		}
		if !c.away.Swap(true) {
			c.log.Warn("the log store takes no lines; they wait in their files", "error", err)
		}
		sleep(ctx, delay)
	}
}
