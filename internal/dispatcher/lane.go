package dispatcher

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/types"
)

const (
	// maxConcurrency is the most calls of one function that a replica has in hand.
	maxConcurrency = 32
	// warnInterval spaces a lane's warnings, which each of its calls would repeat.
	warnInterval = time.Minute
)

// lane takes the calls of one function from the broker.
type lane struct {
	*Role
	function async.Function
	log      *slog.Logger
	// freed gets a value after one or more calls have left the lane's hands.
	freed chan struct{}

	hands  sync.Mutex
	claims map[uint64]*async.Claim // By their position.
	warned time.Time
}

func newLane(role *Role, function async.Function) *lane {
	return &lane{
		Role: role, function: function, log: role.config.Log.With("function", function.String()),
		freed: make(chan struct{}, 1), claims: map[uint64]*async.Claim{},
	}
}

// run returns once the queue is empty or ctx has ended, and the calls in hand are done with.
func (l *lane) run(ctx context.Context) {
	var jobs sync.WaitGroup
	ended := make(chan struct{})
	l.running.Go(func() { l.renewClaims(ended) })
	defer close(ended)
	defer jobs.Wait()

	consumer, trouble := l.config.Queue.Consumer(l.function), trouble{log: l.log}
	for l.awaitRoom(ctx) {
		claim, empty, err := consumer.Next(ctx)
		switch {
		case err != nil:
			trouble.pause(ctx, "cannot take queued calls; retrying", err)
			continue
		case empty && l.retire(l.function):
			return
		case claim != nil && l.take(claim):
			jobs.Go(func() { l.work(ctx, claim) })
		}
		trouble.setbacks = 0
	}
}

func (l *lane) work(ctx context.Context, claim *async.Claim) {
	delay, finished := (&job{lane: l, claim: claim}).run(ctx)
	if finished {
		claim.Finish(context.WithoutCancel(ctx))
	}
	l.drop(claim) // Before the release: a renewal after it would undo its delay, and the call may be back at once.
	if !finished {
		claim.Release(delay)
	}
}

func (l *lane) awaitRoom(ctx context.Context) bool {
	for ctx.Err() == nil && l.inHand() >= l.concurrency() {
		select {
		case <-l.freed:
		case <-time.After(time.Second): // The function may have been given more room.
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// concurrency is no more than the function can serve, so that a backlog waits here and not in front
// of synchronous callers.
func (l *lane) concurrency() int {
	fn, problem := l.functions.Resolve(l.function.Namespace, &types.FunctionReference{Name: l.function.Name})
	if problem != nil {
		return maxConcurrency
	}
	return max(1, min(maxConcurrency, fn.Spec.MaxInstances()*fn.Spec.SlotsPerInstance()))
}

func (l *lane) inHand() int {
	l.hands.Lock()
	defer l.hands.Unlock()
	return len(l.claims)
}

// take refuses a call that is in hand already, which a broker that was away hands out again.
func (l *lane) take(claim *async.Claim) bool {
	position, _ := claim.Position()
	l.hands.Lock()
	defer l.hands.Unlock()
	if l.claims[position] != nil {
		return false
	}
	l.claims[position] = claim
	return true
}

func (l *lane) drop(claim *async.Claim) {
	position, _ := claim.Position()
	l.hands.Lock()
	defer l.hands.Unlock()
	delete(l.claims, position)
	select {
	case l.freed <- struct{}{}:
	default:
	}
}

func (l *lane) renewClaims(ended <-chan struct{}) {
	for ticks := time.Tick(async.RenewInterval); ; {
		select {
		case <-ticks:
		case <-ended:
			return
		}
		l.hands.Lock()
		for _, claim := range l.claims {
			claim.Renew()
		}
		l.hands.Unlock()
	}
}

func (l *lane) warn(warning string, err error) {
	l.hands.Lock()
	defer l.hands.Unlock()
	if time.Since(l.warned) > warnInterval {
		l.warned = time.Now()
		l.log.Warn(warning, "error", err)
	}
}
