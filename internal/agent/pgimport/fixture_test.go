//go:build linux

package pgimport

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/testenv"
)

const password = `it's a \secret=`

// fixture is a source on loopback, and what a member has: one version's programs on its PATH, and an ordinary user.
type fixture struct {
	*testing.T

	source server
	admin  protocol.ImportSource
	fresh  string
}

// newFixture changes the user and the PATH of the whole process.
func newFixture(t *testing.T, from, to int) fixture {
	bin, err := testenv.PostgresBinDir(t.Context(), to)
	testenv.Require(t, err)
	source, err := testenv.StartPostgres(t.Context(), from)
	testenv.Require(t, err)
	t.Cleanup(source.Stop)
	t.Setenv("PATH", bin+":/usr/bin:/bin")
	t.Chdir("/")
	if os.Geteuid() == 0 {
		const nobody = 65534
		require.NoError(t, syscall.Setresuid(nobody, nobody, 0))
		t.Cleanup(func() { require.NoError(t, syscall.Setresuid(0, 0, 0)) })
	}
	f := fixture{
		T: t, fresh: filepath.Join(t.TempDir(), "fresh"),
		source: server{t, fmt.Sprintf("host=%s port=%d user=postgres password=%s sslmode=disable", source.Host, source.Port, source.Password)},
		admin:  protocol.ImportSource{Host: source.Host, Port: source.Port, Username: "ad min", Password: password},
	}
	f.source.sql("postgres", `CREATE ROLE "ad min" LOGIN CREATEDB CREATEROLE PASSWORD 'it''s a \secret='`)
	_, err = postgres.Output(t.Context(), "initdb", "--pgdata="+f.fresh, "--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync", "--wal-segsize=1")
	require.NoError(t, err)
	return f
}

// run imports into a copy of the fresh directory.
func (f fixture) run(source protocol.ImportSource, databases ...string) (string, error) {
	data := filepath.Join(f.TempDir(), "data")
	_, err := postgres.Output(f.Context(), "cp", "-a", f.fresh, data)
	require.NoError(f, err)
	source.Databases = databases
	return data, Import(f.Context(), source, data)
}

func (f fixture) fails(source protocol.ImportSource, database string, causes ...string) {
	f.Helper()
	data, err := f.run(source, database)
	for _, cause := range causes {
		require.ErrorContains(f, err, cause)
	}
	f.Log(err)
	require.NotContains(f, err.Error(), "\n")
	require.NotContains(f, err.Error(), source.Password)
	require.NoFileExists(f, filepath.Join(data, "postmaster.pid"))
}

// startAsPatroniDoes starts a standby with the lowest limits, and promotes it.
func (f fixture) startAsPatroniDoes(data string) server {
	require.NoError(f, os.WriteFile(filepath.Join(data, "standby.signal"), nil, 0o600))
	started, err := postgres.Start(context.Background(), "postgres", data, "fsync=off", "autovacuum=off",
		"max_connections=25", "max_wal_senders=3", "max_worker_processes=2", "max_locks_per_transaction=32")
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, started.Stop()) })
	s := server{f.T, started.Address()}
	require.Equal(f, []string{"t"}, s.sql("postgres", "SELECT pg_promote()"))
	return s
}

type server struct {
	*testing.T

	address string
}

// sql returns the rows of the last statement.
func (s server) sql(database string, statements ...string) (rows []string) {
	s.Helper()
	conn, err := postgres.Connect(s.Context(), postgres.With(s.address, "dbname", database)+" role=none")
	require.NoError(s, err)
	defer conn.Close(s.Context())
	for _, statement := range append([]string{"SET search_path = public; SET timezone = UTC"}, statements...) {
		results, err := conn.PgConn().Exec(s.Context(), statement).ReadAll()
		require.NoError(s, err, statement)
		rows = nil
		for _, row := range results[len(results)-1].Rows {
			var values []string
			for _, value := range row {
				values = append(values, string(value))
			}
			rows = append(rows, strings.Join(values, "|"))
		}
	}
	return rows
}
