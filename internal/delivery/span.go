package delivery

import (
	"context"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// startSpan begins an attempt's span below the one that the headers name, and names it in that one's place.
func (c *Courier) startSpan(call *Call, number int, header http.Header) trace.Span {
	if c.Tracer == nil {
		return noop.Span{}
	}
	ctx, span := c.Tracer.Start(c.Tracer.Extract(context.Background(), header), strings.Replace(call.Origin, "/", " ", 1),
		trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(
			attribute.String("faas.name", call.Function.Name),
			attribute.String("fission.namespace", call.Namespace),
			attribute.String("fission.delivery_id", call.ID),
			attribute.Int("fission.delivery_attempt", number),
		))
	c.Tracer.Inject(ctx, header)
	return span
}
