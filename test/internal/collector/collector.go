// Package collector takes spans by OTLP, over HTTP and gRPC on loopback, for tests to look at.
package collector

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	service "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"example.com/fission-bundle/internal/testkit"
)

// Span is one that has arrived. Its ids are in hexadecimal, as in traceparent.
type Span struct {
	Name, Service     string
	Trace, ID, Parent string
	// Kind is server, client, consumer, producer or internal.
	Kind   string
	Failed bool
	// Attributes are its own, and Resource those of its process.
	Attributes, Resource map[string]string
	// Authorization is the header that it came with.
	Authorization string
}

// Collector keeps all that it is sent.
type Collector struct {
	service.UnimplementedTraceServiceServer
	// URL takes HTTP, and Address, which has no scheme, gRPC.
	URL, Address string

	mu    sync.Mutex
	spans []Span
}

// Start serves until the test ends.
func Start(t testing.TB) *Collector {
	t.Helper()
	c := &Collector{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", c.serveHTTP)
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	server := grpc.NewServer()
	service.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }() // Whoever waits for spans reports their absence.
	t.Cleanup(server.Stop)
	c.URL, c.Address = web.URL, listener.Addr().String()
	return c
}

// Environ has a process send its spans here at once, by "http/protobuf" or "grpc". For gRPC they are the
// variables that Fission's chart sets.
func (c *Collector) Environ(protocol string) []string {
	if protocol == "grpc" {
		return []string{"OTEL_BSP_SCHEDULE_DELAY=20", "OTEL_EXPORTER_OTLP_ENDPOINT=" + c.Address, "OTEL_EXPORTER_OTLP_INSECURE=true"}
	}
	return []string{"OTEL_BSP_SCHEDULE_DELAY=20", "OTEL_EXPORTER_OTLP_ENDPOINT=" + c.URL}
}

// Spans returns those that have arrived so far.
func (c *Collector) Spans() []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// Ancestry returns the span with an id, its parent and so on, as far as they have arrived.
func (c *Collector) Ancestry(id string) (line []Span) {
	for all := c.Spans(); ; {
		i := slices.IndexFunc(all, func(span Span) bool { return span.ID == id })
		if i < 0 {
			return line
		}
		line, id = append(line, all[i]), all[i].Parent
	}
}

func (c *Collector) serveHTTP(w http.ResponseWriter, r *http.Request) {
	var request service.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = proto.Unmarshal(body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c.keep(&request, r.Header.Get("Authorization"))
}

// Export is the gRPC service.
func (c *Collector) Export(ctx context.Context, request *service.ExportTraceServiceRequest) (*service.ExportTraceServiceResponse, error) {
	c.keep(request, strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","))
	return &service.ExportTraceServiceResponse{}, nil
}

func (c *Collector) keep(request *service.ExportTraceServiceRequest, authorization string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range request.GetResourceSpans() {
		resource := texts(process.GetResource().GetAttributes())
		for _, scope := range process.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.spans = append(c.spans, Span{
					Name: span.GetName(), Service: resource["service.name"],
					Trace: hex.EncodeToString(span.GetTraceId()), ID: hex.EncodeToString(span.GetSpanId()), Parent: hex.EncodeToString(span.GetParentSpanId()),
					Kind:       strings.ToLower(strings.TrimPrefix(span.GetKind().String(), "SPAN_KIND_")),
					Failed:     span.GetStatus().GetCode() == traces.Status_STATUS_CODE_ERROR,
					Attributes: texts(span.GetAttributes()), Resource: resource, Authorization: authorization,
				})
			}
		}
	}
}

func texts(attributes []*common.KeyValue) map[string]string {
	all := map[string]string{}
	for _, attribute := range attributes {
		switch value := attribute.GetValue().GetValue().(type) {
		case *common.AnyValue_IntValue:
			all[attribute.GetKey()] = fmt.Sprint(value.IntValue)
		case *common.AnyValue_BoolValue:
			all[attribute.GetKey()] = fmt.Sprint(value.BoolValue)
		default:
			all[attribute.GetKey()] = attribute.GetValue().GetStringValue()
		}
	}
	return all
}
