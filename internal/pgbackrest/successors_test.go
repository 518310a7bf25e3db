//go:build linux

package pgbackrest

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

// side is a member of one cluster, under a Patroni of the given name.
func side(name string) func(*Repository, *Options) {
	return func(_ *Repository, o *Options) { o.Cluster, o.Instance = "shop", name }
}

func (f fixture) newOldSide() *server {
	s := f.newPrimary()
	s.backups = f.client(s.locate, side("old"))
	s.hold("first")
	return s
}

// newUpgraded has another initdb stand in for pg_upgrade, which also gives a new system identifier.
func (f fixture) newUpgraded() *server {
	s := f.start(f.newData())
	f.execute("psql", s.Address(), "--command=UPDATE pg_database SET datistemplate = false", "--command=DROP DATABASE template0",
		"--command=DROP DATABASE template1", "--command=CREATE TABLE public.notes (n serial, note text)")
	s.backups = f.client(s.locate, side(f.systemID(s.data)))
	return s
}

func (s *server) newSuccessor() *server {
	next := s.newUpgraded()
	require.NoError(s, next.backups.Accompany(s.Context(), "first", s.systemID(s.data)))
	require.NoError(s, next.backups.EnableArchiving())
	return next
}

// handOverTo leaves the cutover unrecorded, with a client that knows only what a new primary would.
func (s *server) handOverTo(next *server) time.Time {
	next.archive()
	cutover := time.Now().UTC().Truncate(time.Microsecond)
	s.sql("SELECT pg_current_xact_id()")
	next.backups = s.client(next.locate, side(s.systemID(next.data)), func(_ *Repository, o *Options) { o.Cutover = cutover })
	require.NoError(s, next.backups.Acquire(s.Context(), "first", s.systemID(s.data)))
	require.NoError(s, next.backups.EnableArchiving())
	return cutover
}

func (s *server) cutOverTo(next *server) {
	s.handOverTo(next)
	require.NoError(s, errors.Join(s.Stop(), next.backups.RecordCutover(s.Context(), "first")))
}

func (f fixture) objectsWith(part string) []string {
	keys, err := store.Objects(f.Context(), f.repository.Path)
	require.NoError(f, err)
	return slices.DeleteFunc(keys, func(key string) bool { return !strings.Contains(key, part) })
}

func TestBothSidesOfACutoverCanBeRestored(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	old := f.newOldSide()
	old.note("a")
	former := old.backUp(Full, "former")
	next := old.newSuccessor()
	next.note("A")
	ahead := next.backUp(Full, "ahead")
	require.Equal(t, Survey{Backups: []Backup{ahead}, RecoverableFrom: ahead.earliestTarget(), IsAhead: true}, next.mend())
	before := old.note("b")
	next.note("B")
	old.hold("first")
	require.Equal(t, []Backup{former}, old.mend().Backups)

	cutover := old.handOverTo(next)
	require.Equal(t, State{Contents: HasBackups, SystemID: f.systemID(old.data), Version: "15", Backups: []Backup{former}, Holder: "first", Fresh: true}, f.probe())
	require.True(t, next.mend().IsAhead)
	require.NoError(t, next.backups.RecordCutover(ctx, "first"))
	f.untouchedBy(nil, func() error { return next.backups.RecordCutover(ctx, "first") })
	f.eventually("the store's clock, which has whole seconds, has passed the cutover", func() bool { return time.Since(cutover) > time.Second })
	require.NoError(t, old.Stop(), "its last WAL follows the record")
	f.untouchedBy(ErrUsed, func() error { return old.backups.Acquire(ctx, "first", "") })
	after := next.note("C")
	next.note("D")
	next.archive()

	require.Equal(t, "a b", f.rowsAt(Target{Time: before}))
	require.Equal(t, "A B C", f.rowsAt(Target{Time: after}))
	require.Equal(t, "A B C D", f.rowsAt(Target{}))
	f.requireRefusal(Target{Backup: ahead.Label}, ErrTooEarly, "before its data began to serve")
	known := next.mend()
	require.Equal(t, cutover, known.RecoverableFrom)
	_, isDue := Due(Schedule{}, known, time.Now())
	require.False(t, isDue || known.IsAhead)
	backups, spans, err := f.client().Inventory(ctx)
	require.NoError(t, err)
	require.Equal(t, []bool{false, true}, []bool{backups[0].Current, backups[1].Current})
	require.Len(t, spans, 1)
	require.Equal(t, former.earliestTarget(), spans[0].From)
	require.True(t, spans[0].Until.After(cutover))

	require.Equal(t, []string{"former", "ahead"}, next.expire(Retention{Days: 14, Full: 1}, before.AddDate(0, 0, 14)))
	require.Equal(t, []string{"ahead"}, next.expire(Retention{Days: 14, Full: 1}, after.AddDate(0, 0, 14)))
	require.Empty(t, slices.DeleteFunc(f.objectsWith(""), func(key string) bool {
		return strings.Contains(key, generationPrefix) || strings.HasSuffix(key, leaseFile)
	}))
	f.requireRefusal(Target{Time: before}, ErrTooEarly, "the earliest is")
}

