// Package otlptest receives OTLP on loopback, as a collector does.
package otlptest

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	metrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traces "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
)

// Receiver keeps all that it is sent, until its test ends.
type Receiver struct {
	// HTTP and GRPC are its endpoints.
	HTTP, GRPC string

	mutex    sync.Mutex
	requests []Request
	hangs    bool
	// ended also frees a request that comes while the server closes, which would wait for it.
	ended <-chan struct{}
}

// Request is one export.
type Request struct {
	// Signal is "traces" or "metrics", and Protocol "grpc" or "http/protobuf".
	Signal, Protocol string
	Authorization    string
	Message          proto.Message
}

// Start starts a Receiver, and points the process's OTLP export at it, with little delay. So the test cannot be parallel.
func Start(t *testing.T) *Receiver {
	t.Helper()
	r := &Receiver{ended: t.Context().Done()}
	web := httptest.NewServer(http.HandlerFunc(r.serveHTTP))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	rpc := grpc.NewServer()
	traces.RegisterTraceServiceServer(rpc, traceService{receiver: r})
	metrics.RegisterMetricsServiceServer(rpc, metricService{receiver: r})
	go func() { _ = rpc.Serve(listener) }()
	t.Cleanup(func() {
		rpc.Stop()
		web.CloseClientConnections()
		web.Close()
	})
	r.HTTP, r.GRPC = web.URL, "http://"+listener.Addr().String()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", r.HTTP)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "200")
	return r
}

// Hang makes it take requests and never answer.
func (r *Receiver) Hang() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.hangs = true
}

// Requests returns what has come so far.
func (r *Receiver) Requests() []Request {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.requests)
}

// Text returns every field of every request of a signal.
func (r *Receiver) Text(signal string) string {
	var text strings.Builder
	for _, request := range r.Requests() {
		if request.Signal == signal {
			text.WriteString(prototext.Format(request.Message))
		}
	}
	return text.String()
}

func (r *Receiver) take(ctx context.Context, request Request) {
	r.mutex.Lock()
	r.requests = append(r.requests, request)
	hangs := r.hangs
	r.mutex.Unlock()
	if hangs {
		select {
		case <-ctx.Done():
		case <-r.ended:
		}
	}
}

func (r *Receiver) serveHTTP(response http.ResponseWriter, request *http.Request) {
	signal := strings.TrimPrefix(request.URL.Path, "/v1/")
	message, known := map[string]proto.Message{"traces": &traces.ExportTraceServiceRequest{}, "metrics": &metrics.ExportMetricsServiceRequest{}}[signal]
	body, err := io.ReadAll(request.Body)
	if !known || err != nil || proto.Unmarshal(body, message) != nil {
		response.WriteHeader(http.StatusBadRequest)
		return
	}
	r.take(request.Context(), Request{signal, "http/protobuf", request.Header.Get("Authorization"), message})
}

func (r *Receiver) takeCall(ctx context.Context, signal string, message proto.Message) {
	r.take(ctx, Request{signal, "grpc", strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","), message})
}

type traceService struct {
	traces.UnimplementedTraceServiceServer

	receiver *Receiver
}

func (s traceService) Export(ctx context.Context, message *traces.ExportTraceServiceRequest) (*traces.ExportTraceServiceResponse, error) {
	s.receiver.takeCall(ctx, "traces", message)
	return &traces.ExportTraceServiceResponse{}, nil
}

type metricService struct {
	metrics.UnimplementedMetricsServiceServer

	receiver *Receiver
}

func (s metricService) Export(ctx context.Context, message *metrics.ExportMetricsServiceRequest) (*metrics.ExportMetricsServiceResponse, error) {
	s.receiver.takeCall(ctx, "metrics", message)
	return &metrics.ExportMetricsServiceResponse{}, nil
}
