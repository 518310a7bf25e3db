package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// BenchmarkCommits reports the rate and the latency of commits by default, over those with synchronous: 0,
// from five alternating runs on two members. Run it with -benchtime 1x.
func BenchmarkCommits(b *testing.B) {
	const rounds, span = 5, 3 * time.Second
	durable, asynchronous := newSite(b), newSite(b)
	durable.start("instances: 2")
	asynchronous.start("instances: 2", "replication: {synchronous: 0}")
	b.ReportMetric(0, "ns/op")
	for _, clients := range []int{1, 16} {
		var with, without []time.Duration
		for range rounds {
			with = append(with, durable.commitFor(span, clients)...)
			without = append(without, asynchronous.commitFor(span, clients)...)
		}
		for name, latencies := range map[string][]time.Duration{"default": with, "synchronous: 0": without} {
			slices.Sort(latencies)
			b.Logf("%d clients, %s: %.0f commits/s, median %v, 99th percentile %v",
				clients, name, float64(len(latencies))/(rounds*span).Seconds(), median(latencies), latencies[len(latencies)*99/100])
		}
		b.ReportMetric(float64(len(with))/float64(len(without)), fmt.Sprintf("rate-ratio-%d", clients))
		b.ReportMetric(float64(median(with))/float64(median(without)), fmt.Sprintf("latency-ratio-%d", clients))
	}
}

// commitFor inserts one row after another from each client, and returns how long each took.
func (s site) commitFor(span time.Duration, clients int) []time.Duration {
	ctx, config := context.Background(), connectionTo(s.T, s.secretValue("shop-superuser", "uri"))
	require.NoError(s.T, (&writer{site: s, config: config}).once("CREATE TABLE IF NOT EXISTS rows (id int)"))
	connections := make([]*pgx.Conn, clients)
	for at := range connections {
		var err error
		connections[at], err = pgx.ConnectConfig(ctx, config)
		require.NoError(s.T, err)
	}
	var running sync.WaitGroup
	latencies, end := make([][]time.Duration, clients), time.Now().Add(span)
	for at, connection := range connections {
		running.Go(func() {
			defer connection.Close(ctx)
			for began := time.Now(); began.Before(end); began = time.Now() {
				if _, err := connection.Exec(ctx, "INSERT INTO rows VALUES (1)"); !assert.NoError(s.T, err) {
					return
				}
				latencies[at] = append(latencies[at], time.Since(began))
			}
		})
	}
	running.Wait()
	return slices.Concat(latencies...)
}
