package e2e

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

// failOver ends the primary with no shutdown, and returns its successor once all members serve again.
func (s site) failOver() string {
	s.T.Helper()
	first := s.awaitReady().Status.Primary
	readmit := s.keepAway(first)
	second := s.awaitOtherPrimary(first)
	readmit()
	s.awaitMessage("all members are ready, and " + second)
	return second
}

// The other tests show the same of 17, and do so in CI.
func TestEachVersionFailsOverAndIsRestoredToATime(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	for _, major := range []string{"14", "15", "16", "17", "18"} {
		t.Run(major, func(t *testing.T) {
			t.Parallel()
			s, clone, version := newSite(t), newSite(t), "version: "+major
			s.load(major)
			r := s.newRepository()
			s.start(version, "instances: 2", "pooler: {instances: 1}", application, r.backup())
			s.awaitDurable("True", "Synchronous")
			require.Equal(t, "PostgreSQL "+major, s.asApplication(note("a"), "SELECT left(version(), 13)"))
			w := s.startWriterAt(s.secretValue("shop-app", "pooler-uri"), 5*time.Second)
			primary := s.failOver()
			w.requireAllKept()

			s.takeBackup("later", "incremental")
			moment := s.asApplication(note("b"), aMomentOn, note("c"))
			s.archive(primary)
			clone.Apply(r.Secret("s3-keys"))
			clone.start(version, application, "source: {backup: {"+r.field()+", target: {time: '"+moment+"'}}}")
			require.Equal(t, "a b", clone.asApplication(allNotes))

			former := connectionTo(t, s.secretValue("shop-app", "uri"))
			s.Patch(shop, "roles: [{name: clerk, access: [{database: orders, level: Read}]}]")
			s.awaitReady()
			clerk := connectionTo(t, s.secretValue("shop-clerk", "uri"))
			require.NoError(t, s.tryAt(clerk, allNotes))
			require.ErrorContains(t, s.tryAt(clerk, "DELETE FROM notes"), "permission denied")
			s.Await("the removed role to be locked out", func() error { return expect("false")(strconv.FormatBool(s.tryAt(former, "SELECT") == nil), nil) })
		})
	}
}
