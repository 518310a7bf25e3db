package member

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

// newSource has a server of its own, started with these options, and a replication connection to that.
func newSource(t *testing.T, options ...string) (*pgtest.Env, *pgconn.PgConn) {
	t.Helper()
	server, err := testenv.StartPostgres(t.Context(), 15, options...)
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	source, err := connectToSource(t.Context(), &protocol.StandbySource{Host: server.Host, Port: server.Port, Username: "postgres", Password: server.Password, SSLMode: "disable"})
	require.NoError(t, err)
	return pgtest.On(t, server, 15, true), source
}

func TestACopyKeepsTheTextSettingsOfItsSource(t *testing.T) {
	t.Parallel()
	_, source := newSource(t, "--datestyle=german", "--default_text_search_config=pg_catalog.french")
	defer source.Close(t.Context())
	lines, err := textSettings(t.Context(), source)
	require.NoError(t, err)
	copied := DataDir(t.TempDir())
	require.NoError(t, copied.mark("postgresql.conf", lines))
	require.Equal(t, "German, DMY", pgtest.Configured(t, string(copied), "datestyle"))
	require.Equal(t, "pg_catalog.french", pgtest.Configured(t, string(copied), "default_text_search_config"))
}

func TestTheSourceKeepsItsWALUntilTheCopyLetsGo(t *testing.T) {
	t.Parallel()
	e, source := newSource(t)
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
