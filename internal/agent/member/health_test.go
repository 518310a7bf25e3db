package member

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
)

// fakePatroni takes the calls that are meant for Patroni.
type fakePatroni struct {
	*httptest.Server

	status atomic.Value
	asked  atomic.Int32
	hung   atomic.Bool
}

func startFakePatroni(t *testing.T) *fakePatroni {
	s := &fakePatroni{}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/patroni" {
			s.asked.Add(1)
			_, _ = io.WriteString(response, s.status.Load().(string))
		} else if s.hung.Load() {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	original := loopback.Transport.(*http.Transport)
	redirected := original.Clone()
	redirected.DisableKeepAlives = true
	redirected.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
	}
	loopback.Transport = redirected
	t.Cleanup(func() {
		loopback.Transport = original
		s.Close()
	})
	return s
}

// newHealth has a replica that catches up at once, and a primary that Patroni must vouch for.
func newHealth() *health {
	return &health{servesAsPrimary: func() bool { return false }, hasCaughtUp: func(context.Context) error { return nil }}
}

func TestAReplicaThatStreamsIsNotReadyUntilItHasCaughtUp(t *testing.T) {
	startFakePatroni(t).status.Store(`{"state": "running", "role": "replica", "replication_state": "streaming"}`)
	h, lag := newHealth(), errBehind
	h.hasCaughtUp = func(context.Context) error { return lag }
	h.started.Store(true)
	require.ErrorIs(t, h.ready(t.Context()), errBehind)
	lag = nil
	require.NoError(t, h.ready(t.Context()))
	lag = errBehind
	require.NoError(t, h.ready(t.Context()), "a later burst of writes does not take it out")
}

func TestAPrimaryStaysReadyWhileItsQueriesTimeOut(t *testing.T) {
	patroni := startFakePatroni(t)
	patroni.status.Store(`{"state": "unknown", "role": "primary"}`)
	h := newHealth()
	h.started.Store(true)
	h.loginsWork.Store(true)
	require.Error(t, h.ready(t.Context()), "it does not hold the lock")
	h.servesAsPrimary = func() bool { return true }
	require.NoError(t, h.ready(t.Context()))
	require.EqualValues(t, 1, patroni.asked.Load())
}

func TestAReplicaIsReadyOnceItHasStreamed(t *testing.T) {
	patroni := startFakePatroni(t)
	h := newHealth()
	h.started.Store(true)
	for _, step := range []struct {
		event, status string
		ready         bool
	}{
		{"it clones", `{"state": "creating replica"}`, false},
		{"it runs", `{"state": "running", "role": "replica"}`, false},
		{"it streams", `{"state": "running", "role": "replica", "replication_state": "streaming"}`, true},
		{"the primary is away", `{"state": "running", "role": "replica"}`, true},
		{"it restarts", `{"state": "restarting", "role": "replica"}`, false},
		{"it runs again", `{"state": "running", "role": "replica"}`, false},
	} {
		patroni.status.Store(step.status)
		require.Equal(t, step.ready, h.ready(t.Context()) == nil, step.event)
	}
}

func TestAPrimaryIsReadyOnceItsLoginsWork(t *testing.T) {
	startFakePatroni(t).status.Store(`{"state": "running", "role": "primary"}`)
	h := newHealth()
	require.ErrorContains(t, h.ready(t.Context()), "waiting for a primary")
	h.started.Store(true)
	require.ErrorContains(t, h.ready(t.Context()), "logins")
	h.loginsWork.Store(true)
	require.NoError(t, h.ready(t.Context()))
}

func TestAProbeIsHeldOnlyUntilTheMemberHasBeenReady(t *testing.T) {
	patroni := startFakePatroni(t)
	patroni.status.Store(`{"state": "starting", "role": "replica"}`)
	h := newHealth()
	data := DataDir(t.TempDir())
	require.ErrorContains(t, h.readyWithin(glance, data)(t.Context()), "waiting for a primary")
	h.started.Store(true)
	require.ErrorContains(t, h.readyWithin(glance, data)(t.Context()), "has yet to start")
	require.Zero(t, patroni.asked.Load())

	require.NoError(t, data.mark("postmaster.pid", "50\n/data\n1\n5432\n/run\n*\n1 2\nready   \n"))
	probe, answer := h.readyWithin(time.Hour, data), make(chan error)
	go func() { answer <- probe(t.Context()) }()
	require.Eventually(t, func() bool { return patroni.asked.Load() > 1 }, time.Minute, time.Millisecond)
	patroni.status.Store(`{"state": "running", "role": "replica", "replication_state": "streaming"}`)
	require.NoError(t, <-answer)

	patroni.status.Store(`{"state": "stopped", "role": "replica"}`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.EqualError(t, probe(ctx), "PostgreSQL is stopped")
}

func TestOnlyAHungPatroniFailsTheLivenessProbe(t *testing.T) {
	patroni := startFakePatroni(t)
	h := newHealth()
	answer := func() int {
		response := httptest.NewRecorder()
		inpod.Probe(h.live).ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/livez", http.NoBody))
		return response.Code
	}
	require.Equal(t, http.StatusOK, answer())
	patroni.hung.Store(true)
	require.Equal(t, http.StatusServiceUnavailable, answer())
	patroni.Close()
	require.Equal(t, http.StatusOK, answer(), "a member at the gate must not be restarted")
}
