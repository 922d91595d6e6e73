package export

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tracing"
)

// setVariables sets them in the process, where the SDK looks. They are given without OTEL_, and OTLP_ stands for EXPORTER_OTLP_.
func setVariables(t *testing.T, variables string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv("OTEL_"+strings.Replace(name, "OTLP_", "EXPORTER_OTLP_", 1), value)
	}
}

func TestTheVariablesChooseTheCollector(t *testing.T) {
	for variables, want := range map[string]string{
		"": "off",
		"OTLP_ENDPOINT=http://c SDK_DISABLED=TRUE":                 "off",
		"OTLP_ENDPOINT=http://c TRACES_EXPORTER=none":              "off",
		"TRACES_EXPORTER=otlp":                                     "http/protobuf http://localhost:4318/v1/traces",
		"TRACES_EXPORTER=otlp OTLP_PROTOCOL=grpc":                  "grpc http://localhost:4317",
		"OTLP_ENDPOINT=https://c/otlp/":                            "http/protobuf https://c/otlp/v1/traces",
		"OTLP_ENDPOINT=http://c OTLP_TRACES_ENDPOINT=http://d/own": "http/protobuf http://d/own",
		"OTLP_ENDPOINT=http://c:4317":                              "grpc http://c:4317",
		"OTLP_ENDPOINT=http://c:4317 OTLP_PROTOCOL=http/json":      "http/json http://c:4317/v1/traces",
		"OTLP_ENDPOINT=c:9000":                                     "grpc https://c:9000",
		"OTLP_ENDPOINT=c:4318 OTLP_INSECURE=true":                  "http/protobuf http://c:4318/v1/traces",
	} {
		setVariables(t, variables)
		settings, err := read(os.Getenv)
		testkit.Must(t, err)
		got := "off"
		if settings != nil {
			got = settings.protocol + " " + settings.endpoint
		}
		testkit.Same(t, variables, got, want)
	}
}

func TestAVariableThatCannotBeHonouredIsNamedAndTurnsTracesOff(t *testing.T) {
	collector := httptest.NewServer(http.NotFoundHandler())
	defer collector.Close()
	for variables, want := range map[string]string{
		"SDK_DISABLED=1":                                    "OTEL_SDK_DISABLED",
		"TRACES_EXPORTER=zipkin":                            "OTEL_TRACES_EXPORTER",
		"CONFIG_FILE=otel.yaml":                             "OTEL_CONFIG_FILE",
		"OTLP_PROTOCOL=thrift":                              "OTEL_EXPORTER_OTLP_PROTOCOL",
		"OTLP_ENDPOINT=http://me:hunter2@127.0.0.1":         "OTEL_EXPORTER_OTLP_ENDPOINT",
		"OTLP_HEADERS=authorization:hunter2":                "OTEL_EXPORTER_OTLP_HEADERS",
		"OTLP_TIMEOUT=10s":                                  "OTEL_EXPORTER_OTLP_TIMEOUT",
		"OTLP_COMPRESSION=zstd":                             "OTEL_EXPORTER_OTLP_COMPRESSION",
		"OTLP_CERTIFICATE=absent.pem":                       "absent.pem",
		"OTLP_CLIENT_KEY=key.pem":                           "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE",
		"TRACES_SAMPLER=xray":                               "OTEL_TRACES_SAMPLER",
		"TRACES_SAMPLER=traceidratio TRACES_SAMPLER_ARG=10": "OTEL_TRACES_SAMPLER_ARG",
		"PROPAGATORS=b3,xray":                               "OTEL_PROPAGATORS",
		"RESOURCE_ATTRIBUTES=team":                          "OTEL_RESOURCE_ATTRIBUTES",
		"BSP_SCHEDULE_DELAY=0":                              "OTEL_BSP_SCHEDULE_DELAY",
	} {
		setVariables(t, "OTLP_ENDPOINT="+collector.URL+" "+variables)
		var said strings.Builder
		provider, stop := Start(os.Getenv, "test", slog.New(slog.NewTextHandler(&said, nil)))
		stop()
		if log := said.String(); provider != nil || !strings.Contains(log, "level=WARN") || !strings.Contains(log, want) || strings.Contains(log, "hunter2") {
			t.Errorf("%s: want no provider, and a warning with %s and no credential; got %v, and: %s", variables, want, provider, log)
		}
	}
}

func TestOtherSignalsGetAWarningAndStartNothing(t *testing.T) {
	setVariables(t, "METRICS_EXPORTER=otlp LOGS_EXPORTER=none")
	var said strings.Builder
	provider, stop := Start(os.Getenv, "test", slog.New(slog.NewTextHandler(&said, nil)))
	stop()
	if provider != nil || strings.Count(said.String(), "\n") != 1 || !strings.Contains(said.String(), "OTEL_METRICS_EXPORTER") {
		t.Errorf("the provider is %v, and the log: %s", provider, &said)
	}
}

func TestStopSendsTheLastSpansUnlessTheyAreNotSampled(t *testing.T) {
	for variables, want := range map[string][]string{
		"":                          {"application/x-protobuf"},
		"OTLP_PROTOCOL=http/json":   {"application/json"},
		"TRACES_SAMPLER=always_off": nil,
	} {
		var batches []string
		collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { batches = append(batches, r.Header.Get("Content-Type")) }))
		setVariables(t, "BSP_SCHEDULE_DELAY=3600000 OTLP_ENDPOINT="+collector.URL+" "+variables)
		provider, stop := Start(os.Getenv, "test", slog.New(slog.DiscardHandler))
		_, span := tracing.New(provider).Start(t.Context(), "last")
		tracing.End(span, errors.New("not UTF-8: \xff"))
		stop()
		collector.Close()
		testkit.Same(t, "the batches with "+variables, batches, want)
	}
}

func TestACollectorThatHangsHoldsUpNeitherSpansNorTheEnd(t *testing.T) {
	release := make(chan struct{})
	collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer collector.Close()
	defer close(release)
	setVariables(t, "BSP_MAX_QUEUE_SIZE=8 BSP_EXPORT_TIMEOUT=3600000 OTLP_TIMEOUT=3600000 OTLP_ENDPOINT="+collector.URL)
	provider, stop := Start(os.Getenv, "test", slog.New(slog.DiscardHandler))
	for range 100 {
		_, span := tracing.New(provider).Start(t.Context(), "more than the queue holds")
		span.End()
	}
	stop() // If either waited for the collector, the test would not end.
}

func TestACollectorThatComesAndGoesGetsOneWarning(t *testing.T) {
	var said strings.Builder
	exporter, away := &watchedExporter{log: slog.New(slog.NewTextHandler(&said, nil))}, errors.New("refused")
	for _, err := range []error{nil, away, away, nil, nil, away, nil} {
		exporter.note(err)
	}
	testkit.Same(t, "warnings and notices", []int{strings.Count(said.String(), "level=WARN"), strings.Count(said.String(), "level=INFO")}, []int{1, 1})
}
