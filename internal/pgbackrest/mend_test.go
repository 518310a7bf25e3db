//go:build linux

package pgbackrest

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFailoverWhileNothingIsArchivedLeavesNoGap(t *testing.T) {
	f := newFixture(t)
	old := f.newPrimary()
	full := old.backUp(Full, "full")
	replica := old.startReplica()
	old.archive()
	require.NoError(t, DisableArchiving(old.archiveConfig))
	before := old.note("a")
	unsent := old.finishSegment()
	old.note("b")
	old.eventually("the missing file fails the archiver", func() bool { return old.sql("SELECT last_failed_wal FROM pg_stat_archiver") == unsent })
	require.Empty(t, old.mend().Gap, "a file that waits for the archiver is no gap")
	old.failOverTo(replica)
	replica.hold("first")
	beforeDrop := replica.note("c")
	replica.sql("DROP TABLE public.notes")
	replica.archive()

	f.requireRefusal(Target{}, ErrGap, unsent)

	require.Equal(t, Survey{Backups: []Backup{full}, RecoverableFrom: full.earliestTarget(), Pushed: 1}, replica.mend())
	require.Equal(t, "a b c", f.rowsAt(Target{Time: beforeDrop}))
	require.Equal(t, "a", f.rowsAt(Target{Time: before}))
}

func TestAGapThatCannotBeFilledMakesABackupDue(t *testing.T) {
	f := newLongFixture(t)
	primary := f.newPrimary()
	primary.backUp(Full, "full")
	beforeGap := primary.note("a")
	primary.note("b")
	primary.archive()
	inGap := primary.note("c")
	lost := primary.archive()
	primary.note("d")
	primary.archive()
	f.lose(lost)
	require.NoError(t, os.Remove(primary.backups.walPath(lost)))

	survey := primary.mend()
	require.Equal(t, Survey{Backups: survey.Backups, Gap: lost}, survey)
	kind, due := Due(Schedule{}, survey, time.Now())
	require.True(t, due)
	healing := primary.backUp(kind, "healing")
	survey = primary.mend()
	require.Equal(t, Survey{Backups: survey.Backups, Gap: lost, RecoverableFrom: healing.earliestTarget()}, survey)
	_, due = Due(Schedule{}, survey, time.Now())
	require.False(t, due)

	f.requireRefusal(Target{Time: inGap}, ErrGap, lost)
	require.Equal(t, "a", f.rowsAt(Target{Time: beforeGap}))
}

func TestArchivingCatchesUpWhenTheStoreReturns(t *testing.T) {
	f := newLongFixture(t)
	link := f.throughLink()
	primary := f.newPrimary()
	full := primary.backUp(Full, "full")
	client := f.client(primary.locate, impatient)
	require.NoError(t, client.EnableArchiving())
	primary.archive()

	link.cut(true)
	primary.note("a")
	held := primary.finishSegment()
	primary.note("b")
	f.eventually("archiving fails", func() bool { return primary.sql("SELECT last_failed_wal FROM pg_stat_archiver") == held })
	require.ErrorIs(t, client.Acquire(t.Context(), "first", ""), ErrUnreachable)
	_, err := client.Backup(t.Context(), Full, nil, nil)
	require.ErrorIs(t, err, ErrUnreachable)
	_, err = client.Mend(t.Context())
	require.ErrorIs(t, err, ErrUnreachable)

	link.cut(false)
	primary.archive()
	require.Equal(t, Survey{Backups: []Backup{full}, RecoverableFrom: full.earliestTarget()}, primary.mend())
	require.Equal(t, "a b", f.rowsAt(Target{}))
}
