//go:build linux

package pgupgrade

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/testenv"
)

// fixture is a volume with a data directory of 15, and the programs of 15 and 18.
type fixture struct {
	*testing.T

	oldBin, newBin, oldData, newData string
}

const awkward = `-a b="c'\`

// newFixture makes the test an ordinary user, as PostgreSQL demands. That holds for the whole process.
func newFixture(t *testing.T, initdb ...string) fixture {
	f := fixture{T: t}
	var err error
	f.oldBin, err = testenv.PostgresBinDir(t.Context(), 15)
	testenv.Require(t, err)
	f.newBin, err = testenv.PostgresBinDir(t.Context(), 18)
	testenv.Require(t, err)
	t.Chdir("/")
	if os.Geteuid() == 0 {
		const nobody = 65534
		require.NoError(t, syscall.Setresuid(nobody, nobody, 0))
		t.Cleanup(func() { require.NoError(t, syscall.Setresuid(0, 0, 0)) })
	}
	volume := f.shortDir()
	f.oldData, f.newData = filepath.Join(volume, "15"), filepath.Join(volume, "18")
	t.Setenv("TMPDIR", volume) // Killed runs leave files there.
	t.Cleanup(func() { require.NoError(t, endLeftovers(f.oldData, f.newData+".partial")) })
	_, err = postgres.Output(t.Context(), filepath.Join(f.oldBin, "initdb"), append([]string{
		"--pgdata=" + f.oldData, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync", "--wal-segsize=1",
	}, initdb...)...)
	require.NoError(t, err)
	return f
}

// shortDir suits a socket, for which a test's name can be too long.
func (f fixture) shortDir() string {
	dir, err := os.MkdirTemp("", "u")
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, os.RemoveAll(dir)) })
	return dir
}

func (f fixture) upgrade() error {
	return Upgrade(f.Context(), f.oldData, f.newData, f.oldBin, f.newBin, nil)
}

func (f fixture) appendTo(path, text string) {
	old, err := os.ReadFile(path)
	require.NoError(f, ignoreAbsent(err))
	require.NoError(f, os.WriteFile(path, append(old, text...), 0o600))
}

func (f fixture) control(bin, data string) map[string]string {
	fields, err := postgres.ReadControl(f.Context(), filepath.Join(bin, "pg_controldata"), data)
	require.NoError(f, err)
	return fields
}

func (f fixture) refused(err error, causes ...string) {
	f.Helper()
	require.ErrorIs(f, err, ErrRefused)
	f.Log(err)
	for _, cause := range causes {
		require.ErrorContains(f, err, cause)
	}
	require.NotContains(f, err.Error(), "\n")
	require.LessOrEqual(f, len(err.Error()), maxErrorBytes)
}

// server reads its directory's configuration, as under Patroni.
type server struct {
	fixture

	sockets string
	process *exec.Cmd
}

func (f fixture) startOld(settings ...string) *server {
	return f.start(f.oldBin, f.oldData, settings...)
}

func (f fixture) startNew(settings ...string) *server {
	return f.start(f.newBin, f.newData, settings...)
}

func (f fixture) start(bin, data string, settings ...string) *server {
	f.Helper()
	s := &server{fixture: f, sockets: f.shortDir()}
	hba := filepath.Join(s.sockets, "hba")
	f.appendTo(hba, "local all all trust\n")
	s.process = postgres.Command(context.Background(), filepath.Join(bin, "postgres"), append([]string{
		"-D", data, "--listen_addresses=", "--unix_socket_directories=" + s.sockets, "--hba_file=" + hba, "--fsync=off",
		"--shared_buffers=8MB", "--autovacuum=off",
	}, settings...)...)
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	log, err := os.Create(filepath.Join(s.sockets, "log"))
	require.NoError(f, err)
	defer log.Close()
	s.process.Stderr = log
	require.NoError(f, s.process.Start())
	f.Cleanup(func() {
		s.crash()
		if text, _ := os.ReadFile(log.Name()); f.Failed() {
			f.Logf("%s", text)
		}
	})
	require.Eventually(f, func() bool {
		return session(f.Context(), s.address("template1", "postgres"), func(*pgx.Conn) error { return nil }) == nil
	}, 30*time.Second, 20*time.Millisecond)
	return s
}

func (s *server) shutDown() { s.end(syscall.SIGINT) }

func (s *server) crash() { s.end(syscall.SIGQUIT) }

func (s *server) end(signal syscall.Signal) {
	if s.process.ProcessState == nil {
		_ = s.process.Process.Signal(signal)
		_ = s.process.Wait()
	}
}

func (s *server) address(database, user string) string {
	return postgres.With(fmt.Sprintf("host=%s port=5432 user=%s", s.sockets, user), "dbname", database)
}

// sql returns the first value of the last statement, or "".
func (s *server) sql(database string, statements ...string) (value string) {
	s.Helper()
	require.NoError(s, session(s.Context(), s.address(database, "postgres"), func(conn *pgx.Conn) error {
		for _, statement := range append([]string{"SET search_path = public"}, statements...) {
			results, err := conn.PgConn().Exec(s.Context(), statement).ReadAll()
			if err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
			if rows := results[len(results)-1].Rows; len(rows) > 0 {
				value = string(rows[0][0])
			}
		}
		return nil
	}))
	return value
}

// fill makes a database whose owner's settings would hinder a careless administrator.
func (s *server) fill() *server {
	const database = `"-a b=""c'\"`
	s.sql("postgres", `CREATE ROLE pgsteady LOGIN SUPERUSER; CREATE ROLE "Own er"; CREATE ROLE reader LOGIN PASSWORD 'secret'`,
		`CREATE DATABASE `+database+` OWNER "Own er" STRATEGY file_copy`,
		`ALTER DATABASE `+database+` SET role = 'Own er'; ALTER DATABASE `+database+` SET default_transaction_read_only = on`)
	s.sql(awkward, `CREATE TABLE items (id serial PRIMARY KEY, name text UNIQUE); CREATE UNLOGGED TABLE cache (n int);
		INSERT INTO items (name) SELECT md5(n::text) FROM generate_series(1, 2000) n; SELECT lo_from_bytea(4242, 'large');
		CREATE TABLE private AS SELECT 1 n; ALTER TABLE items OWNER TO "Own er"; GRANT SELECT ON items TO reader`)
	return s
}

func (s *server) contents() string {
	return s.sql(awkward, `SELECT concat_ws(' ', (SELECT count(*) || md5(string_agg(i::text, '' ORDER BY id)) FROM items i),
		(SELECT last_value >= 2000 FROM items_id_seq), lo_get(4242), (SELECT rolpassword FROM pg_authid WHERE rolname = 'reader'),
		(SELECT relowner::regrole FROM pg_class WHERE relname = 'items'), has_table_privilege('reader', 'items', 'SELECT'),
		has_table_privilege('reader', 'items', 'INSERT'))`)
}

func (s *server) check() error {
	return Check(s.Context(), s.address("postgres", "pgsteady"), s.oldBin, s.newBin, s.shortDir(), 18)
}
