package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/types"
)

// policy is a function's invocation, with the defaults filled in.
type policy struct {
	attempts             int
	backoff              delivery.Backoff
	maxAge               time.Duration
	onSuccess, onFailure *types.Destination
	// missing, if set, says why there is no function to call.
	missing error
}

func policyOf(invocation *types.Invocation) policy {
	given := valueOr(invocation, types.Invocation{})
	span := func(d *metav1.Duration) time.Duration { return max(0, valueOr(d, metav1.Duration{}).Duration) }
	base := cmp.Or(span(given.Retry.BackoffBase), time.Second)
	return policy{
		attempts: max(1, valueOr(given.Retry.MaxAttempts, 3)),
		backoff:  delivery.Backoff{Base: base, Cap: cmp.Or(span(given.Retry.BackoffCap), max(base, 5*time.Minute)), Jitter: valueOr(given.Retry.Jitter, true)},
		maxAge:   span(given.MaxAge), onSuccess: given.OnSuccess, onFailure: given.OnFailure,
	}
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// policyFor believes only the store that what was called is gone, or is older than the router knew it to be.
func (r *Role) policyFor(ctx context.Context, call *async.Call) (policy, error) {
	target, problem := r.functions.Resolve(call.Namespace, &call.Function)
	if problem != nil || target.Version == "" && target.Generation < call.Generation {
		stored, err := resolver.Stored(ctx, r.config.Client, call.Namespace, &call.Function)
		if err != nil {
			return policy{}, fmt.Errorf("cannot read the function: %w", err)
		}
		if target, problem = stored.Resolve(call.Namespace, &call.Function); problem != nil {
			return policy{missing: errors.New(problem.Message)}, nil
		}
	}
	return policyOf(target.Spec.Invocation), nil
}

// pause is what is left of a wait for a retry. It ends early for a call that expires.
func (p *policy) pause(call *async.Call, until time.Time) time.Duration {
	if p.maxAge > 0 {
		return min(time.Until(until), time.Until(call.AcceptedAt.Add(p.maxAge)))
	}
	return time.Until(until)
}
