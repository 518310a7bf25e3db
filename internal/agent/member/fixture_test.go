//go:build linux

package member

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/testenv"
)

// fixture gives a test what a member has: one version's programs on its PATH, and an ordinary user.
type fixture struct {
	*testing.T

	major int
}

// eachVersion is serial, because the user and the PATH belong to the whole process.
func eachVersion(t *testing.T, test func(fixture)) {
	for _, major := range []int{15, 18} {
		t.Run(strconv.Itoa(major), func(t *testing.T) { test(newFixture(t, major)) })
	}
}

// someVersion is for behaviour that does not rest on what PostgreSQL's programs print.
func someVersion(t *testing.T, test func(fixture)) {
	if testenv.Long() {
		eachVersion(t, test)
		return
	}
	t.Run("15", func(t *testing.T) { test(newFixture(t, 15)) })
}

func newFixture(t *testing.T, major int) fixture {
	programs, err := testenv.PostgresBinDir(t.Context(), major)
	testenv.Require(t, err)
	t.Setenv("PATH", programs+":/usr/bin:/bin")
	t.Chdir("/")
	if os.Geteuid() == 0 {
		// PostgreSQL refuses to run as root. The saved id is the way back.
		const nobody = 65534
		require.NoError(t, syscall.Setresuid(nobody, nobody, 0))
		t.Cleanup(func() { require.NoError(t, syscall.Setresuid(0, 0, 0)) })
	}
	return fixture{t, major}
}

func (f fixture) run(name string, test func(fixture)) {
	f.Run(name, func(t *testing.T) { test(fixture{t, f.major}) })
}

func (f fixture) eventually(condition func() bool) {
	f.Helper()
	require.NoError(f, wait.PollUntilContextTimeout(f.Context(), 20*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return condition(), nil }))
}

func (f fixture) emptyVolume() DataDir {
	return DataDir(filepath.Join(f.TempDir(), strconv.Itoa(f.major)))
}

func (f fixture) newDatabase() DataDir {
	data := f.emptyVolume()
	require.NoError(f, data.initialize(f.Context(), "UTF8", "C"))
	return data
}

func (f fixture) write(path string, content []byte) {
	require.NoError(f, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(f, os.WriteFile(path, content, 0o600))
}

// server listens only on a socket in a private directory. The database template1 asks for a password.
type server struct {
	fixture

	data    DataDir
	sockets string
	process *exec.Cmd
}

func (f fixture) start(data DataDir, settings ...string) *server {
	sockets, err := os.MkdirTemp("", "member") // A test's name can be too long for a socket's path.
	require.NoError(f, err)
	f.write(data.path("pg_hba.conf"), []byte("local template1 all scram-sha-256\nlocal all,replication all trust\n"))
	s := &server{fixture: f, data: data, sockets: sockets}
	s.process = exec.CommandContext(context.Background(), "postgres", append([]string{
		"-D", string(data), "--listen_addresses=", "--unix_socket_directories=" + sockets, "--fsync=off", "--shared_buffers=8MB",
		"--autovacuum=off",
	}, settings...)...)
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	log, err := os.Create(s.logPath())
	require.NoError(f, err)
	defer log.Close()
	s.process.Stderr = log
	require.NoError(f, s.process.Start())
	f.Cleanup(func() {
		s.crash()
		if f.Failed() {
			f.Log(s.log())
		}
		require.NoError(f, os.RemoveAll(sockets))
	})
	f.eventually(func() bool { return s.logIn("postgres", "postgres", "") == nil })
	return s
}

func (f fixture) startReplicaOf(primary *server) *server {
	data := f.emptyVolume()
	require.NoError(f, data.Clone(f.Context(), primary.address("pgsteady_replication", "postgres")))
	f.write(data.path("standby.signal"), nil)
	return f.start(data, "--primary_conninfo="+primary.address("pgsteady_replication", "postgres"))
}

func (s *server) logPath() string { return filepath.Join(s.sockets, "log") }

func (s *server) log() string {
	text, err := os.ReadFile(s.logPath())
	require.NoError(s, err)
	return string(text)
}

func (s *server) address(user, database string) string {
	return fmt.Sprintf("host=%s port=5432 user=%s dbname=%s", s.sockets, user, database)
}

func (s *server) shutDown() { s.end(syscall.SIGINT) }

// crash writes no checkpoint, and leaves pg_control as it is.
func (s *server) crash() { s.end(syscall.SIGQUIT) }

func (s *server) end(signal syscall.Signal) {
	if s.process.ProcessState == nil {
		require.NoError(s, s.process.Process.Signal(signal))
		_ = s.process.Wait()
	}
}

func (s *server) logIn(user, database, password string) error {
	config, err := pgx.ParseConfig(s.address(user, database))
	if err != nil {
		return err
	}
	config.Password = password
	connection, err := pgx.ConnectConfig(s.Context(), config)
	if err != nil {
		return err
	}
	return connection.Close(s.Context())
}

// sql returns the first value of the last statement, or "".
func (s *server) sql(statements string) string {
	connection, err := pgx.Connect(s.Context(), s.address("postgres", "postgres"))
	require.NoError(s, err)
	defer connection.Close(s.Context())
	results, err := connection.PgConn().Exec(s.Context(), statements).ReadAll()
	require.NoError(s, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func (s *server) position(expression string) uint64 {
	position, err := strconv.ParseUint(s.sql("SELECT "+expression+" - '0/0'"), 10, 64)
	require.NoError(s, err)
	return position
}

// commit returns a position that the start of its commit record lies beyond.
func (s *server) commit() uint64 {
	before := s.position("pg_current_wal_insert_lsn()")
	s.sql("CREATE TABLE IF NOT EXISTS rows (n int); INSERT INTO rows SELECT generate_series(1, 500)")
	return before
}

func (s *server) catchUpWith(primary *server) {
	goal := primary.position("pg_current_wal_flush_lsn()")
	s.eventually(func() bool { return s.position("pg_last_wal_replay_lsn()") >= goal })
}

// initialize makes a database that has no source.
func (d DataDir) initialize(ctx context.Context, encoding, locale string) error {
	return d.build(func(dir string) error {
		return creation{&agent{data: d}, &protocol.Origin{}, DataDir(dir), map[string]string{"encoding": encoding, "locale": locale}, ""}.run(ctx)
	})
}
