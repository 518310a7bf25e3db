package adminpool_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/adminpool"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func open(t *testing.T, config adminpool.Config) *adminpool.Pool {
	pool, err := adminpool.New(config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func ask(ctx context.Context, pool *adminpool.Pool, database, query string) (answer string, err error) {
	err = pool.With(ctx, database, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, query).Scan(&answer) })
	return answer, err
}

// The environment is read once in a process, so this test comes first.
func TestEnvironmentHasNoSay(t *testing.T) {
	e := pgtest.New(t, 15, false)
	for _, name := range strings.Fields(`PGSERVICE PGSERVICEFILE PGPORT PGDATABASE PGUSER PGPASSWORD PGOPTIONS PGTZ PGAPPNAME
		PGSSLMODE PGSSLROOTCERT PGSSLCERT PGSSLKEY PGSSLCERTMODE PGSSLNEGOTIATION PGCONNECT_TIMEOUT PGTARGETSESSIONATTRS
		PGREQUIREAUTH PGCHANNELBINDING PGMINPROTOCOLVERSION PGMAXPROTOCOLVERSION`) {
		t.Setenv(name, "nonsense")
	}
	answer, err := ask(t.Context(), open(t, e.Config()), "", "SELECT current_database() || ' ' || current_setting('application_name')")
	require.NoError(t, err)
	assert.Equal(t, "postgres pgsteady", answer)

	t.Setenv("PGPASSWORD", pgtest.Password)
	config := e.Config()
	config.Password = ""
	_, err = ask(t.Context(), open(t, config), "", "SELECT ''")
	assert.Equal(t, pgsession.InvalidPassword, pgsession.State(err))
}

func TestConnectionsAreLazyAndBoundedAcrossDatabases(t *testing.T) {
	e := pgtest.New(t, 15, false)
	e.AsAdmin("CREATE DATABASE @a", "CREATE DATABASE @b", "CREATE DATABASE @c")
	wire, config := new(pgtest.Wire), e.Config()
	config.Dial, config.MaxConnections, config.LockTimeout = wire.Dial, 2, time.Minute
	pool := open(t, config)
	assert.Zero(t, wire.MostOpen())

	var group sync.WaitGroup
	for i := range 24 {
		group.Go(func() {
			database := e.Name([]string{"postgres", "@a", "@b", "@c"}[i%4])
			answer, err := ask(t.Context(), pool, database, "SELECT current_database()")
			assert.NoError(t, err)
			assert.Equal(t, database, answer)
		})
	}
	group.Wait()

	assert.LessOrEqual(t, wire.MostOpen(), 2)
	e.AsAdmin("DROP DATABASE @a", "DROP DATABASE @b", "DROP DATABASE @c") // Idle connections let go by themselves.
}

func TestOneBusyDatabaseTakesOneConnection(t *testing.T) {
	e := pgtest.New(t, 15, false)
	e.AsAdmin("CREATE DATABASE @busy")
	config := e.Config()
	config.MaxConnections = 2
	pool := open(t, config)

	require.NoError(t, pool.With(t.Context(), e.Name("@busy"), func(*pgx.Conn) error {
		_, err := ask(t.Context(), pool, e.Name("@busy"), "SELECT ''")
		assert.ErrorIs(t, err, adminpool.ErrBusy)
		_, err = ask(t.Context(), pool, "", "SELECT ''")
		return err
	}))
}

func TestConnectionIsReusedUntilItDies(t *testing.T) {
	e := pgtest.New(t, 15, false)
	pool := open(t, e.Config())
	process := func() string {
		pid, err := ask(t.Context(), pool, "", "SELECT pg_backend_pid()::text")
		require.NoError(t, err)
		return pid
	}
	first := process()
	assert.Equal(t, first, process())
	e.Exec("postgres", "SELECT pg_terminate_backend("+first+", 30000)")
	assert.NotEqual(t, first, process())
}

// lossyConn loses what it is given once lost is set, as a broken network does.
type lossyConn struct {
	net.Conn
	lost *atomic.Bool
}

func (c lossyConn) Write(message []byte) (int, error) {
	if c.lost.Load() {
		return len(message), nil
	}
	return c.Conn.Write(message)
}

func TestStatementEndsEvenIfTheServerFallsSilent(t *testing.T) {
	config, lost := pgtest.New(t, 15, false).Config(), new(atomic.Bool)
	config.StatementTimeout = 200 * time.Millisecond
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return lossyConn{conn, lost}, err
	}
	pool := open(t, config)

	_, err := ask(t.Context(), pool, "", "SELECT pg_sleep(60)::text")
	assert.Equal(t, pgsession.QueryCanceled, pgsession.State(err))

	err = pool.With(t.Context(), "", func(conn *pgx.Conn) error {
		lost.Store(true)
		_, err := conn.Exec(t.Context(), "SELECT")
		return err
	})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAdministratorsPasswordMayNeedNormalizing(t *testing.T) {
	e := pgtest.New(t, 15, false)
	config := e.Config()
	config.Password = "\ufb01ve"
	e.AsAdmin("ALTER ROLE SESSION_USER PASSWORD '" + config.Password + "'")
	_, err := ask(t.Context(), open(t, config), "", "SELECT ''")
	assert.NoError(t, err)
}

func TestConfigPrintsNoCredentials(t *testing.T) {
	config := adminpool.Config{Host: "db", User: "admin", Password: "secret", ClientKey: "secret"}
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v", config, &config, config), "secret")
}

func TestSilentServerKeepsOnlyOneCallerWaiting(t *testing.T) {
	config := pgtest.New(t, 15, false).Config()
	var dials atomic.Int32
	probing, back := make(chan struct{}), make(chan struct{})
	config.ConnectTimeout = time.Minute
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		var dialer net.Dialer
		switch dials.Add(1) {
		case 1:
			dialer.Deadline = time.Now().Add(-time.Second)
		case 2:
			close(probing)
			<-back
		}
		return dialer.DialContext(ctx, network, address)
	}
	pool := open(t, config)
	call := func() error {
		_, err := ask(t.Context(), pool, "", "SELECT ''")
		return err
	}
	require.Error(t, call())

	probe := make(chan error)
	go func() { probe <- call() }()
	<-probing
	assert.ErrorIs(t, call(), context.DeadlineExceeded)
	assert.EqualValues(t, 2, dials.Load())

	close(back)
	require.NoError(t, <-probe)
	assert.NoError(t, pool.With(t.Context(), "", func(*pgx.Conn) error { return call() }), "a second connection")
}
