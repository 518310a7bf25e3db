package pgdrop_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/pgdrop"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const withLogin = " LOGIN PASSWORD '" + pgtest.Password + "'"

func connector(t *testing.T, e *pgtest.Env) pgdrop.Connector {
	config, err := pgx.ParseConfig(e.URI(e.Admin, pgtest.Password, "postgres"))
	require.NoError(t, err)
	return pgdrop.Connect(config)
}

func dropDatabase(t *testing.T, e *pgtest.Env, name string) error {
	return pgdrop.Database(t.Context(), connector(t, e), e.Name(name))
}

func requireBlocker(t *testing.T, e *pgtest.Env, err error, kind pgdrop.Kind, name string) {
	t.Helper()
	var blocked *pgdrop.BlockedError
	require.ErrorAs(t, err, &blocked)
	require.Equal(t, kind, blocked.Blockers[0].Kind, err)
	require.Contains(t, blocked.Blockers[0].Name, e.Name(name))
	require.NotContains(t, err.Error(), "%!")
}

func makeDatabase(e *pgtest.Env) {
	e.AsAdmin("CREATE ROLE @app" + withLogin)
	e.Exec("postgres", "CREATE DATABASE @db OWNER @app")
}

func TestDatabaseGoesDespiteClientsAndTheirLocks(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		makeDatabase(e)
		e.AsAdmin("CREATE ROLE @guest" + withLogin)
		guest := e.Login("@guest", "@db")
		owner := e.Login("@app", "@db").Exec("ALTER DATABASE @db IS_TEMPLATE true", "CREATE TABLE t ()",
			"BEGIN", "LOCK t", "ALTER DATABASE @db CONNECTION LIMIT 5")

		require.NoError(t, dropDatabase(t, e, "@db"))

		assert.Equal(t, []string{"role @app", "role @guest"}, e.Existing())
		assert.Error(t, guest.Try("SELECT"))
		assert.Error(t, owner.Try("SELECT"))
		assert.Empty(t, e.Joined())
		assert.NoError(t, dropDatabase(t, e, "@db"), "when it is already gone")
	})
}

func TestHalfDroppedDatabaseIsFinished(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		makeDatabase(e)
		e.Exec("postgres", "UPDATE pg_database SET datconnlimit = -2 WHERE datname = '@db'")

		require.NoError(t, dropDatabase(t, e, "@db"))
		assert.Equal(t, []string{"role @app"}, e.Existing())
	})
}

func TestBlockersOfADatabaseAreNamedAndTheDropResumes(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		makeDatabase(e)
		client := e.Login("@app", "@db")
		consumer := consumeSlot(t, e)
		requireBlocker(t, e, dropDatabase(t, e, "@db"), pgdrop.ReplicationSlot, "@slot")
		require.NoError(t, consumer.Close(t.Context()))
		e.Await("SELECT FROM pg_replication_slots WHERE slot_name = '@slot' AND NOT active")

		client.Exec("BEGIN", "CREATE TABLE t ()", "PREPARE TRANSACTION '@pending'")
		e.Exec("postgres", "ALTER DATABASE @db ALLOW_CONNECTIONS false") // as a stopped drop leaves it
		requireBlocker(t, e, dropDatabase(t, e, "@db"), pgdrop.PreparedTransaction, "@pending")
		e.Exec("@db", "ROLLBACK PREPARED '@pending'")

		e.Exec("@db", "CREATE SUBSCRIPTION @feed CONNECTION '' PUBLICATION p WITH (connect = false, slot_name = NONE)")
		requireBlocker(t, e, dropDatabase(t, e, "@db"), pgdrop.Subscription, "@feed")
		e.Exec("@db", "DROP SUBSCRIPTION @feed")

		client.Exec("SELECT") // A drop that cannot go on ends no session.
		require.NoError(t, dropDatabase(t, e, "@db"))
		assert.Equal(t, []string{"role @app"}, e.Existing())
	})
}

func consumeSlot(t *testing.T, e *pgtest.Env) *pgconn.PgConn {
	e.Exec("@db", "SELECT pg_create_logical_replication_slot('@slot', 'pgoutput')")
	conn, err := pgconn.Connect(t.Context(), e.Server.URL(e.Name("@db"))+"&replication=database")
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	conn.Frontend().Send(&pgproto3.Query{
		String: e.Name("START_REPLICATION SLOT @slot LOGICAL 0/0 (proto_version '1', publication_names 'p')"),
	})
	require.NoError(t, conn.Frontend().Flush())
	e.Await("SELECT FROM pg_replication_slots WHERE slot_name = '@slot' AND active")
	return conn
}

func TestLockFromAnotherDatabaseIsNamedAndTheDatabaseStaysOpen(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		makeDatabase(e)
		holder := e.Login("postgres", "postgres").Exec("BEGIN", "COMMENT ON DATABASE @db IS 'held'")

		requireBlocker(t, e, dropDatabase(t, e, "@db"), pgdrop.Lock, fmt.Sprint(holder.Conn.PgConn().PID()))
		e.Login("@app", "@db")

		holder.Exec("ROLLBACK")
		require.NoError(t, dropDatabase(t, e, "@db"))
	})
}

func TestWhatOnlyASuperuserCouldDoIsNamed(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		makeDatabase(e)
		session := e.Login("postgres", "@db")
		requireBlocker(t, e, dropDatabase(t, e, "@db"), pgdrop.Session, fmt.Sprint(session.Conn.PgConn().PID()))
		session.Close()

		e.Exec("postgres", "ALTER DATABASE @db OWNER TO postgres")
		requireBlocker(t, e, dropDatabase(t, e, "@db"), pgdrop.MissingRight, "")
		assert.Empty(t, e.Joined())
	})
}

func TestSystemObjectsAndNeighboursOfLongNamesAreSafe(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		for _, name := range []string{"postgres", "template0", "template1"} {
			requireBlocker(t, e, dropDatabase(t, e, name), pgdrop.Protected, name)
		}
		for _, name := range []string{"postgres", "pg_monitor", e.Admin} {
			requireBlocker(t, e, dropRole(t, e, name, nil), pgdrop.Protected, name)
		}

		longest := e.Name("@" + strings.Repeat("x", 63))[:63]
		e.AsAdmin("CREATE DATABASE "+longest, "CREATE ROLE "+longest)
		require.NoError(t, dropDatabase(t, e, longest+"y"))
		require.NoError(t, dropRole(t, e, longest+"y", nil))
		assert.Len(t, e.Existing(), 2)
	})
}
