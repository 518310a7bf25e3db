//go:build linux

package member

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func (f fixture) requireNothingOn(data DataDir) {
	entries, err := os.ReadDir(filepath.Dir(string(data)))
	require.NoError(f, err)
	require.Empty(f, entries)
}

func TestInitializeRecoversFromAnInterruptionAndNeverOverwrites(t *testing.T) {
	someVersion(t, func(f fixture) {
		data := f.emptyVolume()
		f.write(filepath.Join(string(data)+partialSuffix, "PG_VERSION"), []byte("half"))
		require.NoError(f, os.Mkdir(string(data), 0o700))
		require.NoError(f, data.initialize(f.Context(), "LATIN1", "C"))
		require.NoDirExists(f, string(data)+partialSuffix)

		before := f.inspectData(data)
		require.ErrorContains(f, data.initialize(f.Context(), "UTF8", "C"), "is not empty")
		require.ErrorContains(f, data.Clone(f.Context(), "host="+f.TempDir()), "is not empty")
		require.Equal(f, before, f.inspectData(data))

		// As the kubelet leaves it for fsGroup, and as Patroni first starts it, with the lowest limits allowed.
		require.NoError(f, os.Chmod(string(data), 0o770))
		require.NoError(f, data.restoreMode())
		f.write(data.path("standby.signal"), nil)
		require.False(f, data.takesConnections())
		server := f.start(data, "--max_connections=25", "--max_wal_senders=3", "--max_worker_processes=2", "--max_locks_per_transaction=32")
		require.Equal(f, "LATIN1 on", server.sql("SELECT current_setting('server_encoding') || ' ' || current_setting('data_checksums')"))
		require.NoError(f, server.logIn("pgsteady_replication", "postgres", ""))
		f.eventually(data.takesConnections)
	})
}

func TestAFailedBuildSaysWhyAndLeavesNothing(t *testing.T) {
	someVersion(t, func(f fixture) {
		data := f.emptyVolume()
		require.ErrorContains(f, data.initialize(f.Context(), "UTF8", "xx_XX.UTF-8"), `invalid locale name "xx_XX.UTF-8"`)
		f.requireNothingOn(data)
		require.ErrorContains(f, data.Clone(f.Context(), "host="+f.TempDir()), "pg_basebackup")
		f.requireNothingOn(data)
	})
}

func TestAnImageOfAnotherVersionIsRefused(t *testing.T) {
	eachVersion(t, func(f fixture) {
		require.NoError(f, f.emptyVolume().CheckPrograms(f.Context()))
		require.ErrorContains(f, DataDir("/data/16").CheckPrograms(f.Context()), "but the cluster has version 16")
		f.Setenv("PATH", f.TempDir())
		require.ErrorContains(f, f.emptyVolume().CheckPrograms(f.Context()), "on its PATH")
	})
}
