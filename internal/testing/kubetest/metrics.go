package kubetest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/otlptest"
)

// FreeAddress returns an address on loopback at which nothing listens.
func (s *Space) FreeAddress() string {
	s.T.Helper()
	listener, err := new(net.ListenConfig).Listen(s.T.Context(), "tcp", "127.0.0.1:0")
	require.NoError(s.T, err)
	require.NoError(s.T, listener.Close())
	return listener.Addr().String()
}

// Scrape returns /metrics, which needs Options.MetricsAddress.
func (o *Operator) Scrape() string {
	o.space.T.Helper()
	var page []byte
	o.space.Await("/metrics", func() error {
		request, err := http.NewRequestWithContext(o.space.T.Context(), http.MethodGet, "http://"+o.Options.MetricsAddress+"/metrics", nil)
		require.NoError(o.space.T, err)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err = io.ReadAll(response.Body)
		require.Equal(o.space.T, http.StatusOK, response.StatusCode, string(page))
		return err
	})
	return string(page)
}

// Metric returns the values of a metric's series that have all these labels, each given as name=value.
func (o *Operator) Metric(name string, labels ...string) []float64 {
	o.space.T.Helper()
	var values []float64
	for line := range strings.Lines(o.Scrape()) {
		series, value, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(line, `"`, "")), " ")
		parts := strings.FieldsFunc(series, func(r rune) bool { return strings.ContainsRune("{,}", r) })
		if parts[0] == name && !slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(parts, label) }) {
			number, err := strconv.ParseFloat(value, 64)
			require.NoError(o.space.T, err)
			values = append(values, number)
		}
	}
	return values
}

// AwaitMetric waits until exactly one series has these labels, with this value.
func (o *Operator) AwaitMetric(wanted float64, name string, labels ...string) {
	o.space.T.Helper()
	o.space.Await(fmt.Sprint(name, labels, " to be ", wanted), func() error {
		if got := o.Metric(name, labels...); !slices.Equal(got, []float64{wanted}) {
			return fmt.Errorf("it is %v", got)
		}
		return nil
	})
}

// AwaitTrace waits for a trace with these spans, as in Receiver.Trace, and returns its id.
func (s *Space) AwaitTrace(receiver *otlptest.Receiver, patterns ...string) (id string) {
	s.T.Helper()
	s.Await("a trace", func() (err error) {
		id, err = receiver.Trace(patterns...)
		return err
	})
	return id
}