func TestOnlyItsOwnSuccessorsWriteBesideACluster(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	ours, upgraded := f.newData(), f.newData()
	former, owner, successor := f.systemID(ours), f.client(on(ours), side("old")), f.client(on(upgraded), side("new"))
	require.Error(t, successor.Accompany(ctx, "data", former))
	require.Empty(t, f.objectsWith(""))
	require.NoError(t, owner.Acquire(ctx, "data", ""))
	copied := f.client(on(upgraded), instance("copy"), func(_ *Repository, o *Options) { o.Cluster = "copy" })
	f.untouchedBy(ErrInUse, func() error { return copied.Accompany(ctx, "data", former) })
	f.untouchedBy(ErrUsed, func() error { return successor.Accompany(ctx, "data", "12345") })
	require.NoError(t, successor.Accompany(ctx, "data", former))
	f.untouchedBy(nil, func() error { return successor.Accompany(ctx, "data", former) })
	f.untouchedBy(ErrInUse, func() error { return copied.Acquire(ctx, "data", former) })

	sure, unsure := func() error { return nil }, errors.New("unsure")
	f.untouchedBy(nil, func() error { return successor.RemoveSuccessors(ctx, "data", sure) })
	f.untouchedBy(ErrInUse, func() error { return copied.RemoveSuccessors(ctx, "data", sure) })
	f.untouchedBy(unsure, func() error { return owner.RemoveSuccessors(ctx, "data", func() error { return unsure }) })
	require.True(t, owner.HasSuccessors())
	require.NoError(t, owner.RemoveSuccessors(ctx, "data", sure))
	require.False(t, owner.HasSuccessors())
	require.Empty(t, f.objectsWith(generationPrefix))
	require.Equal(t, former, f.probe().SystemID)
}

func TestTheNamesAtTheTopSayWhichGenerationsHaveServed(t *testing.T) {
	const one, two, early, late = generationPrefix + "9", generationPrefix + "10", ".since-20260101T000000.000000Z", ".since-20260201T000000.000000Z"
	for name, c := range map[string]struct {
		names           top
		served, expired []string
	}{
		"empty":                   {nil, []string{""}, nil},
		"successors":              {top{"backup", one}, []string{""}, nil},
		"by the time of cutover":  {top{"backup", two, two + late, one, one + early}, []string{"", one, two}, nil},
		"recorded twice":          {top{"backup", two, two + early, two + ".since-20260301T000000.000000Z", one, one + late}, []string{"", two, one}, nil},
		"another's files":         {top{"backup", one + "x", one + ".since-then"}, []string{""}, nil},
		"the first has gone":      {top{one, one + early}, []string{one}, nil},
		"the first is going":      {top{"backup", firstName + expiredSuffix, one, one + early}, []string{one}, []string{backupDir, archiveDir, firstName + expiredSuffix}},
		"the second is going":     {top{two, two + late, one, one + expiredSuffix, one + early}, []string{two}, []string{one, one + early, one + expiredSuffix}},
		"only its mark is left":   {top{two, two + late, one + expiredSuffix}, []string{two}, []string{one + expiredSuffix}},
		"the current never goes":  {top{one, one + expiredSuffix, one + early}, []string{one}, nil},
		"nor does the only first": {top{"backup", firstName + expiredSuffix}, []string{""}, nil},
	} {
		var served []string
		for _, g := range c.names.served() {
			served = append(served, g.dir)
		}
		require.Equal(t, c.served, served, name)
		require.Equal(t, c.expired, c.names.expired(), name)
	}
}

