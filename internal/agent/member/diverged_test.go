//go:build linux

package member

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWALThatARewindWouldDiscardIsSavedIfATransactionEndedInIt(t *testing.T) {
	eachVersion(t, func(f fixture) {
		old := f.start(f.newDatabase(), "--wal_keep_size=1GB")
		successor := f.startReplicaOf(old)
		old.commit()
		successor.catchUpWith(old)
		successor.sql("SELECT pg_promote()")
		successor.sql("CHECKPOINT")
		rewind := []string{"-D", string(old.data), "--source-server", successor.address("postgres", "postgres")}

		old.shutDown()
		require.NoError(f, old.data.SaveDiverged(f.Context(), rewind))
		require.Empty(f, old.data.diverged(), "a checkpoint is not worth keeping")

		old = f.start(old.data, "--wal_keep_size=1GB")
		lost := old.sql("INSERT INTO rows VALUES (0) RETURNING xmin")
		old.shutDown()
		for range 2 {
			require.NoError(f, old.data.SaveDiverged(f.Context(), rewind))
		}
		said, err := exec.CommandContext(f.Context(), "pg_rewind", append(rewind, "--no-sync")...).CombinedOutput()
		require.NoError(f, err, "%s", said)

		saved, err := filepath.Glob(filepath.Join(old.data.diverged(), "*", "0*"))
		require.NoError(f, err)
		require.NotEmpty(f, saved)
		// It ends with an error, where the WAL does.
		records, _ := exec.CommandContext(f.Context(), "pg_waldump", "--xid="+lost, saved[0]).CombinedOutput()
		require.Contains(f, string(records), "COMMIT")
	})
}
