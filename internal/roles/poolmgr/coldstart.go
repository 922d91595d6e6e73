package poolmgr

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/tracing"
)

// The phases of a cold start, in order.
const (
	phaseRuntime = iota // Waiting for a warm runtime.
	phaseFetch
	phaseLoad
	phases
)

// need is a function's want of one more instance.
type need struct {
	since time.Time
	// cause names the span of the call that waits for it. It is nil if there is none.
	cause http.Header
}

// noteNeeds keeps a need for each runtime that the function lacks.
func (fn *function) noteNeeds(now time.Time) {
	for len(fn.needs) < fn.lacks {
		fn.needs = append(fn.needs, need{now, fn.cause})
	}
	if fn.needs = fn.needs[:fn.lacks]; fn.lacks == 0 {
		fn.needs = nil
	}
}

// coldStart is the making of one instance.
type coldStart struct {
	need
	function, environment mirror.Key
	instance              string
	took                  [phases]time.Duration
}

// beginColdStart meets the function's oldest need. There is none if it did not have to wait.
func (fn *function) beginColdStart(inst *instance, now time.Time) *coldStart {
	start := &coldStart{need: need{now, fn.cause}, function: fn.key, instance: inst.Name()}
	if inst.pool.env != nil {
		start.environment = inst.pool.key
	}
	if len(fn.needs) > 0 {
		start.need, fn.needs = fn.needs[0], fn.needs[1:]
	}
	start.took[phaseRuntime] = now.Sub(start.since)
	return start
}

func (c *coldStart) noteLoad(took time.Duration) { c.took[phaseLoad] = took }

// finish takes the time that is in no other phase for fetching.
func (c *coldStart) finish(now time.Time) {
	rest := now.Sub(c.since) - c.took[phaseRuntime]
	c.took[phaseLoad] = min(c.took[phaseLoad], rest) // It may be by another machine's clock.
	c.took[phaseFetch] = rest - c.took[phaseLoad]
}

func (c *coldStart) total() time.Duration {
	return c.took[phaseRuntime] + c.took[phaseFetch] + c.took[phaseLoad]
}

// trace makes the spans afterwards, so that no call waits for that. They leave out the runtime's
// error, which is the function's own text and belongs in its log.
func (c *coldStart) trace(tracer *tracing.Tracer, failed bool) {
	if tracer == nil {
		return
	}
	ctx, whole := tracer.Start(tracer.Extract(context.Background(), c.cause), "cold start", trace.WithTimestamp(c.since), trace.WithAttributes(
		attribute.String("faas.name", c.function.Name), attribute.String("fission.namespace", c.function.Namespace),
		attribute.String("fission.environment", c.environment.Name), attribute.String("fission.instance", c.instance)))
	at := c.since
	for phase, name := range [phases]string{"await runtime", "fetch", "load"} {
		if c.took[phase] > 0 {
			_, span := tracer.Start(ctx, name, trace.WithTimestamp(at))
			at = at.Add(c.took[phase])
			span.End(trace.WithTimestamp(at))
		}
	}
	if failed {
		whole.SetStatus(codes.Error, "the function's code did not load")
	}
	whole.End(trace.WithTimestamp(at))
}
