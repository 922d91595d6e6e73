package mqt

import (
	"context"
	"time"

	"example.com/fission-bundle/internal/delivery"
)

const (
	tidyInterval = 5 * time.Minute
	// history is how long a topic keeps a message that no trigger needs, if it has the room.
	history = 24 * time.Hour
)

// keepTidy removes old history, and the consumers that triggers have left on built-in topics.
func (r *Role) keepTidy(ctx context.Context) {
	retry := delivery.Backoff{Base: time.Second, Cap: tidyInterval}
	for failures := 0; ; {
		pause := tidyInterval
		if err := r.config.Topics.Tidy(ctx, r.stored, time.Now().Add(-history)); err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			if failures++; failures == 2 { // Once is usual while the platform starts.
				r.config.Log.Warn("cannot tidy the topics; trying again", "error", err)
			}
			pause = retry.After(failures)
		}
		select {
		case <-time.After(pause):
		case <-r.supervisor.Removals():
		case <-r.untidy:
		case <-ctx.Done():
			return
		}
	}
}

func (r *Role) tidySoon() {
	select {
	case r.untidy <- struct{}{}:
	default:
	}
}
