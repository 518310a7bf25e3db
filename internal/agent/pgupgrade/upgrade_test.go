//go:build linux

package pgupgrade

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

var lowLimits = []string{"--max_connections=25", "--max_wal_senders=3", "--max_worker_processes=2", "--max_locks_per_transaction=32"}

func TestUpgradeOfACrashedMemberStartsAsAStandby(t *testing.T) {
	f := newFixture(t)
	s := f.startOld("--archive_mode=on").fill()
	s.sql("postgres", "ALTER SYSTEM SET work_mem = '13MB'", "ALTER SYSTEM SET vacuum_defer_cleanup_age = 5",
		"ALTER SYSTEM SET primary_slot_name = 'stale'", "ALTER SYSTEM SET archive_command = 'true'",
		"ALTER SYSTEM SET shared_preload_libraries = 'pg_stat_statements'", "SELECT pg_switch_wal()")
	before, systemID := s.contents(), s.sql("postgres", "SELECT system_identifier FROM pg_control_system()")
	s.crash()
	f.appendTo(filepath.Join(f.oldData, "postgresql.conf"),
		"ssl = on\nshared_buffers = 4TB\nunix_socket_directories = '/absent'\nhba_file = '/absent'\nsynchronous_standby_names = 'away'\n")
	f.appendTo(filepath.Join(f.oldData, "standby.signal"), "")
	f.appendTo(filepath.Join(f.oldData, "postmaster.pid"), "1\n")
	require.NoError(t, os.Chmod(f.oldData, 0o770))
	waiting, _ := filepath.Glob(filepath.Join(f.oldData, "pg_wal", "archive_status", "*.ready"))
	require.NotEmpty(t, waiting)

	pgtest.DieOfHugePages(t)
	require.NoError(t, Upgrade(t.Context(), f.oldData, f.newData, f.oldBin, f.newBin, func(partial, oldSystemID string) error {
		require.NoDirExists(t, f.newData)
		return os.WriteFile(filepath.Join(partial, "from-"+oldSystemID), nil, 0o600)
	}))
	require.FileExists(t, filepath.Join(f.newData, "from-"+systemID))
	require.NoFileExists(t, filepath.Join(f.oldData, "global", "pg_control"))
	for _, file := range waiting {
		require.FileExists(t, file)
	}
	require.NoError(t, f.upgrade(), "a second call finds it done")

	f.appendTo(filepath.Join(f.newData, "standby.signal"), "")
	s = f.startNew(lowLimits...)
	require.Equal(t, "t", s.sql("postgres", "SELECT pg_promote()"))
	require.Equal(t, before, s.contents())
	require.Equal(t, "13MB,,pg_stat_statements,off,1MB", s.sql("postgres", `SELECT string_agg(current_setting(name), ',')
		FROM unnest('{work_mem,primary_slot_name,shared_preload_libraries,data_checksums,wal_segment_size}'::text[]) name`))

	require.NoError(t, Analyze(t.Context(), s.address("postgres", "pgsteady")))
	require.Equal(t, "1", s.sql(awkward, "SELECT count(*) FROM pg_stats WHERE tablename = 'private'"))

	s.shutDown()
	require.NoError(t, os.RemoveAll(f.newData))
	err := f.upgrade()
	require.ErrorContains(t, err, "may have changed its files")
	require.NotErrorIs(t, err, ErrRefused)
}

func TestRefusedUpgradeLeavesTheOldVersionServing(t *testing.T) {
	f := newFixture(t, "--data-checksums")
	s := f.startOld(lowLimits...).fill()
	s.sql(awkward, unfitView)
	before := s.contents()
	err := f.upgrade()
	require.ErrorContains(t, err, "a server is running")
	require.NotErrorIs(t, err, ErrRefused)
	s.shutDown()
	f.appendTo(filepath.Join(f.oldData, "standby.signal"), "")
	f.startOld(lowLimits...).shutDown()
	require.Equal(t, "shut down in recovery", f.control(f.oldBin, f.oldData)["Database cluster state"])

	f.refused(f.upgrade(), "VIEW checkpoints", "checkpoints_timed")
	require.NoDirExists(t, f.newData)
	require.NoDirExists(t, f.newData+".partial")
	f.appendTo(filepath.Join(f.oldData, "standby.signal"), "")
	require.Equal(t, before, f.startOld(lowLimits...).contents())
}

func TestFailureAfterLinkingIsUndone(t *testing.T) {
	testenv.LongOnly(t)
	f := newFixture(t)
	s := f.startOld().fill()
	before := s.contents()
	s.shutDown()
	full := errors.New("the disk is full")
	err := Upgrade(t.Context(), f.oldData, f.newData, f.oldBin, f.newBin, func(string, string) error { return full })
	require.ErrorIs(t, err, full)
	require.NotErrorIs(t, err, ErrRefused)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = Upgrade(ctx, f.oldData, f.newData, f.oldBin, f.newBin, func(string, string) error { cancel(); return nil })
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, ErrRefused)
	s = f.startOld()
	require.Equal(t, before, s.contents())
	s.shutDown()

	err = Upgrade(t.Context(), f.oldData, f.newData, f.oldBin, f.newBin, func(string, string) error {
		require.NoError(t, os.Chmod(filepath.Join(f.oldData, "global"), 0o500))
		return refuse("no")
	})
	require.NoError(t, os.Chmod(filepath.Join(f.oldData, "global"), 0o700))
	require.ErrorContains(t, err, "cannot undo")
	require.NotErrorIs(t, err, ErrRefused)
}

func TestClusterMadeByAnotherSuperuserIsUpgraded(t *testing.T) {
	testenv.LongOnly(t)
	f := newFixture(t, "--username=founder", "--encoding=LATIN1", "--data-checksums")
	require.NoError(t, programs{bin: f.oldBin}.alone(t.Context(), f.oldData, "CREATE ROLE postgres SUPERUSER LOGIN"))
	s := f.startOld().fill()
	before := s.contents()
	require.NoError(t, s.check())
	s.shutDown()
	require.NoError(t, f.upgrade())
	s = f.startNew()
	require.Equal(t, before, s.contents())
	require.Equal(t, "LATIN1", s.sql("postgres", "SHOW server_encoding"))
}

func TestAnalyzeEndsWithFullStatisticsDespiteABrokenDatabase(t *testing.T) {
	s := newFixture(t).startOld().fill()
	s.sql("postgres", `CREATE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n; END';
		CREATE TABLE t AS SELECT 1 n; CREATE INDEX ON t (f(n));
		CREATE OR REPLACE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n / 0; END'`)
	require.ErrorContains(t, Analyze(t.Context(), s.address("postgres", "pgsteady")), `database "postgres"`)
	require.Equal(t, "101", s.sql(awkward, "SELECT array_length(histogram_bounds, 1) FROM pg_stats WHERE tablename = 'items' AND attname = 'id'"))
}
