//go:build linux

package pgbackrest

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRestoreGivesWhatWasAskedForOrRefuses(t *testing.T) {
	f := newFixture(t)
	f.repository.Path += `/a b#c=d[e]'"$%2F+ü&`
	f.repository.Passphrase = `#p = [x] '"\ü`
	f.requireRefusal(Target{}, ErrNoBackups, "")
	primary := f.newPrimary()
	f.requireRefusal(Target{}, ErrNoBackups, "")
	primary.sql("CREATE TABLE public.doomed AS SELECT 1")
	require.NoError(t, os.WriteFile(filepath.Join(primary.data, "patroni.dynamic.json"), []byte("{}"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(primary.data, "postgresql.auto.conf"), []byte("work_mem = '5MB'\n"), 0o600))
	early := primary.note("a")
	backup := primary.backUp(Full, "before = after")
	beforeDrop := primary.note("b")
	primary.sql("DROP TABLE public.doomed")
	late := primary.note("c")
	primary.archive()
	primary.crash()
	untouched := f.fingerprint()

	dir := f.mustRestore(Target{Time: beforeDrop})
	requireNothingLeftBehind(f, dir)
	restored := f.start(dir)
	require.Equal(t, "a b", restored.rows())
	require.Equal(t, "1", restored.sql("TABLE public.doomed"))
	require.Equal(t, "a b c", f.rowsAt(Target{}))
	require.Equal(t, "a", f.rowsAt(Target{Backup: "before = after"}))

	f.requireRefusal(Target{Time: early}, ErrTooEarly, backup.earliestTarget().Format(time.RFC3339))
	f.requireRefusal(Target{Time: late}, ErrTooLate, "up to just before 2")
	f.requireRefusal(Target{Backup: "other"}, ErrUnknownBackup, backup.Label)
	_, err := f.client().Restore(t.Context(), dir+"-17", Target{}, "postgres", 17)
	require.ErrorIs(t, err, ErrVersion)
	_, err = f.client().Restore(t.Context(), dir, Target{}, "postgres", major)
	require.ErrorContains(t, err, "a server runs in")
	require.DirExists(t, dir)
	for _, passphrase := range []string{"", "wrong"} {
		_, err = f.client(func(r *Repository, _ *Options) { r.Passphrase = passphrase }).Probe(t.Context())
		require.ErrorIs(t, err, ErrPassphrase)
	}
	require.Equal(t, untouched, f.fingerprint())
}

func requireNothingLeftBehind(f fixture, dir string) {
	require.Regexp(f, `cluster state: +shut down\n`, f.execute("pg_controldata", dir))
	for _, name := range []string{"recovery.signal", "standby.signal", "backup_label", "patroni.dynamic.json", "postmaster.pid"} {
		require.NoFileExists(f, filepath.Join(dir, name))
	}
	for name, want := range map[string]string{"postgresql.conf": "", "postgresql.auto.conf": "work_mem = '5MB'\n"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(f, err)
		require.Equal(f, want, string(content))
	}
}

func TestRestoringIntoTheSamePathKeepsEveryPast(t *testing.T) {
	f := newFixture(t)
	first := f.newPrimary()
	full := first.backUp(Full, "full")
	good := first.note("a")
	abandoned := first.note("b")
	first.note("c")
	first.backUp(Incremental, "abandoned")
	first.crash()

	second := f.startRestored(Target{Time: good}, "second")
	second.note("d")
	second.archive()
	survey := second.mend()
	require.Equal(t, []bool{false, true}, []bool{survey.Backups[0].Abandoned, survey.Backups[1].Abandoned})
	require.Equal(t, Survey{Backups: survey.Backups, RecoverableFrom: full.earliestTarget()}, survey)
	second.crash()
	require.Equal(t, "a b", f.rowsAt(Target{Time: abandoned}), "the first cluster was the live one then")

	third := f.startRestored(Target{}, "third")
	require.Equal(t, "a d", third.rows())
	third.note("e")
	require.Equal(t, "00000005", third.archive()[:8])
	require.Equal(t, "a d e", f.rowsAt(Target{}))
}

func TestRecoveryNeverStraysOntoAnAbandonedTimeline(t *testing.T) {
	for _, kind := range []string{"time", "backup"} {
		t.Run(kind, func(t *testing.T) {
			f := newLongFixture(t)
			first := f.newPrimary()
			first.note("a")
			target, want := Target{Backup: first.backUp(Full, "full").Label}, "a"
			if good := first.note("b"); kind == "time" {
				target, want = Target{Time: good}, "a b"
			}
			first.note("unwanted")
			first.archive()
			second := f.start(f.mustRestore(target))
			second.hold("first")
			after := second.note("lost")
			second.archive()
			second.crash()
			first.note("later") // This commit would satisfy a recovery to the time after.
			first.archive()
			require.EqualValues(t, 2, first.mend().RivalTimeline)

			f.lose("000000020")
			require.Equal(t, want, f.rowsAt(Target{}))
			f.requireRefusal(Target{Time: after}, ErrGap, "000000020")
		})
	}
}

func TestTheNewTimelineIsAboveThoseWithoutAHistoryFile(t *testing.T) {
	f := newLongFixture(t)
	first := f.newPrimary()
	full := first.backUp(Full, "full")
	first.crash()
	second := f.startRestored(Target{}, "second")
	second.note("a")
	require.Equal(t, "00000003", second.archive()[:8])
	second.crash()
	f.lose(historyName(2))

	dir := f.mustRestore(Target{Backup: full.Label})
	require.Regexp(t, `checkpoint's TimeLineID: +4\n`, f.execute("pg_controldata", dir))
	require.NoFileExists(t, filepath.Join(dir, "pg_wal", historyName(2)))
}

// writeProgram holds off forks, which would keep the file open and so make it busy.
func writeProgram(path, script string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(script), 0o700)
}

