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

// Tracer starts spans, and carries them from one process to the next.
type Tracer struct {
	tracer     trace.Tracer
	propagator propagation.TextMapPropagator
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
	return &Tracer{provider.Tracer("fission-bundle"), propagator}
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

// End ends a span, as failed if there is an error.
func End(span trace.Span, err error) {
	if err != nil && span.IsRecording() {
		// One string that is not UTF-8 would lose its whole batch.
		span.SetStatus(codes.Error, strings.ToValidUTF8(fmt.Sprintf("%.1000s", err), "\ufffd"))
	}
	span.End()
}
