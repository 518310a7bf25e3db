//go:build linux

package pgbackrest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/testenv"
)

const major = 15

var (
	store *testenv.ObjectStore
	// unavailable is why the tests that need servers cannot run.
	unavailable error
)

func TestMain(m *testing.M) {
	unavailable = prepare(context.Background())
	m.Run()
}

// prepare puts the programs on the PATH, as a member has them.
func prepare(ctx context.Context) error {
	programs, err := testenv.PostgresBinDir(ctx, major)
	if err == nil {
		err = testenv.InstallPgBackRest(ctx)
	}
	if err == nil {
		store, err = testenv.StartObjectStore(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chdir("/"), os.Setenv("PATH", programs+":"+os.Getenv("PATH")))
}

var (
	isRoot       = os.Geteuid() == 0
	userMutex    sync.Mutex
	unprivileged int
)

// leaveRoot lasts while any test needs it: PostgreSQL refuses to run as root, and the user belongs to the whole process.
func leaveRoot(t *testing.T) {
	count := func(change int) {
		userMutex.Lock()
		defer userMutex.Unlock()
		const nobody = 65534
		unprivileged += change
		uid := nobody * min(unprivileged, 1)
		require.NoError(t, syscall.Setresuid(uid, uid, 0))
	}
	if isRoot {
		count(1)
		t.Cleanup(func() { count(-1) })
	}
}

// fixture is a repository of its own in the store that all tests share.
type fixture struct {
	*testing.T

	repository Repository
}

func newFixture(t *testing.T) fixture {
	testenv.Require(t, unavailable)
	t.Parallel()
	leaveRoot(t)
	return fixture{t, Repository{
		Bucket: store.Bucket, Path: "/" + rand.Text(), Endpoint: store.Endpoint, Region: store.Region, Addressing: AddressingPath,
		Identity: IdentityKeys, AccessKey: store.AccessKey, SecretKey: store.SecretKey, CA: store.CA,
	}}
}

func newLongFixture(t *testing.T) fixture {
	testenv.LongOnly(t)
	return newFixture(t)
}

// client may be told to differ from the fixture in its repository or its options.
func (f fixture) client(changes ...func(*Repository, *Options)) *Client {
	repository := f.repository
	options := Options{Dir: filepath.Join(f.TempDir(), "it's 100%p"), Settle: time.Millisecond}
	for _, change := range changes {
		change(&repository, &options)
	}
	client, err := New(repository, options)
	require.NoError(f, err)
	return client
}

func impatient(_ *Repository, o *Options) { o.Timeout = time.Second }
func expired(_ *Repository, o *Options)   { o.LeaseTerm = time.Nanosecond }

func (f fixture) eventually(what string, condition func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); <-time.After(20 * time.Millisecond) {
		require.True(f, time.Now().Before(deadline), "waiting until "+what)
	}
}

func (f fixture) fingerprint() string {
	fingerprint, err := store.Fingerprint(f.Context(), f.repository.Path)
	require.NoError(f, err)
	return fingerprint
}

// lose deletes the objects whose names start like this.
func (f fixture) lose(name string) {
	f.Helper()
	keys, err := store.Objects(f.Context(), f.repository.Path)
	require.NoError(f, err)
	before := f.fingerprint()
	for _, key := range keys {
		if strings.HasPrefix(filepath.Base(key), name) {
			require.NoError(f, store.Delete(f.Context(), key))
		}
	}
	require.NotEqual(f, before, f.fingerprint(), "nothing is called "+name)
}

func (f fixture) execute(program string, args ...string) string {
	f.Helper()
	output, err := postgres.Output(f.Context(), program, args...)
	require.NoError(f, err)
	return output
}

// newData has small segments, which are quicker to archive.
func (f fixture) newData(options ...string) string {
	data := filepath.Join(f.TempDir(), "data")
	f.execute("initdb", append([]string{"--pgdata=" + data, "--username=postgres", "--no-sync", "--wal-segsize=1"}, options...)...)
	return data
}

func (f fixture) restore(target Target) (string, error) {
	dir := filepath.Join(f.TempDir(), "restored")
	_, err := f.client().Restore(f.Context(), dir, target, "postgres", major)
	return dir, err
}

func (f fixture) mustRestore(target Target) string {
	f.Helper()
	dir, err := f.restore(target)
	require.NoError(f, err)
	return dir
}

// rowsAt restores a target, and returns its notes.
func (f fixture) rowsAt(target Target) string {
	f.Helper()
	s := f.start(f.mustRestore(target))
	defer s.crash()
	return s.rows()
}

func (f fixture) requireRefusal(target Target, cause error, text string) {
	f.Helper()
	dir, err := f.restore(target)
	require.ErrorIs(f, err, cause)
	require.ErrorContains(f, err, text)
	require.NotContains(f, err.Error(), "\n")
	require.NoDirExists(f, dir)
}

// link is a way to the store that one test can cut without disturbing the others.
type link struct {
	isCut atomic.Bool
}

// throughLink must precede the fixture's first client.
func (f *fixture) throughLink() *link {
	listener, err := new(net.ListenConfig).Listen(f.Context(), "tcp", "127.0.0.1:0")
	require.NoError(f, err)
	f.Cleanup(func() { listener.Close() })
	l := new(link)
	f.repository.Endpoint = listener.Addr().String()
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go l.relay(near)
		}
	}()
	return l
}

func (l *link) cut(isCut bool) { l.isCut.Store(isCut) }

func (l *link) relay(near net.Conn) {
	defer near.Close()
	if l.isCut.Load() {
		return
	}
	far, err := new(net.Dialer).DialContext(context.Background(), "tcp", store.Endpoint)
	if err != nil {
		return
	}
	defer far.Close()
	go func() { _, _ = io.Copy(near, far) }()
	_, _ = io.Copy(far, near)
}

