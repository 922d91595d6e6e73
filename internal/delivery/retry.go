package delivery

import (
	"context"
	"math/rand/v2"
	"time"
)

// Policy says when a call is made again. The platform's failures never count against it.
type Policy struct {
	// Retries is how many of the function's failures are followed by another attempt.
	Retries int
	Backoff Backoff
	// Slots, if not nil, bounds the attempts in flight by its capacity. A pause holds none.
	Slots chan struct{}
	// Observe, if not nil, is told of each attempt.
	Observe func(id string, outcome Outcome)
}

// Backoff is a pause that doubles with each failure.
type Backoff struct {
	Base, Cap time.Duration
	// Jitter takes up to half off each pause, so that what failed together does not return together.
	Jitter bool
}

// PlatformBackoff spaces the attempts to use a part of the platform that is away.
func PlatformBackoff() Backoff {
	return Backoff{Base: 100 * time.Millisecond, Cap: 3 * time.Second, Jitter: true}
}

// After is the pause after that many failures, from 1.
func (b Backoff) After(failures int) time.Duration {
	pause := min(b.Base, b.Cap)
	for ; failures > 1 && 0 < pause && pause < b.Cap; failures-- {
		pause += min(pause, b.Cap-pause)
	}
	if b.Jitter {
		pause -= rand.N(pause/2 + 1)
	}
	return pause
}

// Pause waits as [Backoff.After] says. It returns false if ctx ends first.
func (b Backoff) Pause(ctx context.Context, failures int) bool {
	select {
	case <-time.After(b.After(failures)):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Deliver makes attempts until the policy allows no more, and is then final. If ctx ends first, it
// starts no other. The outcome is the last attempt's, or Unreached if there was none.
func (c *Courier) Deliver(ctx context.Context, call Call, policy Policy) (outcome Outcome, final bool) {
	for setbacks := 0; policy.take(ctx); {
		outcome = c.Attempt(call, outcome.Failures)
		policy.give()
		if policy.Observe != nil {
			policy.Observe(call.ID, outcome)
		}
		switch {
		case outcome.Verdict == Succeeded, outcome.Verdict == Failed && outcome.Failures > policy.Retries:
			return outcome, true
		case outcome.Verdict == Failed:
			setbacks = 0
			policy.Backoff.Pause(ctx, outcome.Failures)
		default:
			setbacks++
			PlatformBackoff().Pause(ctx, setbacks)
		}
	}
	if outcome.Err == nil {
		outcome.Err = context.Cause(ctx)
	}
	return outcome, false
}

func (p *Policy) take(ctx context.Context) bool {
	if p.Slots == nil || ctx.Err() != nil {
		return ctx.Err() == nil
	}
	select {
	case p.Slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p *Policy) give() {
	if p.Slots != nil {
		<-p.Slots
	}
}
