package member

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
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
	t.Cleanup(s.Close)
	return s
}

// newHealth has a replica that catches up at once, and a primary that Patroni must vouch for.
func (s *fakePatroni) newHealth() *health {
	return &health{patroni: patroni.NewClient(s.URL, nil), servesAsPrimary: func() bool { return false }, hasCaughtUp: func(context.Context) error { return nil }}
}

func TestAReplicaThatStreamsIsNotReadyUntilItHasCaughtUp(t *testing.T) {
	fake := startFakePatroni(t)
	fake.status.Store(`{"state": "running", "role": "replica", "replication_state": "streaming"}`)
	h, lag := fake.newHealth(), errBehind
	h.hasCaughtUp = func(context.Context) error { return lag }
	h.started.Store(true)
	require.ErrorIs(t, h.ready(t.Context()), errBehind)
	lag = nil
	require.NoError(t, h.ready(t.Context()))
	lag = errBehind
	require.NoError(t, h.ready(t.Context()), "a later burst of writes does not take it out")
}

func TestAPrimaryStaysReadyWhileItsQueriesTimeOut(t *testing.T) {
	fake := startFakePatroni(t)
	fake.status.Store(`{"state": "unknown", "role": "primary"}`)
	h := fake.newHealth()
	h.started.Store(true)
	h.loginsWork.Store(true)
	require.Error(t, h.ready(t.Context()), "it does not hold the lock")
	h.servesAsPrimary = func() bool { return true }
	require.NoError(t, h.ready(t.Context()))
	require.EqualValues(t, 1, fake.asked.Load())
}

func TestAReplicaIsReadyOnceItHasStreamed(t *testing.T) {
	fake := startFakePatroni(t)
	h := fake.newHealth()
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
		fake.status.Store(step.status)
		require.Equal(t, step.ready, h.ready(t.Context()) == nil, step.event)
	}
}

func TestAPrimaryIsReadyOnceItsLoginsWork(t *testing.T) {
	fake := startFakePatroni(t)
	fake.status.Store(`{"state": "running", "role": "primary"}`)
	h := fake.newHealth()
	require.ErrorContains(t, h.ready(t.Context()), "waiting for a primary")
	h.started.Store(true)
	require.ErrorContains(t, h.ready(t.Context()), "logins")
	h.loginsWork.Store(true)
	require.NoError(t, h.ready(t.Context()))
}

func TestOnlyAHungPatroniFailsTheLivenessProbe(t *testing.T) {
	fake := startFakePatroni(t)
	h := fake.newHealth()
	answer := func() int {
		response := httptest.NewRecorder()
		inpod.Probe(h.live).ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/livez", http.NoBody))
		return response.Code
	}
	require.Equal(t, http.StatusOK, answer())
	fake.hung.Store(true)
	require.Equal(t, http.StatusServiceUnavailable, answer())
	fake.Close()
	require.Equal(t, http.StatusOK, answer(), "a member that waits to start must not be restarted")
}