// server is a member: PostgreSQL, and a client for it.
type server struct {
	fixture
	*postgres.Server

	data, archiveConfig string
	backups             *Client
	kill                context.CancelFunc
}

// start leaves archiving disabled.
func (f fixture) start(data string, settings ...string) *server {
	f.Helper()
	ctx, kill := context.WithCancel(f.Context())
	s := &server{fixture: f, data: data, archiveConfig: filepath.Join(f.TempDir(), "archive.conf"), kill: kill}
	var err error
	s.Server, err = postgres.Start(ctx, "postgres", data, append([]string{
		"archive_mode=on", "archive_command=pgbackrest --config=" + s.archiveConfig + " --stanza=pgsteady archive-push %p", "fsync=off", "shared_buffers=8MB", "autovacuum=off", "wal_keep_size=64MB",
	}, settings...)...)
	require.NoError(f, err)
	f.Cleanup(s.crash)
	s.backups = f.client(s.locate)
	return s
}

func (s *server) locate(_ *Repository, o *Options) {
	o.Data, o.Socket, o.ArchiveConfig = s.data, s.Socket, s.archiveConfig
}

// newPrimary archives, and has the table of notes.
func (f fixture) newPrimary(settings ...string) *server {
	s := f.start(f.newData(), settings...)
	// They are two thirds of the files that each backup and restore would copy.
	f.execute("psql", s.Address(), "--command=UPDATE pg_database SET datistemplate = false",
		"--command=DROP DATABASE template0", "--command=DROP DATABASE template1")
	s.hold("first")
	s.sql("CREATE TABLE public.notes (n serial, note text)")
	return s
}

// startRestored does as Patroni does, which starts every member as a standby.
func (f fixture) startRestored(target Target, identity string) *server {
	f.Helper()
	data := filepath.Join(f.TempDir(), "restored")
	restored, err := f.client().Restore(f.Context(), data, target, "postgres", major)
	require.NoError(f, err)
	require.NoError(f, f.client(expired).TakeOver(f.Context(), identity, restored.Timeline))
	require.NoError(f, os.WriteFile(filepath.Join(data, "standby.signal"), nil, 0o600))
	s := f.start(data)
	s.promote()
	s.hold(identity)
	return s
}

func (s *server) startReplica() *server {
	data := filepath.Join(s.TempDir(), "replica")
	require.NoError(s, os.WriteFile(filepath.Join(s.Socket, "pg_hba.conf"), []byte("local all,replication all trust\n"), 0o600))
	s.sql("SELECT pg_reload_conf()")
	s.eventually("the replica is cloned", func() bool {
		_, err := postgres.Output(s.Context(), "pg_basebackup", "--pgdata="+data, "--dbname="+s.Address(), "--checkpoint=fast", "--no-sync")
		return err == nil
	})
	require.NoError(s, os.WriteFile(filepath.Join(data, "standby.signal"), nil, 0o600))
	return s.start(data, "primary_conninfo="+s.Address())
}

func (s *server) failOverTo(replica *server) {
	goal := s.sql("SELECT pg_current_wal_flush_lsn()")
	s.eventually("the replica has caught up", func() bool { return replica.sql("SELECT pg_last_wal_replay_lsn() >= '"+goal+"'") == "t" })
	s.crash()
	replica.promote()
}

func (s *server) promote() { require.Equal(s, "t", s.sql("SELECT pg_promote()")) }

func (s *server) crash() {
	if log := s.Log(); s.Failed() && log != "" {
		s.T.Log(log)
	}
	s.kill()
	<-s.Ended()
	_ = s.Stop()
}

func (s *server) hold(identity string) {
	s.Helper()
	require.NoError(s, s.backups.Acquire(s.Context(), identity, ""))
	require.NoError(s, s.backups.EnableArchiving())
}

// sql returns the first value of the last statement, or "".
func (s *server) sql(statements string) string {
	s.Helper()
	connection, err := postgres.Connect(s.Context(), s.Address())
	require.NoError(s, err)
	defer connection.Close(s.Context())
	results, err := connection.PgConn().Exec(s.Context(), "SET synchronous_commit = on;"+statements).ReadAll()
	require.NoError(s, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

// note commits a row, and returns a time just after that.
func (s *server) note(text string) time.Time {
	s.sql(fmt.Sprintf("INSERT INTO public.notes (note) VALUES ('%s')", text))
	return time.Now()
}

func (s *server) rows() string {
	return s.sql("SELECT string_agg(note, ' ' ORDER BY n) FROM public.notes")
}

// finishSegment returns its name.
func (s *server) finishSegment() string { return s.sql("SELECT pg_walfile_name(pg_switch_wal())") }

// archive finishes a segment, and returns its name once the archiver has nothing left to do.
func (s *server) archive() string {
	s.Helper()
	name := s.finishSegment()
	s.eventually("all is archived", func() bool {
		s.sql("SELECT pg_reload_conf()") // An archiver that has failed otherwise waits for a minute.
		waiting, err := Unarchived(s.data)
		require.NoError(s, err)
		return len(waiting) == 0
	})
	return name
}

// backUp returns once the present is a time that can be restored.
func (s *server) backUp(kind Type, name string) Backup {
	s.Helper()
	backup, err := s.backups.Backup(s.Context(), kind, map[string]string{NameAnnotation: name}, nil)
	require.NoError(s, err)
	s.eventually("the backup's last second is over", func() bool { return endedBy(backup, time.Now()) })
	return backup
}

func (s *server) mend() Survey {
	s.Helper()
	survey, err := s.backups.Mend(s.Context())
	require.NoError(s, err)
	return survey
}
