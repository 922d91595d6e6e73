package router

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/types"
)

// startSpan puts the call's span in the caller's place, both in the request's context and in the
// headers that go on to the function. The function is nil if none was found.
func (c *call) startSpan(tracer *tracing.Tracer, fn *types.Function) {
	name, method := c.r.Method, c.r.Method
	if !isStandard(method) { // Collectors make series of these two.
		name, method = "HTTP", "_OTHER"
	}
	attributes := append(make([]attribute.KeyValue, 0, 7),
		attribute.String("http.request.method", method),
		attribute.String("url.path", strings.ToValidUTF8(fmt.Sprintf("%.1000s", c.path), "\ufffd")),
		attribute.String("fission.request_id", c.id))
	if fn != nil {
		attributes = append(attributes, attribute.String("faas.name", fn.Name), attribute.String("fission.namespace", fn.Namespace))
	}
	if c.route != nil {
		trigger := c.route.Trigger
		route := cmp.Or(trigger.Spec.Prefix, trigger.Spec.RelativeURL)
		name += " " + route
		attributes = append(attributes, attribute.String("http.route", route), attribute.String("fission.trigger", trigger.Name))
	} else if fn != nil {
		name = "invoke " + fn.Name
	}
	ctx := tracer.Extract(c.r.Context(), c.r.Header)
	ctx, c.span = tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(c.began), trace.WithAttributes(attributes...))
	tracer.Inject(ctx, c.r.Header)
	c.r = c.r.WithContext(ctx)
}

func isStandard(method string) bool {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
		http.MethodConnect, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}

func (a *account) endSpan() {
	a.span.SetAttributes(attribute.Int("http.response.status_code", a.outcome.Status))
	if a.outcome.Error != "" {
		a.span.SetAttributes(attribute.String("error.type", a.outcome.Error))
		a.span.SetStatus(codes.Error, a.outcome.Error)
	}
	a.span.End()
}

// traceID is empty if tracing is off.
func (a *account) traceID() string {
	if a.span == nil || !a.span.SpanContext().HasTraceID() {
		return ""
	}
	return a.span.SpanContext().TraceID().String()
}
