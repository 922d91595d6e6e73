// Package tracing is the roles' way to OpenTelemetry. A nil Tracer is off, and costs nothing.
package tracing

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// maxCarried bounds a header, so that baggage cannot make a message too large for its topic.
const maxCarried = 4 << 10

// Tracer starts spans, and carries them from one process to the next.
type Tracer struct {
	tracer     trace.Tracer
	propagator propagation.TextMapPropagator
	headers    []string // Those that it writes.
}

// New returns nil for a nil provider. Spans travel in traceparent, unless the provider is a propagator too.
func New(provider trace.TracerProvider) *Tracer {
	if provider == nil {
		return nil
	}
	propagator, chosen := provider.(propagation.TextMapPropagator)
	if !chosen {
		propagator = propagation.TraceContext{}
	}
	t := &Tracer{tracer: provider.Tracer("fission-bundle"), propagator: propagator}
	for _, name := range propagator.Fields() {
		t.headers = append(t.headers, http.CanonicalHeaderKey(name))
	}
	return t
}

// Start begins a span below that of ctx. Options cost allocations, so a warm path checks for nil first.
func (t *Tracer) Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	if t == nil {
		return ctx, noop.Span{}
	}
	return t.tracer.Start(ctx, name, options...)
}

// Extract returns ctx with the span that the headers name, if they name one.
func (t *Tracer) Extract(ctx context.Context, header http.Header) context.Context {
	if t == nil {
		return ctx
	}
	return t.propagator.Extract(ctx, propagation.HeaderCarrier(header))
}

// Inject names the span of ctx in the headers.
func (t *Tracer) Inject(ctx context.Context, header http.Header) {
	if t != nil {
		t.propagator.Inject(ctx, propagation.HeaderCarrier(header))
	}
}

// Carry copies the headers that name a span to a message that follows from it. Even when tracing is
// off it copies traceparent, so that functions that make their own spans stay in one trace.
func (t *Tracer) Carry(to, from http.Header) {
	names := []string{"Traceparent", "Tracestate"}
	if t != nil {
		names = t.headers
	}
	for _, name := range names {
		if value := strings.Join(from[name], ","); value != "" && len(value) <= maxCarried {
			to[name] = []string{value}
		}
	}
}

// End ends a span, as failed if there is an error.
func End(span trace.Span, err error) {
	if err != nil && span.IsRecording() {
		// One string that is not UTF-8 would lose its whole batch.
		span.SetStatus(codes.Error, strings.ToValidUTF8(fmt.Sprintf("%.1000s", err), "\ufffd"))
	}
	span.End()
}
