//go:build linux

package pgbackrest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRetentionKeepsTheNewestFullBackups(t *testing.T) {
	f := newLongFixture(t)
	primary := f.newPrimary()
	first := primary.backUp(Incremental, "nightly")
	require.Equal(t, Full, first.Type)
	primary.backUp(Incremental, "nightly")
	second := primary.backUp(Full, "nightly")
	primary.note("a")
	changes := primary.backUp(Differential, "nightly")
	primary.note("b")
	third := primary.backUp(Full, "other")

	require.Equal(t, Survey{Backups: []Backup{second, changes, third}, RecoverableFrom: second.earliestTarget()}, primary.mend())
	require.Equal(t, Differential, changes.Type)
	require.Less(t, changes.StoredSize, second.StoredSize)
	require.Less(t, second.StoredSize, second.Size)
	require.Equal(t, "a", f.rowsAt(Target{Backup: "nightly"}))
	f.requireRefusal(Target{Backup: first.Label}, ErrUnknownBackup, first.Label)
}

func TestACancelledBackupLeavesNothingInTheWay(t *testing.T) {
	f := newLongFixture(t)
	primary := f.newPrimary()
	require.NoError(t, DisableArchiving(primary.archiveConfig))
	ctx, cancel := context.WithCancel(t.Context())
	outcome := make(chan error, 1)
	go func() {
		_, err := primary.backups.Backup(ctx, Full, 1, nil)
		outcome <- err
	}()
	f.eventually("the backup waits for its WAL", func() bool { return primary.sql("SELECT failed_count > 0 FROM pg_stat_archiver") == "t" })
	cancel()
	require.ErrorIs(t, <-outcome, context.Canceled)

	primary.hold("first")
	primary.archive()
	require.Equal(t, []Backup{primary.backUp(Full, "again")}, primary.mend().Backups)
}

func TestBackupRefusesBadArguments(t *testing.T) {
	for want, call := range map[string]struct {
		kind        Type
		keep        int
		annotations map[string]string
	}{
		"must be full, diff or incr": {"weekly", 1, nil},
		"at least one":               {Full, 0, nil},
		`"a=b"`:                      {Full, 1, map[string]string{"a=b": "c"}},
		"a value":                    {Full, 1, map[string]string{"a": ""}},
		"one line":                   {Full, 1, map[string]string{"a": "b\nc"}},
	} {
		_, err := new(Client).Backup(t.Context(), call.kind, call.keep, call.annotations)
		require.ErrorContains(t, err, want)
	}
}
