package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestBackupsExpireUnlessKeptAndASourceIsNeverIgnored(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	r := s.newRepository()
	backup := r.backup("restoreIfPresent: true", "retention: {days: 0, full: 1}")
	s.start(backup)
	s.sql("shop-0", note("a"))
	s.outputOf(s.everyday("backup", shop, "--name=kept", "--keep"))
	s.takeBackup("passing", "full")
	s.takeBackup("last", "full")
	s.awaitReason("pgbackup/passing", "Expired")
	s.awaitReason("pgbackup/kept", "Completed")
	s.sql("shop-0", note("b"))
	moment := s.sql("shop-0", aMomentOn)
	s.sql("shop-0", note("c"))
	s.archive("shop-0")

	// The store has another name there, and is the same.
	spelt := strings.Replace(r.field(), r.Endpoint, "http://"+s.serve(r.Proxy(), false).endpoint, 1)
	source := "source: {backup: {" + spelt + ", target: {time: '" + moment + "'}}}"
	s.Patch(shop, source)
	require.Contains(t, s.AwaitStalled(shop, "SourceIgnored"), "pgsteady restore shop")
	require.Equal(t, "a b c", s.sql("shop-0", allNotes))

	s.Kubectl("delete", "pgs", shop, "--cascade=foreground")
	var names []string
	for _, listed := range s.inventory().Backups {
		names = append(names, fmt.Sprint(listed.Name, " ", listed.Keep))
	}
	require.Equal(t, []string{"kept true", "last false"}, names, "the cluster has gone")
	s.AwaitGone("serviceaccount", "shop-members")
	s.Apply(kubetest.Cluster(shop, backup, source))
	require.Contains(t, s.AwaitStalled(shop, "SourceIgnored"), "pgsteady kept remove shop")

	s.Kubectl("delete", "pgs", shop, "--cascade=foreground")
	s.Await("the pods to go", func() error { return expect("")(s.Try("", "get", "pods", "--output=name")) })
	s.outputOf(s.everyday("kept", "remove", shop, "--yes"))
	s.AwaitGone("pvc", "pgsteady-shop-0")
	require.Contains(t, s.failureOf(s.everyday("backups", shop)), "give its manifest")
	s.start(backup, source)
	require.Equal(t, "a b", s.sql("shop-0", allNotes))
	require.NotContains(t, s.Kubectl("logs", "shop-0", "--container=postgres"), "another cluster is writing", "it does not wait for its predecessor's lease")

	s.Merge(&v1.PostgresBackup{}, "kept", `{"spec": {"keep": false}}`)
	kubetest.AwaitObject(s.Space, "kept", "to be let go", func(b *v1.PostgresBackup) bool { return !b.Status.Backup.Keep })
	s.takeBackup("after", "full")
	s.awaitReason("pgbackup/kept", "Expired")
}

func TestOnlyOneClusterWritesToARepository(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s, copied, waiting := newSite(t), newSite(t), newSite(t)
	r := s.newRepository()
	s.start(r.backup())

	// A restore stands in for a snapshot: with the original's name for the lease, its data is the same.
	copied.Apply(r.Secret("s3-keys"))
	copied.start("source: {backup: {" + r.field() + "}}")
	copied.shell("shop-0", "rm $PGDATA/pgsteady.identity")
	copied.Patch(shop, r.backup())
	copied.AwaitStalled(shop, "RepositoryInUse")
	copied.Await("the copy to take a name of its own", func() error { return expect("1")(copied.shell("shop-0", "ls $PGDATA | grep -c identity || true"), nil) })
	require.Equal(t, "0", copied.sql("shop-0", "SELECT count(*) FROM pg_ls_dir('/tmp/pgbackrest') name WHERE name = 'archive.conf'"))

	s.Patch(shop, "hibernated: true")
	s.AwaitCondition(shop, v1.ConditionReady, "True", "Hibernated")
	require.Len(t, s.inventory().Backups, 1)
	waiting.Apply(r.Secret("s3-keys"))
	waiting.Apply(kubetest.Cluster(shop, r.backup("restoreIfPresent: true")))
	waiting.awaitMessage("a cluster that hibernates")
	s.Patch(shop, "hibernated: false")
	s.awaitReady()
	s.awaitBackedUp()
	waiting.requireNoDatabase()
}

func TestASwitchoverWhileArchivingLagsLeavesNoGap(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	r := s.privateRepository()
	first := s.start("instances: 2", r.backup(), "parameters: {wal_keep_size: 16MB}").Status.Primary
	before := s.awaitBackedUp()
	require.NoError(t, r.Stop(t.Context()))
	s.sql(first, note("a"))
	oldest := s.sql(first, "SELECT pg_walfile_name(pg_switch_wal())")
	moment := s.sql(first, aMomentOn)
	s.Await("the replica to have removed WAL that is not archived", func() error {
		s.sql(first, note("b")+"; SELECT pg_switch_wal(); CHECKPOINT")
		return expect("0")(s.sql(other(first), "CHECKPOINT; SELECT count(*) FROM pg_ls_waldir() WHERE name = '"+oldest+"'"), nil)
	})
	s.outputOf(s.everyday("switchover", shop))
	s.Await("the former primary to have removed it too", func() error {
		s.sql(other(first), note("c")+"; SELECT pg_switch_wal(); CHECKPOINT")
		return expect("0")(s.sql(first, "CHECKPOINT; SELECT count(*) FROM pg_ls_waldir() WHERE name = '"+oldest+"'"), nil)
	})
	require.NotContains(t, s.Kubectl("logs", first, "--container=postgres"), "setting the data aside", "waiting for the store is no reason for a rebuild")
	require.NoError(t, r.Start(t.Context()))
	kubetest.AwaitObject(s.Space, other(first), "to find no gap", func(pod *corev1.Pod) bool {
		status := protocol.StatusIn(pod.Annotations).Backups
		return status != nil && status.From.Equal(before.RecoverableFrom.Time)
	})
	s.outputOf(s.everyday("restore", shop, "--time="+moment, "--to=copy"))
	require.Equal(t, "a", s.sql("copy-0", allNotes))
}
