package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func (s *stage) askedSwitchover() string {
	s.t.Helper()
	return kubetest.Get[v1.Postgres](s.Space, "shop").Annotations[cluster.SwitchoverAnnotation]
}

func TestASwitchoverOutlastsTheOperatorAndHappensOnce(t *testing.T) {
	t.Parallel()
	s := newStage(t, 3)
	s.operator.Stop()
	command := s.start("switchover", "shop", "--to=shop-2", s.asReader("patch postgreses"))
	command.awaitSaid("waiting for the operator")
	request := s.askedSwitchover()

	s.operator.Start()
	require.Equal(t, protocol.Order{Action: protocol.Switchover, Candidate: "shop-2"}, s.awaitOrder("shop-0"))
	command.awaitSaid("a switchover from shop-0 was requested")
	s.lead("shop-2")
	require.Equal(t, "Done: shop-2 is the primary, and all members serve\n", command.succeeds())
	require.Empty(t, s.askedSwitchover())

	// A command that is killed leaves its request. Then a failover goes back to the first primary.
	s.operator.Stop()
	s.Kubectl("annotate", "pgs/shop", cluster.SwitchoverAnnotation+"="+request)
	s.lead("shop-0")
	s.Patch("shop", "deletionProtection: true")
	s.operator.Start()
	s.awaitReady()
	require.Empty(t, kubetest.Get[corev1.Pod](s.Space, "shop-0").Annotations[protocol.OrderAnnotation])
	require.Equal(t, "Done: shop-0 is the primary already\n", s.start("switchover", "shop", "--to=shop-0").succeeds())
}

func TestASwitchoverThatDoesNotHappenFailsAndIsWithdrawn(t *testing.T) {
	t.Parallel()
	s := newStage(t, 3)
	s.post("shop-0", `{"caughtUp": ["shop-1"]}`)
	command := s.start("switchover", "shop", "--to=shop-2")
	command.awaitSaid("no replica that could take over has caught up")
	s.AwaitCondition("shop", v1.ConditionReconciling, metav1.ConditionTrue, "SwitchingOver")
	command.interrupt()
	command.fails("has caught up", "the request is withdrawn")
	s.awaitReady()

	s.start("switchover", "shop", "--to=shop-2", "--timeout=3s").fails("not done after 3s")
	require.Empty(t, s.askedSwitchover())
	s.awaitReady()

	command = s.start("switchover", "shop", "--to=shop-2")
	command.awaitSaid("has caught up")
	s.Kubectl("annotate", "pgs/shop", "--overwrite", cluster.SwitchoverAnnotation+"=another")
	command.fails("withdrawn or replaced")
	require.Equal(t, "another", s.askedSwitchover())
	s.awaitReady()

	command = s.start("switchover", "shop", "--to=shop-2")
	command.awaitSaid("has caught up")
	s.lead("shop-1")
	command.fails("shop-1 has taken over, not shop-2")
}

func TestWhatCannotHappenIsNotAskedFor(t *testing.T) {
	t.Parallel()
	s := newStage(t, 1)
	s.start("switchover", "shop").fails("switchover of shop: there is no replica")
	s.start("switchover", "shop", "--to=shop-7").fails("shop-7 is not a member")
	s.start("backup", "shop").fails("it has no spec.backup")
	s.start("backup", "shop", "--type=some").fails("choose one of full, differential, incremental")
	s.start("restart", "till").fails(`"till" not found`, s.Name)
	s.start("restart").fails("give the name of one cluster")
	s.start("restart", "shop", "--timeout=-1s").fails("--timeout -1s")
	s.start("restart", "shop", s.asReader()).fails("too few rights", `cannot patch resource "statefulsets"`)
	for spec, cause := range map[string]string{"paused: true": "it is paused", "paused: false, hibernated: true": "it is hibernated"} {
		s.Patch("shop", spec+", "+someBackup)
		for _, name := range []string{"switchover", "restart", "backup"} {
			s.start(name, "shop").fails(cause)
		}
	}
	require.Empty(t, s.askedSwitchover())
	require.Empty(t, kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Spec.Template.Annotations[rollout.RestartAnnotation])
	require.Empty(t, s.Kubectl("get", "postgresbackups", "--output=name"))
}

func TestARestartEndsWhenEveryMemberIsNewAndServes(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2, "rollout: {policy: Manual}")
	primary, replica := s.awaitPod("shop-0", ""), s.awaitPod("shop-1", "")
	command := s.start("restart", "shop", s.asReader("patch statefulsets"))
	s.awaitPod("shop-1", replica.UID)
	command.awaitSaid("1 of 2 pods are new")
	s.follow("shop-1")
	require.Equal(t, protocol.Order{Action: protocol.Switchover, Candidate: "shop-1"}, s.awaitOrder("shop-0"))
	s.operator.Stop()
	s.lead("shop-1")
	s.operator.Start()
	s.awaitPod("shop-0", primary.UID)
	command.awaitSaid("2 of 2 pods are new")
	s.follow("shop-0")
	require.Equal(t, "Done: all members have restarted, and shop-1 is the primary\n", command.succeeds())

	command = s.start("restart", "shop")
	command.awaitSaid("pods are new")
	s.Patch("shop", "paused: true")
	command.fails("it is paused")
}

const someBackup = "backup: {repository: {s3: {bucket: backups}}}"

func TestABackupEndsWithWhatThePrimaryReports(t *testing.T) {
	t.Parallel()
	s := newStage(t, 1, someBackup)
	report := func(news string) { s.post("shop-0", `{"backups": {"surveyed": true, `+news+`}}`) }
	report(`"failure": "an earlier one failed"`)
	command := s.start("backup", "shop", "--type=incremental", "--name=first", s.asReader("create postgresbackups", "get postgresbackups"))
	command.awaitSaid("an earlier one failed")
	report(`"running": true`)
	command.awaitSaid("is taking backups")
	asked, moment := kubetest.Get[v1.PostgresBackup](s.Space, "first"), time.Now().Format(time.RFC3339)
	require.Equal(t, v1.PostgresBackupSpec{Cluster: "shop", Type: "incremental"}, asked.Spec)
	report(`"met": {"` + string(asked.UID) + `": {"label": "L", "type": "incremental", "start": "` + moment + `", "stop": "` + moment + `"}}`)
	require.Equal(t, "Done: the incremental backup L is in the repository\n", command.succeeds())
	s.start("backup", "shop", "--name=first").fails("already exists")

	command = s.start("backup", "shop")
	command.awaitSaid("waiting for shop-0 to begin")
	report(`"failure": "a page is corrupt"`)
	command.fails("a page is corrupt; it is tried until you delete PostgresBackup shop-")

	report(`"archiving": {"reason": "RepositoryRefused", "message": "wrong keys", "lasting": true}`)
	s.start("backup", "shop").fails("wrong keys")
}
