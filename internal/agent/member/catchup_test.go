//go:build linux

package member

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReplicaHasCaughtUpWhenItHasReplayedWhatThePrimaryHad(t *testing.T) {
	someVersion(t, func(f fixture) {
		primary := f.start(f.newDatabase())
		replica := f.startReplicaOf(primary)
		c := &catchUp{replica: replica.address("postgres", "postgres")}
		replica.sql("SELECT pg_wal_replay_pause()")
		f.eventually(func() bool {
			return replica.sql("SELECT pg_get_wal_replay_pause_state() || status FROM pg_stat_wal_receiver") == "pausedstreaming"
		})
		primary.commit()
		require.ErrorIs(f, c.check(f.Context()), errBehind)

		replica.sql("SELECT pg_wal_replay_resume()")
		replica.catchUpWith(primary)
		require.NoError(f, c.check(f.Context()))
	})
}

func TestRecoveryIsSeenToAdvanceWithoutProcessTitles(t *testing.T) {
	someVersion(t, func(f fixture) {
		primary := f.start(f.newDatabase())
		replica := f.startReplicaOf(primary)
		replica.sql("ALTER SYSTEM SET update_process_title = off")
		replica.sql("SELECT pg_reload_conf()")
		var watch recoveryWatch
		advances := func() bool { return watch.advances(f.Context(), replica.data, replica.address("postgres", "postgres")) }
		f.eventually(func() bool { return !advances() })
		primary.commit()
		replica.catchUpWith(primary)
		require.True(f, advances())
	})
}
