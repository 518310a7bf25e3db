//go:build linux

package pgbackrest

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestARestoreBesideLiveDataKeepsThatRestorableToItsEnd(t *testing.T) {
	f := newFixture(t)
	old := f.newPrimary()
	full := old.backUp(Full, "full")
	old.note("a")
	position := old.sql("SELECT pg_current_wal_insert_lsn()")
	old.note("b")
	old.archive()
	dir := filepath.Join(t.TempDir(), "restored")
	restored, err := f.client(func(_ *Repository, o *Options) { o.BesideLiveData = true }).Restore(t.Context(), dir, Target{LSN: position}, "postgres", major)
	require.NoError(t, err)
	require.EqualValues(t, 2+spareTimelines, restored.Timeline)

	old.note("c")
	require.NoError(t, old.Stop())
	switched := time.Now()
	require.NoError(t, MarkRestored(dir, switched, true))
	rewound := f.start(dir)
	rewound.hold("first")
	rewound.note("d")
	f.eventually("the store's clock, which has whole seconds, has passed the switch", func() bool { return time.Since(switched) > time.Second })
	rewound.archive()

	require.Equal(t, "a d", f.rowsAt(Target{}))
	require.Equal(t, "a b c", f.rowsAt(Target{Time: switched.Add(-time.Millisecond)}), "no commit follows that time")
	f.requireRefusal(Target{LSN: "0/1"}, ErrTooEarly, "the earliest is")
	f.requireRefusal(Target{LSN: "FF/0"}, ErrTooLate, "recovery can go up to")
	backups, spans, err := f.client().Inventory(t.Context())
	require.NoError(t, err)
	require.Equal(t, []Backup{full}, backups)
	require.Len(t, spans, 1, "one span covers both timelines")
	require.Equal(t, full.earliestTarget(), spans[0].From)
	require.True(t, spans[0].Until.After(switched))
}

func TestARestoreGoesOnFromWhatAFailedAttemptHasFetched(t *testing.T) {
	f := newFixture(t)
	primary := f.newPrimary()
	primary.note("a")
	primary.sql("CREATE TABLE public.large AS SELECT n, md5(n::text) FROM generate_series(1, 60000) n; CHECKPOINT")
	file := primary.sql("SELECT pg_relation_filepath('public.large')")
	primary.backUp(Full, "full")
	client, dir := f.client(impatient), filepath.Join(t.TempDir(), "restored")
	_, err := client.Restore(t.Context(), dir, Target{}, "/missing/postgres", major)
	require.ErrorContains(t, err, "/missing/")

	// The restore can now succeed only without fetching that file again.
	require.NoError(t, store.Damage(t.Context(), f.repository.Path, filepath.Base(file)+".zst"))
	_, err = client.Restore(t.Context(), dir, Target{}, "postgres", major)
	require.NoError(t, err)
	require.Equal(t, "60000", f.start(dir).sql("SELECT count(*) FROM public.large"))
	_, err = f.restore(Target{})
	require.Error(t, err)
}
