//go:build linux

package pgbackrest

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

func on(data string) func(*Repository, *Options) {
	return func(_ *Repository, o *Options) { o.Data = data }
}

func (f fixture) probe() State {
	f.Helper()
	state, err := f.client().Probe(f.Context())
	require.NoError(f, err)
	return state
}

func (f fixture) systemID(data string) string {
	id, err := SystemID(data)
	require.NoError(f, err)
	require.Contains(f, f.execute("pg_controldata", data), " "+id+"\n")
	return id
}

// untouchedBy requires a refusal that writes nothing.
func (f fixture) untouchedBy(cause error, call func() error) {
	f.Helper()
	before := f.fingerprint()
	require.ErrorIs(f, call(), cause)
	require.Equal(f, before, f.fingerprint())
}

func TestTheLeaseKeepsOthersOut(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	ours, theirs := f.newData(), f.newData()
	owner, twin, stranger := f.client(on(ours)), f.client(on(ours), expired), f.client(on(theirs), expired)
	require.Equal(t, State{Contents: Empty}, f.probe())
	require.NoError(t, owner.Acquire(ctx, "owner", ""))
	require.Equal(t, State{Contents: NoBackups, SystemID: f.systemID(ours), Version: "15", Holder: "owner", Fresh: true}, f.probe())
	before := f.fingerprint()
	require.NoError(t, owner.Acquire(ctx, "owner", ""))
	require.NotEqual(t, before, f.fingerprint(), "the lease is renewed")

	f.untouchedBy(ErrInUse, func() error { return owner.Acquire(ctx, "twin", "") })
	f.untouchedBy(ErrInUse, func() error { return owner.TakeOver(ctx, "twin", 2) })
	f.untouchedBy(ErrInUse, func() error { return owner.StartOver(ctx, "twin") })
	f.untouchedBy(ErrUsed, func() error { return twin.Acquire(ctx, "twin", "") })
	f.untouchedBy(ErrUsed, func() error { return stranger.Acquire(ctx, "owner", "") })
	f.untouchedBy(ErrUsed, func() error { return stranger.Acquire(ctx, "owner", "12345") })
	f.untouchedBy(ErrUsed, func() error { return stranger.Acquire(ctx, "stranger", f.systemID(ours)) })

	f.lose(leaseFile)
	f.untouchedBy(ErrUsed, func() error { return stranger.Acquire(ctx, "stranger", f.systemID(ours)) })
	require.NoError(t, twin.Acquire(ctx, "twin", ""))
	require.NoError(t, twin.TakeOver(ctx, "heir", 2))
	f.untouchedBy(ErrInUse, func() error { return twin.TakeOver(ctx, "another restore onto the same timeline", 2) })
	f.untouchedBy(ErrInUse, func() error { return owner.Acquire(ctx, "twin", "") })

	require.NoError(t, stranger.Acquire(ctx, "heir", f.systemID(ours)))
	require.Equal(t, f.systemID(theirs), f.probe().SystemID)
	require.NoError(t, twin.StartOver(ctx, "newcomer"))
	require.Equal(t, State{Contents: NoBackups, SystemID: f.systemID(ours), Version: "15", Holder: "newcomer", Fresh: true}, f.probe())
}

func instance(name string) func(*Repository, *Options) {
	return func(_ *Repository, o *Options) { o.Instance = name }
}

func TestACopyOfTheVolumesDoesNotShareTheLease(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	data := f.newData()
	original, copied := f.client(on(data), instance("original")), f.client(on(data), instance("copy"))
	require.Error(t, original.Renew(ctx), "it has yet to hold the lease")
	require.NoError(t, original.Acquire(ctx, "data", ""))
	f.untouchedBy(ErrInUse, func() error { return copied.Acquire(ctx, "data", "") })
	f.untouchedBy(ErrInUse, func() error { return copied.Holds(ctx, "data") })
	require.NotErrorIs(t, copied.Acquire(ctx, "data", ""), ErrCopy, "the original may have gone")
	require.NoError(t, original.Renew(ctx))
	f.untouchedBy(ErrCopy, func() error { return copied.Acquire(ctx, "data", "") })

	require.NoError(t, errors.Join(original.Leave(ctx, "data", true), copied.Leave(ctx, "data", false)))
	f.untouchedBy(ErrInUse, func() error { return f.client(expired).TakeOver(ctx, "waiting", 2) })
	require.NoError(t, original.Acquire(ctx, "data", ""))
	require.False(t, f.probe().Hibernated)

	require.NoError(t, original.Leave(ctx, "data", false))
	require.NoError(t, copied.Acquire(ctx, "data", ""), "it goes on where the original has gone")
}

func TestOfTwoTakersOneWins(t *testing.T) {
	f := newFixture(t)
	taker := f.client(func(_ *Repository, o *Options) { o.Settle = 3 * time.Second })
	outcome := make(chan error, 1)
	go func() { outcome <- taker.TakeOver(t.Context(), "quick", 2) }()
	empty := "0 objects"
	f.eventually("the first has written", func() bool { return f.fingerprint()[:len(empty)] != empty })
	require.NoError(t, taker.writeLease(t.Context(), lease{}, "slow"))
	require.ErrorIs(t, <-outcome, ErrInUse)
	f.untouchedBy(ErrInUse, func() error { return taker.claim(t.Context(), lease{}, "slower") })
}

