package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestAHibernatedClusterWakesWithEveryRowOrSaysThatTheyAreLost(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.start("instances: 2")
	w := s.startWriter()
	hibernate := func() {
		s.Patch(shop, "hibernated: true")
		s.AwaitCondition(shop, v1.ConditionReady, "True", "Hibernated")
		require.Empty(t, s.Kubectl("get", "pods", "--output=name"))
	}
	hibernate()
	s.Patch(shop, "hibernated: false")
	s.awaitReady()
	w.requireAllKept()
	if !testenv.Long() {
		return
	}

	hibernate()
	s.Kubectl("delete", "pvc", "--all")
	s.Patch(shop, "hibernated: false")
	_, command, found := strings.Cut(s.AwaitStalled(shop, "DataLost"), "start empty with: kubectl ")
	require.True(t, found)
	require.Error(t, w.once("SELECT"), "it serves nothing")
	s.Kubectl(strings.Fields(command)...)
	require.Empty(t, s.sql(s.awaitReady().Status.Primary, "SELECT to_regclass('ledger')"))
}

// crash stops every process of a member's PostgreSQL and Patroni, so that none can tidy up.
const crash = `for pid in $(ls /proc | grep -E '^[0-9]+$'); do [ $pid = 1 ] || [ $pid = $$ ] || kill -STOP $pid 2>/dev/null || true; done`

func (s site) kill(pods ...string) {
	s.T.Helper()
	for _, pod := range pods {
		s.shell(pod, crash)
	}
	s.Kubectl(append([]string{"delete", "pod", "--grace-period=1"}, pods...)...)
}

func TestTheMostAdvancedVolumeLeadsAfterACrashAndAfterMembersDiverged(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	manifest := kubetest.Cluster(shop, "instances: 2", heldBack)
	again := func(first, second string) string {
		s.Kubectl("delete", "pgs", shop)
		s.AwaitObjects(shop, kubetest.Kept(shop, 2))
		s.Apply(manifest)
		s.admit(first, second)
		return s.awaitReady().Status.Primary
	}
	s.Apply(manifest)
	s.admit("shop-0", "shop-1")
	primary := s.awaitReady().Status.Primary
	replica := other(primary)
	w := s.startWriter()
	s.kill(replica)
	w.awaitCommits()
	s.kill(primary)
	require.Equal(t, primary, again(replica, primary), "its last commits are in its WAL alone")
	w.requireAllKept()

	// The old primary gets more WAL, and the replica a newer timeline.
	s.shell(primary, "kill -STOP "+s.sql(primary, "SELECT pid FROM pg_stat_replication"))
	s.sql(primary, "SET synchronous_commit = local; INSERT INTO ledger SELECT -generate_series(1, 3000)")
	abandoned := s.sql(primary, "SELECT pg_current_wal_flush_lsn()")
	s.kill(primary)
	s.awaitAnswer(replica, "SELECT pg_is_in_recovery()", "f")
	s.sql(replica, "INSERT INTO ledger VALUES (0)")
	require.Equal(t, "t", s.sql(replica, "SELECT pg_current_wal_lsn() < '"+abandoned+"'"))
	s.kill(replica)
	require.Equal(t, replica, again(primary, replica))
	w.requireStored(append(w.acknowledged, 0))
	s.awaitAnswer(primary, "SELECT min(id) FROM ledger", "0")
}

func TestASynchronousClusterComesBackFromACrashOfAllMembers(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	manifest := kubetest.Cluster(shop, "instances: 2", "replication: {synchronous: 1, strict: true}", heldBack)
	s.Apply(manifest)
	s.admit("shop-0", "shop-1")
	primary := s.awaitReady().Status.Primary
	w := s.startWriter()
	require.Equal(t, "quorum", s.sql(primary, "SELECT sync_state FROM pg_stat_replication"))
	s.kill(primary, other(primary))
	s.Kubectl("delete", "pgs", shop)
	s.AwaitObjects(shop, kubetest.Kept(shop, 2))
	s.Apply(manifest)
	s.admit(other(primary), primary)
	s.awaitReady()
	w.requireAllKept()
}

func TestAPrimaryLostBeforeItIsClonedIsReportedAsDataLost(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	s.start()
	// A clone's checkpoint waits for as long as the checkpointer is stopped.
	s.shell("shop-0", "kill -STOP "+s.sql("shop-0", "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"))
	s.Patch(shop, "instances: 2")
	s.awaitMessage("shop-1 is in the state creating replica")
	s.Kubectl("delete", "pvc", "pgsteady-shop-0", "--wait=false")
	s.kill("shop-0")
	s.AwaitStalled(shop, "DataLost")
}

func TestLostAndEditedSecretsHeal(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2", "databases: [{name: orders}]", "roles: [{name: app, access: [{database: orders, level: Owner}]}]").Status.Primary
	lives := s.lives()
	logsIn := func(secret string) {
		s.Await("a login with "+secret, func() error {
			var found corev1.Secret
			if err := s.Client.Get(t.Context(), client.ObjectKey{Name: secret}, &found); err != nil {
				return err
			}
			w := writer{site: s, config: connectionTo(t, string(found.Data["uri"]))}
			return w.once("SELECT")
		})
	}
	s.Kubectl("patch", "secret", "shop-superuser", `--patch={"stringData": {"password": "it's a choice", "host": "wrong"}}`)
	kubetest.AwaitObject(s.Space, "shop-superuser", "to follow", func(secret *corev1.Secret) bool {
		return strings.Contains(string(secret.Data["uri"]), "choice") && string(secret.Data["host"]) != "wrong"
	})
	logsIn("shop-superuser")

	s.Kubectl("delete", "secrets", "--all")
	logsIn("shop-superuser")
	logsIn("shop-app")
	s.sql(primary, "SELECT pg_terminate_backend(pid) FROM pg_stat_replication; CREATE TABLE later ()")
	s.awaitAnswer(other(primary), "SELECT count(*) FROM later", "0")
	s.awaitReady()
	require.Equal(t, lives, s.lives())
}
