//go:build pinned

// Package pinned keeps modules in go.mod until their users land. STUB
package pinned

import (
	_ "github.com/fsnotify/fsnotify"
	_ "github.com/lmittmann/tint"
	_ "github.com/prometheus/client_golang/prometheus/testutil"
	_ "go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	_ "go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	_ "go.opentelemetry.io/otel/sdk/trace"
)