func TestAnInterruptedStanzaIsFinished(t *testing.T) {
	f := newLongFixture(t)
	client := f.client(on(f.newData()))
	require.NoError(t, client.Acquire(t.Context(), "owner", ""))
	f.lose("backup.info")
	require.Equal(t, Empty, f.probe().Contents)
	require.NoError(t, client.Acquire(t.Context(), "owner", ""))
	require.Equal(t, NoBackups, f.probe().Contents)
}

// Another initdb stands in for pg_upgrade, which also gives a new system identifier.
func TestBackupsFromBeforeAnUpgradeAreNotTheLatestState(t *testing.T) {
	f := newLongFixture(t)
	old := f.newPrimary()
	old.note("old")
	former := old.backUp(Full, "former")
	old.crash()
	upgraded := f.start(f.newData())
	f.untouchedBy(ErrUsed, func() error { return upgraded.backups.StartOver(t.Context(), "first") })
	require.NoError(t, upgraded.backups.Acquire(t.Context(), "first", f.systemID(old.data)))
	upgraded.hold("first")

	require.Equal(t, HasBackups, f.probe().Contents)
	kind, _ := Due(Schedule{}, upgraded.mend(), time.Now())
	require.Equal(t, Full, kind)
	f.requireRefusal(Target{}, ErrGap, "no backup since the upgrade")
	upgraded.sql("CREATE TABLE public.notes AS SELECT 1 AS n, 'new' AS note")
	require.Equal(t, upgraded.backUp(kind, "current").earliestTarget(), upgraded.mend().RecoverableFrom)
	require.Equal(t, "new", f.rowsAt(Target{}))
	require.Equal(t, "old", f.rowsAt(Target{Backup: former.Label}))

	f.lose("backup.info")
	_, err := f.client().Probe(t.Context())
	require.ErrorContains(t, err, "damaged")
}

func TestAnUnreadableRepositoryNeverLooksEmpty(t *testing.T) {
	otherCA, _, err := cert.GenerateSelfSignedCertKey("other", nil, nil)
	require.NoError(t, err)
	for name, fault := range map[string]struct {
		cause error
		cast  func(*fixture)
	}{
		"wrong secret":   {ErrKeysRefused, func(f *fixture) { f.repository.SecretKey = "not-the-secret" }},
		"unknown key":    {ErrKeysRefused, func(f *fixture) { f.repository.AccessKey = "not-the-key" }},
		"missing bucket": {ErrNoBucket, func(f *fixture) { f.repository.Bucket = "missing" }},
		"another CA":     {ErrCertificate, func(f *fixture) { f.repository.CA = string(otherCA) }},
		"store away":     {ErrUnreachable, func(f *fixture) { f.throughLink().cut(true) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			fault.cast(&f)
			client := f.client(impatient)
			_, probeErr := client.Probe(t.Context())
			_, restoreErr := client.Restore(t.Context(), filepath.Join(t.TempDir(), "data"), Target{}, "postgres", major)
			for _, err := range []error{probeErr, restoreErr} {
				t.Log(err)
				require.ErrorIs(t, err, fault.cause)
				for _, unwanted := range []string{"\n", f.repository.SecretKey, f.repository.AccessKey} {
					require.NotContains(t, err.Error(), unwanted)
				}
			}
		})
	}
}

func TestASilentOrStoppedStoreFailsInTime(t *testing.T) {
	for _, state := range []string{"silent", "stopped"} {
		t.Run(state, func(t *testing.T) {
			f := newLongFixture(t)
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer listener.Close()
			if f.repository.Endpoint = listener.Addr().String(); state == "stopped" {
				require.NoError(t, listener.Close())
			}
			started := time.Now()
			_, err = f.client().Probe(t.Context())
			t.Log(err)
			require.ErrorIs(t, err, ErrUnreachable)
			require.Less(t, time.Since(started), patience+5*time.Second)
		})
	}
}

func TestArchivingTakesTheKeysOfTheClientThatEnabledItLast(t *testing.T) {
	f := newLongFixture(t)
	primary := f.newPrimary()
	stale := f.client(primary.locate, func(r *Repository, _ *Options) { r.SecretKey = "revoked" })
	require.NoError(t, stale.EnableArchiving())
	held := primary.finishSegment()
	f.eventually("archiving fails", func() bool { return primary.sql("SELECT last_failed_wal <= '"+held+"' FROM pg_stat_archiver") == "t" })

	require.NoError(t, errors.Join(primary.backups.EnableArchiving(), primary.backups.Close()))
	require.NoFileExists(t, primary.backups.config)
	primary.archive()
	archiveConfig, err := os.Stat(primary.archiveConfig)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, archiveConfig.Mode())
	require.NoError(t, errors.Join(DisableArchiving(primary.archiveConfig), DisableArchiving(primary.archiveConfig)))
}