func TestRecoveryThatCannotGoOnIsAnError(t *testing.T) {
	f := newLongFixture(t)
	link := f.throughLink()
	primary := f.newPrimary()
	primary.backUp(Full, "full")
	primary.note("a")
	primary.archive()
	primary.note("b")
	last := primary.archive()
	primary.crash()
	client := f.client(impatient)
	planned, err := client.plan(t.Context(), Target{}, major)
	require.NoError(t, err)

	// The store goes away once the backup is consistent, when PostgreSQL would be content to promote.
	wrappers := t.TempDir()
	reached, resume := filepath.Join(wrappers, "reached"), filepath.Join(wrappers, "resume")
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *%s*) touch %s; until [ -e %s ]; do sleep 0.02; done;; esac\nexec \"$(PATH=$REAL command -v pgbackrest)\" \"$@\"\n",
		last, reached, resume)
	require.NoError(t, writeProgram(filepath.Join(wrappers, "pgbackrest"), script))
	require.NoError(t, writeProgram(filepath.Join(wrappers, "pg_controldata"), "#!/bin/sh\nexec pg_controldata \"$@\"\n"))
	require.NoError(t, writeProgram(filepath.Join(wrappers, "postgres"),
		"#!/bin/sh\npostgres=$(command -v postgres)\nexport REAL=$PATH PATH="+wrappers+":$PATH\nexec $postgres \"$@\"\n"))
	outcome := make(chan error, 1)
	go func() {
		_, err := client.carryOut(t.Context(), planned, filepath.Join(wrappers, "data"), filepath.Join(wrappers, "postgres"))
		outcome <- err
	}()
	f.eventually("recovery asks for the last file", func() bool { _, err := os.Stat(reached); return err == nil || len(outcome) > 0 })
	link.cut(true)
	require.NoError(t, os.WriteFile(resume, nil, 0o600))
	require.ErrorIs(t, <-outcome, ErrUnreachable)

	link.cut(false)
	f.lose(last)
	_, err = client.carryOut(t.Context(), planned, filepath.Join(t.TempDir(), "data"), "postgres")
	require.ErrorIs(t, err, ErrGap)
	require.ErrorContains(t, err, last)
}

func TestRecoveryFollowsLimitsThatTheWALRaises(t *testing.T) {
	f := newLongFixture(t)
	primary := f.start(f.newData("--wal-segsize=16"), "max_connections=20")
	primary.hold("first")
	primary.sql("CREATE TABLE public.notes (n serial, note text)")
	primary.backUp(Full, "full")
	require.NoError(t, primary.Stop())
	raised := []string{"max_connections=300", "max_prepared_transactions=5", "max_locks_per_transaction=100"}
	primary = f.start(primary.data, raised...)
	primary.hold("first")
	primary.sql("BEGIN; INSERT INTO public.notes (note) VALUES ('prepared'); PREPARE TRANSACTION 'one'")
	primary.archive()

	restored := f.start(f.mustRestore(Target{}), raised...)
	restored.execute("psql", restored.Address(), "--command=COMMIT PREPARED 'one'")
	require.Equal(t, "prepared", restored.rows())
}
