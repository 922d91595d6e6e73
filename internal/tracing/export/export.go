// Package export sends spans to an OTLP collector, as the standard OTEL_* variables say.
//
// The SDK reads most of them from the process's environment by itself: the sampler, limits, batching,
// headers, certificates, compression and timeouts. This package reads those that it leaves to its
// user, and finds the mistakes that it would pass over.
package export

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"example.com/fission-bundle/internal/version"
)

const (
	// flushTimeout is how long the last spans may hold up the end of the process.
	flushTimeout = 2 * time.Second
	// lastChance takes its place if the collector is known to be away.
	lastChance = 200 * time.Millisecond
)

// provider is also the propagator, for tracing.New.
type provider struct {
	trace.TracerProvider
	propagation.TextMapPropagator
}

// Start returns a nil provider, and starts nothing, unless the variables ask for traces. The service's
// name is a default. Call stop once the last span has ended.
//
// A variable that cannot be honoured gets a warning, and no traces. They are often set for a whole cluster
// or shell, with other programs in mind, so they are no reason not to serve functions.
func Start(getenv func(string) string, service string, log *slog.Logger) (_ trace.TracerProvider, stop func()) {
	for _, name := range otherSignals(getenv) {
		log.Warn("only traces are exported, so a variable has no effect; scrape /metrics, and read the log from standard error", "variable", name)
	}
	spans, stop, err := start(getenv, service, log)
	if err != nil {
		log.Warn("traces are off", "error", err)
	}
	if spans == nil {
		return nil, func() {}
	}
	return spans, stop
}

func start(getenv func(string) string, service string, log *slog.Logger) (_ trace.TracerProvider, stop func(), err error) {
	settings, err := read(getenv)
	if settings == nil {
		return nil, nil, err
	}
	ctx := context.Background()
	said := &complaints{log: log}
	otel.SetLogger(logr.New(said))
	otel.SetErrorHandler(said)

	host, _ := os.Hostname() // Without it, replicas only look alike.
	identity, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", service), attribute.String("service.version", version.String()), attribute.String("host.name", host),
	), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES must be KEY=VALUE pairs with commas between them: %w", err)
	}
	exporter, err := settings.exporter(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot send traces as the OTEL_EXPORTER_OTLP_* variables say: %w", err)
	}
	watched := &watchedExporter{SpanExporter: exporter, log: log.With("collector", settings.endpoint, "protocol", settings.protocol)}
	spans := sdk.NewTracerProvider(sdk.WithBatcher(watched), sdk.WithResource(identity))
	stop = func() {
		patience := flushTimeout
		if watched.failing.Load() {
			patience = lastChance
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if err := spans.Shutdown(ctx); err != nil {
			watched.note(err)
		}
	}
	if faults := said.endSetup(); faults != nil {
		stop()
		return nil, nil, fmt.Errorf("an OTEL_* variable is malformed; correct it or unset it: %w", errors.Join(faults...))
	}
	return provider{spans, settings.propagator}, stop, nil
}
