package timer

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/types"
)

const (
	headerName          = "X-Fission-Timer-Name"
	headerScheduledTime = "X-Fission-Timer-Scheduled-Time"
)

// call makes one attempt at a run, and renews its claim meanwhile. A retry takes a new claim: so it
// checks the trigger again, and a timer that dies between attempts takes no run with it.
func (r *Role) call(ctx context.Context, task *task, run types.TimerRun) delivery.Outcome {
	trigger, due := task.Trigger, run.Time.Time
	call := task.NewCall(deliveryID(trigger, due))
	call.Method, call.Target, call.Due = trigger.Spec.Method, trigger.Spec.Subpath, due
	call.Header = http.Header{headerName: {trigger.Name}, headerScheduledTime: {stamp(due)}}
	result := make(chan delivery.Outcome)
	go func() { result <- r.attempt(ctx, call) }()
	for renewals := time.Tick(renewInterval); ; {
		select {
		case outcome := <-result:
			return outcome
		case <-renewals:
			_ = r.amend(trigger, func(l *ledger) error { // The claim outlasts a few failures.
				l.renew(run.Claim)
				return nil
			})
		}
	}
}

// attemptOnce returns the zero outcome, which is unreached with no error, if it made no attempt.
func (r *Role) attemptOnce(ctx context.Context, call delivery.Call) delivery.Outcome {
	if ctx.Err() != nil {
		return delivery.Outcome{}
	}
	return r.config.Courier.Attempt(call, 0)
}

// settle ends a claim. It keeps trying while the store is away, and for a little after the role has
// been told to stop.
func (r *Role) settle(trigger *types.TimeTrigger, run types.TimerRun, outcome delivery.Outcome) {
	giveUp := time.Now().Add(storeTimeout)
	for failures := 1; ; failures++ {
		err := r.amend(trigger, func(l *ledger) error {
			l.settle(run, outcome)
			return nil
		})
		if err == nil || errors.Is(err, errOutdated) || errors.As(err, new(unsupportedError)) {
			return
		}
		select {
		case <-r.stopping:
			if time.Now().After(giveUp) {
				r.config.Log.Warn("cannot record the end of a run", "trigger", trigger.Namespace+"/"+trigger.Name, "error", err)
				return
			}
		default:
			giveUp = time.Now().Add(storeTimeout)
		}
		time.Sleep(delivery.PlatformBackoff().After(failures))
	}
}