func TestNoBackupThatIsLeftCountsAsExpired(t *testing.T) {
	first, second := database{ID: 1}, database{ID: 2}
	next := database{ID: 1, generation: generation{dir: "next"}}
	keep := map[string]string{KeepAnnotation: "true"}
	require.Equal(t, "2F", Oldest([]Backup{{Label: "3F", database: first}, {Label: "2F", database: next, Current: true}}), "the old side's was the later")
	backups := []Backup{{Label: "1F", database: first, Annotations: keep}, {Label: "2F", database: second}, {Label: "5F", database: next, Current: true}}
	require.Equal(t, []string{"1F", "2F"}, Kept(backups), "pgBackRest would not expire the second")
	require.Equal(t, "5F", Oldest(backups))
	backups[1].database = first
	require.Equal(t, []string{"1F"}, Kept(backups))
	require.Equal(t, "2F", Oldest(backups))
}

func TestRetentionAndFurtherUpgradesAfterACutover(t *testing.T) {
	f, ctx := newLongFixture(t), t.Context()
	f.repository.Passphrase = "secret"
	first := f.newOldSide()
	first.note("1")
	kept := first.backUp(Full, "kept")
	second := first.newSuccessor()
	second.note("2")
	second.backUp(Full, "second")
	first.backUp(Full, "late")
	first.cutOverTo(second)
	require.NoError(t, second.backups.Annotate(ctx, kept.Label, KeepAnnotation, "true"))
	require.Equal(t, Incremental, second.backUp(Incremental, "chain").Type)
	require.Equal(t, []string{"kept", "late", "second", "chain"}, second.expire(Retention{Full: 1}, time.Now()))

	require.NoError(t, second.Stop())
	inPlace := f.newUpgraded()
	require.NoError(t, inPlace.backups.Acquire(ctx, "first", f.systemID(second.data)))
	inPlace.hold("first")
	inPlace.note("3")
	inPlace.backUp(Full, "in-place")
	fourth := inPlace.newSuccessor()
	fourth.note("4")
	fourth.backUp(Full, "fourth")
	inPlace.cutOverTo(fourth)
	require.Equal(t, "2", f.rowsAt(Target{Backup: "chain"}))
	require.Equal(t, "3", f.rowsAt(Target{Backup: "in-place"}))
	require.Equal(t, "4", f.rowsAt(Target{}))

	require.Equal(t, []string{"kept", "in-place", "fourth"}, fourth.expire(Retention{Full: 2}, time.Now()))
	require.Equal(t, []string{"kept", "fourth"}, fourth.expire(Retention{Full: 1}, time.Now()))
	require.Empty(t, f.objectsWith(f.systemID(second.data)))
	require.Equal(t, "1", f.rowsAt(Target{Backup: "kept"}))

	// An expiry that was interrupted leaves half a stanza.
	require.NoError(t, errors.Join(fourth.backups.put(ctx, generation{}.expiredFile(), []byte("x")),
		fourth.backups.remove(ctx, archiveDir, backupDir+"/backup.info", backupDir+"/backup.info.copy")))
	require.Len(t, f.probe().Backups, 1)
	fourth.hold("first")
	require.Equal(t, []string{"fourth"}, fourth.expire(Retention{Full: 1}, time.Now()))
	require.Empty(t, f.objectsWith(kept.Label))
	require.Empty(t, f.objectsWith(expiredSuffix))
}

