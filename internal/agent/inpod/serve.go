package inpod

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Probe answers the kubelet.
type Probe func(context.Context) error

func (check Probe) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	if err := check(request.Context()); err != nil {
		http.Error(response, err.Error(), http.StatusServiceUnavailable)
	}
}

// Status is what a pod says of itself on port 8009.
type Status struct {
	Live, Ready Probe
	// Monitored is true while Metrics are to be served.
	Monitored func() bool
	Metrics   prometheus.Gatherer
}

// Serve returns once it listens, and serves until the process ends.
func (s Status) Serve(ctx context.Context) error {
	metrics := promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 4})
	mux := http.NewServeMux()
	mux.Handle("GET /livez", s.Live)
	mux.Handle("GET /readyz", s.Ready)
	mux.HandleFunc("GET /metrics", func(response http.ResponseWriter, request *http.Request) {
		if !s.Monitored() {
			http.Error(response, "spec.monitoring.enabled is not set", http.StatusNotFound)
			return
		}
		metrics.ServeHTTP(response, request)
	})
	return Serve(ctx, ":8009", nil, mux)
}

// Serve returns once it listens on an address, with TLS if there is a configuration for that.
func Serve(ctx context.Context, address string, config *tls.Config, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { slog.Error("stopped serving", "address", address, "error", server.Serve(listener)) }()
	return nil
}

// Gauge sends one value of a collector. labels are names and values in turn.
func Gauge(to chan<- prometheus.Metric, name, help string, value float64, labels ...string) {
	send(to, prometheus.GaugeValue, name, help, value, labels)
}

// Counter is Gauge for a value that only grows.
func Counter(to chan<- prometheus.Metric, name, help string, value float64, labels ...string) {
	send(to, prometheus.CounterValue, name, help, value, labels)
}

func send(to chan<- prometheus.Metric, kind prometheus.ValueType, name, help string, value float64, labels []string) {
	constant := prometheus.Labels{}
	for pair := range slices.Chunk(labels, 2) {
		constant[pair[0]] = strings.ToValidUTF8(pair[1], "?")
	}
	to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, constant), kind, value)
}

// Gathered runs a collector at each scrape, and at no other time.
func Gathered(collect func(chan<- prometheus.Metric)) prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(unchecked(collect))
	return registry
}

type unchecked func(chan<- prometheus.Metric)

func (unchecked) Describe(chan<- *prometheus.Desc)      {}
func (u unchecked) Collect(to chan<- prometheus.Metric) { u(to) }
