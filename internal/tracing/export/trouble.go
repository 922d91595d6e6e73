package export

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// warnInterval spaces the warnings of a collector that comes and goes.
const warnInterval = 10 * time.Minute

// watchedExporter warns once when spans begin to be lost, where the SDK would for each batch.
type watchedExporter struct {
	sdk.SpanExporter
	log     *slog.Logger
	failing atomic.Bool

	mu sync.Mutex
	// warned is when it last did, and standing whether that warning has yet to be taken back.
	warned   time.Time
	standing bool
}

func (e *watchedExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	e.note(e.SpanExporter.ExportSpans(ctx, spans))
	return nil
}

func (e *watchedExporter) note(err error) {
	e.failing.Store(err != nil)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case err == nil && e.standing:
		e.standing = false
		e.log.Info("the collector takes traces again")
	case err != nil && !e.standing && time.Since(e.warned) > warnInterval:
		e.warned, e.standing = time.Now(), true
		e.log.Warn("dropping traces until the collector takes them; check it, and OTEL_EXPORTER_OTLP_ENDPOINT, _PROTOCOL and _INSECURE", "error", err)
	}
}

// complaints is the SDK's log and its error handler. During the setup it keeps what it is told, which is
// of variables that the SDK would then ignore.
type complaints struct {
	log *slog.Logger

	mu      sync.Mutex
	faults  []error
	running bool
}

func (c *complaints) endSetup() []error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = true
	return c.faults
}

func (c *complaints) Handle(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running {
		c.log.Debug("opentelemetry", "error", err)
	} else {
		c.faults = append(c.faults, err)
	}
}

func (c *complaints) Error(err error, message string, details ...any) {
	if message != "parse url" { // The endpoint is read here, which also takes an IP address and port with no scheme.
		c.Handle(fmt.Errorf("%s: %w", describe(message, details), err))
	}
}

func (c *complaints) Info(_ int, message string, details ...any) {
	c.Handle(fmt.Errorf("%s", describe(message, details)))
}

func describe(message string, details []any) string {
	return strings.TrimSpace(fmt.Sprintln(append([]any{message}, details...)...))
}

// Enabled lets the SDK's warnings through, which have level 1.
func (*complaints) Enabled(level int) bool           { return level <= 1 }
func (*complaints) Init(logr.RuntimeInfo)            {}
func (c *complaints) WithValues(...any) logr.LogSink { return c }
func (c *complaints) WithName(string) logr.LogSink   { return c }