// throughRelay listens on a loopback address of its own, since the port is fixed.
func (f fixture) throughRelay() *Client {
	host := fmt.Sprintf("127.%d.%d.2", 1+rand.N(250), rand.N(250))
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	require.NoError(f, err)
	pair, err := tls.X509KeyPair(chain, key)
	require.NoError(f, err)
	relay := httptest.NewUnstartedServer(Relay(f.repository, "key"))
	require.NoError(f, relay.Listener.Close())
	relay.Listener, err = new(net.ListenConfig).Listen(f.Context(), "tcp", host+RelayAddress)
	require.NoError(f, err)
	relay.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	relay.StartTLS()
	f.Cleanup(relay.Close)
	return f.client(func(r *Repository, o *Options) {
		*r, o.RelayToken = r.Through(host, string(chain)), func() string { return RelayToken("key", time.Now().Add(time.Hour)) }
	})
}

func TestEveryReaderFollowsACutover(t *testing.T) {
	f, ctx := newLongFixture(t), t.Context()
	old := f.newOldSide()
	old.backUp(Full, "former")
	old.note("a")
	oldSegment := old.archive()
	next := old.newSuccessor()
	next.backUp(Full, "ahead")
	next.note("A")
	early := next.sql("SELECT pg_current_wal_insert_lsn()")
	next.archive()
	archived := time.Now()
	f.eventually("the store's clock has gone on", func() bool { return time.Since(archived) > time.Second })
	watcher := f.client()
	tip, err := watcher.Tip(ctx)
	require.NoError(t, err)
	require.Equal(t, f.systemID(old.data), tip.SystemID)
	old.cutOverTo(next)
	tip, err = watcher.Tip(ctx)
	require.NoError(t, err)
	require.Equal(t, f.systemID(next.data), tip.SystemID)
	f.requireRefusal(Target{LSN: early}, ErrTooEarly, "before its data began to serve")

	relayed := filepath.Join(t.TempDir(), "relayed")
	_, err = f.throughRelay().Restore(ctx, relayed, Target{}, "postgres", major)
	require.NoError(t, err)
	require.Equal(t, "A", f.start(relayed).rows())

	seeded, config := filepath.Join(t.TempDir(), "seeded"), filepath.Join(t.TempDir(), "source.conf")
	follower := f.client(on(seeded))
	require.NoError(t, errors.Join(follower.Seed(ctx, seeded, "postgres", major), follower.FindHome(ctx), follower.WriteConfig(config)))
	standby := f.start(seeded, "restore_command=pgbackrest --config="+config+" --stanza=pgsteady archive-get %f %p", "wal_retrieve_retry_interval=100ms")
	next.note("B")
	next.archive()
	f.eventually("the standby follows", func() bool { return standby.rows() == "A B" })

	sound, err := next.backups.Verify(ctx)
	require.NoError(t, err)
	require.Empty(t, sound.Damage)
	// A member of the old side finds its own stanza for what it has left over.
	leftOver := filepath.Join(t.TempDir(), oldSegment)
	require.NoError(t, os.Rename(filepath.Join(old.data, "pg_wal", oldSegment), leftOver))
	require.NoError(t, watcher.remove(ctx, archiveDir+"/15-1/"+oldSegment[:16]))
	require.NoError(t, f.client(on(old.data)).Push(ctx, leftOver))
	require.NoError(t, store.Damage(ctx, f.repository.Path+"/"+archiveDir, oldSegment+"-"))
	damaged, err := next.backups.Verify(ctx)
	require.NoError(t, errors.Join(err, next.backups.Record(ctx, damaged)))
	require.Contains(t, LastVerification(next.mend().Backups).Damage, oldSegment)

	next.crash()
	heir := f.startRestored(Target{}, "heir")
	heir.note("C")
	heir.archive()
	require.Equal(t, "A B C", f.rowsAt(Target{}))

	heir.crash()
	require.NoError(t, watcher.remove(ctx, generationPrefix+f.systemID(next.data)))
	_, err = watcher.Probe(ctx)
	require.ErrorContains(t, err, "damaged", "the old side is not the latest state")
}
