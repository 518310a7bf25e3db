//go:build linux

package member

import (
	"io"
	"net"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// behindProxy gives a server a port that, like a load balancer's, takes connections also when the server is gone.
func (s *server) behindProxy() *protocol.StandbySource {
	listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
	require.NoError(s, err)
	s.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		if backend, err := new(net.Dialer).DialContext(s.Context(), "unix", filepath.Join(s.sockets, ".s.PGSQL.5432")); err == nil {
			go func() {
				_, _ = io.Copy(backend, client)
				_ = backend.Close()
			}()
			_, _ = io.Copy(client, backend)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return &protocol.StandbySource{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Username: "pgsteady_replication", Password: "a:/@b", SSLMode: "prefer"}
}

func TestAStandbyTellsALiveSourceThatIsAheadFromOneThatIsGone(t *testing.T) {
	someVersion(t, func(f fixture) {
		source := f.start(f.newDatabase())
		standby, login := f.startReplicaOf(source), source.behindProxy()
		connection, err := postgres.Connect(f.Context(), standby.address("postgres", "postgres"))
		require.NoError(f, err)
		defer connection.Close(f.Context())
		s := survey{connection: connection}
		look := func(toBePromoted bool) protocol.StandbyStatus {
			s.streamed = time.Now().Add(-time.Hour)
			status, err := s.lagBehind(f.Context(), login, toBePromoted)
			require.NoError(f, err)
			return *status
		}
		source.commit()
		f.eventually(func() bool {
			return look(true) == protocol.StandbyStatus{Streaming: true, Source: protocol.SourceReached}
		})
		require.Equal(f, protocol.SourceUnasked, look(false).Source)

		// By all that the WAL receiver knows, a stream that has stalled has no lag.
		sender, err := strconv.Atoi(source.sql("SELECT pid FROM pg_stat_replication WHERE state = 'streaming'"))
		require.NoError(f, err)
		require.NoError(f, syscall.Kill(sender, syscall.SIGSTOP))
		source.commit()
		stalled := look(true)
		require.NoError(f, syscall.Kill(sender, syscall.SIGCONT))
		require.Equal(f, protocol.StandbyStatus{Streaming: true, Source: protocol.SourceAhead}, stalled)
		f.eventually(func() bool { return look(true).Source == protocol.SourceReached })

		source.sql("ALTER ROLE pgsteady_replication NOLOGIN")
		source.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_replication")
		f.eventually(func() bool { return !look(false).Streaming })
		refused := look(true)
		require.Equal(f, protocol.SourceAhead, refused.Source)
		require.False(f, refused.Lost, "no WAL has come for an hour, but the source is there")

		source.crash()
		gone := look(true)
		require.Equal(f, protocol.SourceSilent, gone.Source)
		require.True(f, gone.Lost)
	})
}
