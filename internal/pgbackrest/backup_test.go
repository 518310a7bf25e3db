//go:build linux

package pgbackrest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (s *server) expire(retention Retention, now time.Time) (left []string) {
	s.Helper()
	_, err := s.backups.Expire(s.Context(), retention, now)
	require.NoError(s, err)
	for _, b := range s.mend().Backups {
		left = append(left, b.Annotations[NameAnnotation])
	}
	return left
}

func TestRetentionKeepsEveryMomentOfItsDaysAndWhatIsToBeKept(t *testing.T) {
	f := newFixture(t)
	primary := f.newPrimary()
	primary.note("a")
	kept := primary.backUp(Full, "kept")
	require.NoError(t, primary.backups.Annotate(t.Context(), kept.Label, KeepAnnotation, "true"))
	early := primary.note("b")
	primary.archive()
	primary.backUp(Full, "old")
	primary.backUp(Full, "base")
	cutoff := primary.note("c")
	primary.note("d")
	newest := primary.backUp(Full, "new")
	inTwoWeeks := cutoff.AddDate(0, 0, 14)

	require.Equal(t, []string{"kept", "old", "base", "new"}, primary.expire(Retention{Days: 14, Full: 1}, time.Now()))
	require.Equal(t, []string{"kept", "old", "base", "new"}, primary.expire(Retention{Days: 14, Full: 3}, inTwoWeeks))
	require.Equal(t, []string{"kept", "base", "new"}, primary.expire(Retention{Days: 14, Full: 1}, inTwoWeeks))
	require.Equal(t, "a b c", f.rowsAt(Target{Time: cutoff}))
	require.Equal(t, "a", f.rowsAt(Target{Backup: "kept"}))
	f.requireRefusal(Target{Time: early}, ErrGap, "WAL file")

	require.NoError(t, primary.backups.Annotate(t.Context(), kept.Label, KeepAnnotation, ""))
	require.Equal(t, []string{"new"}, primary.expire(Retention{Full: 1}, time.Now()))
	require.Equal(t, newest.earliestTarget(), primary.mend().RecoverableFrom)
}

func TestTheWindowNeedsABackupForEachTimelineThatWasLiveInIt(t *testing.T) {
	day := func(number int) time.Time { return time.Date(2026, 1, number, 0, 0, 0, 0, time.UTC) }
	on := func(restored int, days ...int) (p period) {
		if restored > 0 {
			p.restored = day(restored)
		}
		for _, number := range days {
			p.backups = append(p.backups, Backup{Label: fmt.Sprintf("%02dF_I", number), Stop: day(number).Add(-time.Hour)})
		}
		return p
	}
	for name, c := range map[string]struct {
		periods []period
		want    string
	}{
		"one timeline":                       {[]period{on(0, 1, 8, 15)}, "08F"},
		"younger than the window":            {[]period{on(0, 12, 15)}, "12F"},
		"a restore to before the window":     {[]period{on(12, 1, 15), on(0, 1, 8)}, "01F"},
		"that restore, undone":               {[]period{on(13, 1, 8), on(12, 1), on(0, 1, 8)}, "01F"},
		"a restore from before the window":   {[]period{on(5, 1, 8), on(0, 1, 3)}, "08F"},
		"the version before a major upgrade": {[]period{on(0, 12), on(0, 1, 8)}, "08F"},
	} {
		require.Equal(t, c.want, oldestNeeded(c.periods, day(10)), name)
	}
}

func TestTheUsersTimeoutsEndNoBackup(t *testing.T) {
	f := newFixture(t)
	primary := f.newPrimary()
	primary.sql("ALTER ROLE postgres SET statement_timeout = 1; ALTER ROLE postgres SET idle_session_timeout = 1")
	require.Equal(t, Full, primary.backUp(Full, "patient").Type)
}

func TestVerificationAndBackupsNameWhatIsDamaged(t *testing.T) {
	f := newFixture(t)
	primary := f.newPrimary()
	primary.backUp(Full, "full")
	primary.note("a")
	segment := primary.archive()
	sound, err := primary.backups.Verify(t.Context())
	require.NoError(t, errors.Join(err, primary.backups.Record(t.Context(), sound)))
	backups := primary.mend().Backups
	require.Equal(t, Verification{Time: sound.Time}, LastVerification(backups))
	require.False(t, IsVerificationDue(backups, time.Now().AddDate(0, 0, 6)))
	require.True(t, IsVerificationDue(backups, time.Now().AddDate(0, 0, 8)))

	require.NoError(t, store.Damage(t.Context(), f.repository.Path, segment))
	damaged, err := primary.backups.Verify(t.Context())
	require.NoError(t, errors.Join(err, primary.backups.Record(t.Context(), damaged)))
	require.Contains(t, LastVerification(primary.mend().Backups).Damage, segment)
	kind, _ := Due(Schedule{}, primary.mend(), time.Now())
	require.Equal(t, Full, kind)
}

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
	primary.expire(Retention{Full: 2}, time.Now())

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
		_, err := primary.backups.Backup(ctx, Full, nil, nil)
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
		annotations map[string]string
	}{
		"must be full, diff or incr": {"weekly", nil},
		`"a=b"`:                      {Full, map[string]string{"a=b": "c"}},
		"a value":                    {Full, map[string]string{"a": ""}},
		"one line":                   {Full, map[string]string{"a": "b\nc"}},
	} {
		_, err := new(Client).Backup(t.Context(), call.kind, call.annotations, nil)
		require.ErrorContains(t, err, want)
	}
}
