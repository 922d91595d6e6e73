package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/propagators/b3"
	"go.opentelemetry.io/contrib/propagators/jaeger"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

const (
	protocolGRPC = "grpc"
	grpcPort     = "4317"
	httpPort     = "4318"
)

type settings struct {
	protocol string
	// endpoint is a whole URL. Its scheme says whether to use TLS.
	endpoint   string
	propagator propagation.TextMapPropagator
}

// variables gathers what is wrong with those that are read.
type variables struct {
	getenv func(string) string
	faults []error
}

// read returns nil if traces are off, or with an error.
func read(getenv func(string) string) (*settings, error) {
	v := &variables{getenv: getenv}
	if !v.askForTraces() {
		return nil, errors.Join(v.faults...)
	}
	s := &settings{propagator: v.propagator()}
	s.protocol, s.endpoint = v.collector()
	v.checkTheRest()
	if v.faults != nil {
		return nil, errors.Join(v.faults...)
	}
	return s, nil
}

// otherSignals names the variables that ask for metrics or logs.
func otherSignals(getenv func(string) string) []string {
	names := []string{"OTEL_METRICS_EXPORTER", "OTEL_LOGS_EXPORTER", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT"}
	return slices.DeleteFunc(names, func(name string) bool {
		return getenv(name) == "" || getenv(name) == "none" || strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true")
	})
}

func (v *variables) get(name string) string { return strings.TrimSpace(v.getenv(name)) }

func (v *variables) refuse(format string, args ...any) {
	v.faults = append(v.faults, fmt.Errorf(format, args...))
}

// choice returns one of the allowed values, or nothing.
func (v *variables) choice(name string, allowed ...string) string {
	value := strings.ToLower(v.get(name))
	if value == "" || slices.Contains(allowed, value) {
		return value
	}
	last := len(allowed) - 1
	v.refuse("%s is %q, which is not supported; it must be %s or %s", name, v.get(name), strings.Join(allowed[:last], ", "), allowed[last])
	return ""
}

// otlp names the variable that holds one of the exporter's settings: that for traces, if it is set.
func (v *variables) otlp(setting string) string {
	if name := "OTEL_EXPORTER_OTLP_TRACES_" + setting; v.get(name) != "" {
		return name
	}
	return "OTEL_EXPORTER_OTLP_" + setting
}

func (v *variables) askForTraces() bool {
	if v.choice("OTEL_SDK_DISABLED", "true", "false") == "true" {
		return false
	}
	if v.get("OTEL_CONFIG_FILE") != "" {
		v.refuse("OTEL_CONFIG_FILE is not supported; unset it, and set OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	exporter := v.choice("OTEL_TRACES_EXPORTER", "otlp", "none")
	return exporter == "otlp" || exporter == "" && v.get(v.otlp("ENDPOINT")) != ""
}

// collector takes what looks like a gRPC endpoint for one, since Fission speaks nothing else, and so
// its users name no protocol.
func (v *variables) collector() (protocol, endpoint string) {
	protocol = v.choice(v.otlp("PROTOCOL"), "http/protobuf", "http/json", protocolGRPC)
	insecure := v.choice(v.otlp("INSECURE"), "true", "false") == "true"
	name := v.otlp("ENDPOINT")
	text := v.get(name)
	bare := text != "" && !strings.Contains(text, "://")
	switch {
	case text == "" && protocol == protocolGRPC:
		text = "http://localhost:" + grpcPort
	case text == "":
		text = "http://localhost:" + httpPort
	case bare && insecure:
		text = "http://" + text
	case bare:
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" || address.User != nil || address.RawQuery != "" {
		v.refuse("%s must be HOST:PORT, or an http or https URL with no password and no query; credentials go in OTEL_EXPORTER_OTLP_HEADERS", name)
		return "", ""
	}
	if protocol == "" && (address.Port() == grpcPort || bare && address.Port() != httpPort && address.Path == "") {
		protocol = protocolGRPC
	}
	if protocol == protocolGRPC {
		address.Path = ""
	} else if name == "OTEL_EXPORTER_OTLP_ENDPOINT" {
		address = address.JoinPath("v1", "traces")
	}
	return cmp.Or(protocol, "http/protobuf"), address.String()
}

func (v *variables) propagator() propagation.TextMapPropagator {
	known := map[string]propagation.TextMapPropagator{
		"tracecontext": propagation.TraceContext{},
		"baggage":      propagation.Baggage{},
		"b3":           b3.New(b3.WithInjectEncoding(b3.B3SingleHeader)),
		"b3multi":      b3.New(b3.WithInjectEncoding(b3.B3MultipleHeader)),
		"jaeger":       jaeger.Jaeger{},
		"none":         propagation.NewCompositeTextMapPropagator(),
	}
	var chosen []propagation.TextMapPropagator
	for name := range strings.SplitSeq(cmp.Or(v.get("OTEL_PROPAGATORS"), "tracecontext,baggage"), ",") {
		if propagator := known[strings.ToLower(strings.TrimSpace(name))]; propagator != nil {
			chosen = append(chosen, propagator)
		} else {
			v.refuse("OTEL_PROPAGATORS has %q, which is not supported; choose from tracecontext, baggage, b3, b3multi, jaeger and none", name)
		}
	}
	return propagation.NewCompositeTextMapPropagator(chosen...)
}

// checkTheRest covers what the SDK would pass over in silence, or refuse without naming the variable.
func (v *variables) checkTheRest() {
	sampler := v.choice("OTEL_TRACES_SAMPLER",
		"always_on", "always_off", "traceidratio", "parentbased_always_on", "parentbased_always_off", "parentbased_traceidratio")
	if text := v.get("OTEL_TRACES_SAMPLER_ARG"); text != "" && strings.HasSuffix(sampler, "ratio") {
		if ratio, err := strconv.ParseFloat(text, 64); err != nil || !(0 <= ratio && ratio <= 1) {
			v.refuse("OTEL_TRACES_SAMPLER_ARG is %q; it must be a number from 0 to 1", text)
		}
	}
	for _, name := range []string{
		"OTEL_BSP_SCHEDULE_DELAY", "OTEL_BSP_EXPORT_TIMEOUT", "OTEL_BSP_MAX_QUEUE_SIZE", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE",
		"OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_ATTRIBUTE_COUNT_LIMIT", "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
		"OTEL_SPAN_EVENT_COUNT_LIMIT", "OTEL_EVENT_ATTRIBUTE_COUNT_LIMIT", "OTEL_SPAN_LINK_COUNT_LIMIT", "OTEL_LINK_ATTRIBUTE_COUNT_LIMIT",
	} {
		text := v.getenv(name)
		if n, err := strconv.ParseUint(text, 10, 31); text != "" && err != nil {
			v.refuse("%s is %q; it must be a whole number, with no sign and no unit", name, text)
		} else if err == nil && n == 0 && name == "OTEL_BSP_SCHEDULE_DELAY" { // The SDK would spin.
			v.refuse("%s must be at least 1, in milliseconds", name)
		}
	}
	if (v.get(v.otlp("CLIENT_CERTIFICATE")) == "") != (v.get(v.otlp("CLIENT_KEY")) == "") {
		v.refuse("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY go together; set both")
	}
}

// exporter gives up on a batch sooner than the default, a minute, in which later spans would be dropped unannounced.
func (s *settings) exporter(ctx context.Context) (sdk.SpanExporter, error) {
	retry := otlptracehttp.RetryConfig{Enabled: true, InitialInterval: 250 * time.Millisecond, MaxInterval: time.Second, MaxElapsedTime: 3 * time.Second}
	if s.protocol == protocolGRPC {
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(s.endpoint), otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig(retry)))
	}
	return otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(s.endpoint), otlptracehttp.WithRetry(retry))
}
