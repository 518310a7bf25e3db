package member

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestTheSourceKeepsItsWALUntilTheCopyLetsGo(t *testing.T) {
	t.Parallel()
	server, err := testenv.StartPostgres(t.Context(), 15)
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	e := pgtest.On(t, server, 15, true)
	source, err := connectToSource(t.Context(), &protocol.StandbySource{Host: server.Host, Port: server.Port, Username: "postgres", Password: server.Password, SSLMode: "disable"})
	require.NoError(t, err)
	segment := e.Query("postgres", "SELECT pg_walfile_name(pg_current_wal_lsn())")[0]
	isKept := func() bool {
		e.Exec("postgres", "CREATE TABLE t (); DROP TABLE t", "SELECT pg_switch_wal()", "CHECKPOINT")
		return len(e.Query("postgres", "SELECT name FROM pg_ls_waldir() WHERE name = '"+segment+"'")) == 1
	}
	holdWAL(t.Context(), source)
	require.True(t, isKept())

	closeOnceStreaming(t.Context(), source, true)
	e.Await("SELECT count(*) = 0 FROM pg_replication_slots")
	require.False(t, isKept())
}
