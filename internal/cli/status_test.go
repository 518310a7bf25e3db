package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestStatusShowsMembersAndWhatNeedsAttention(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2)
	reader := s.asReader()
	require.Regexp(t, `\APostgres `+s.Name+`/shop, version 17
Ready: all members are ready, and shop-0 is the primary

MEMBER   ROLE      STATE       LAG       RESTART PENDING   NODE
shop-0   primary   running     -         -                 -
shop-1   replica   streaming   1.5 KiB   -                 -

Last backup    none: there is no spec.backup
Certificates   authority expires in \d+y
               members expires in 36\dd

Not read
  disks, slots and connections: you may not create pods/exec
  PostgresDatabase resources: you may not list them
  PostgresRole resources: you may not list them
  PostgresBackup resources: you may not list them

Nothing needs attention.
\z`, s.start("status", "shop", reader).succeeds())

	s.serve("shop-0", "primary", `{"state": "running", "role": "primary", "pending_restart_reason": {"shared_buffers": {}}}`)
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "ParameterChanged")
	s.operator.Stop()
	s.serve("shop-1", "replica", `{"state": "crashed"}`)
	s.Patch("shop", "deletionProtection: true")
	var got overview.Overview
	require.NoError(t, json.Unmarshal([]byte(s.start("status", "-o", "json").succeeds()), &got))
	require.Equal(t, []cluster.Member{
		{Name: "shop-0", Primary: true, Serves: true, PendingParameters: []string{"shared_buffers"}},
		{Name: "shop-1", CaughtUp: true, Trouble: "is in the state crashed"},
	}, got.Members)
	var reasons []string
	for _, note := range got.Attention {
		reasons = append(reasons, note.Reason)
	}
	require.Equal(t, []string{"NotObserved", "MembersNotReady", "ParameterChanged"}, reasons)
	require.Equal(t, overview.Degraded, got.Health, "though the operator's last word is Ready")
	require.Equal(t, []string{"the usage of shop-0: its container does not run", "the usage of shop-1: its container does not run"}, got.Unread)

	s.Apply(kubetest.Cluster("till"))
	s.start("status").fails("name one of shop, till")
	require.Contains(t, s.start("status", "till").succeeds(), "the operator has not reported on it")
	s.start("status", "shop", "-o", "yaml").fails("choose one of text, json")
	s.start("status", "shop", s.as("get postgreses")).fails("too few rights", `cannot list resource "pods"`)
}

func TestStatusSaysWhatWaitsForWhat(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2)
	s.Apply(`{apiVersion: pgsteady.io/v1, kind: PostgresBackup, metadata: {name: nightly}, spec: {cluster: shop}}`)
	s.Apply(`{apiVersion: pgsteady.io/v1, kind: PostgresBackup, metadata: {name: of-another}, spec: {cluster: till}}`)
	s.post("shop-0", `{"caughtUp": []}`)
	switchover := s.start("switchover", "shop")
	switchover.awaitSaid("has caught up")
	s.Patch("shop", "databases: [{name: orders}]")
	watch := s.start("status", "shop", "--watch")
	watch.awaitIn(&watch.stdout, "\n  the switchover from shop-0, because no replica that could take over has caught up\n")
	watch.awaitIn(&watch.stdout, "\n  PostgresBackup nightly, because of NoRepository: Postgres shop has no spec.backup\n")
	watch.awaitIn(&watch.stdout, "\n  PostgresDatabase shop-orders, because of ")
	watch.interrupt()
	require.NotContains(t, watch.succeeds(), "of-another")
	switchover.interrupt()
	switchover.fails()
}

func TestTheFleetComesWorstFirstInAFixedNumberOfRequests(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2)
	s.Apply(kubetest.Cluster("asleep", "hibernated: true"))
	s.AwaitCondition("asleep", v1.ConditionReady, metav1.ConditionTrue, "Hibernated")
	s.Apply(kubetest.Cluster("refused", "parameters: {max_connections: 1}"))
	s.AwaitStalled("refused", v1.ReasonInvalidSpec)
	s.operator.Stop()
	s.setReady("shop-0", "False")
	s.Kubectl("create", "clusterrole", s.Name, "--verb=list", "--resource=postgreses.pgsteady.io,statefulsets,pods,configmaps,persistentvolumeclaims")
	s.Kubectl("create", "clusterrolebinding", s.Name, "--clusterrole="+s.Name, "--serviceaccount="+s.Name+":default")
	user := "system:serviceaccount:" + s.Name + ":default"
	kubeconfig, err := s.API.ServiceAccountKubeconfig(t.Context(), s.Name, "default")
	require.NoError(t, err)
	s.Await("the rights", func() error {
		_, err := s.Try("", "auth", "can-i", "list", "pods", "--kubeconfig="+kubeconfig)
		return err
	})

	for at := range 10 {
		s.Apply(kubetest.Cluster(fmt.Sprint("new", at)))
	}
	var fleet overview.Fleet
	require.NoError(t, json.Unmarshal([]byte(s.start("status", "-A", "-o", "json", "--kubeconfig="+kubeconfig).succeeds()), &fleet))
	var own []string
	for _, cluster := range fleet {
		if cluster.Namespace == s.Name {
			own = append(own, cluster.Name+" "+string(cluster.Health))
		}
	}
	require.Len(t, own, 13)
	require.Equal(t, []string{"shop Down", "refused Failing", "new0 Degraded", "asleep Healthy"}, slices.Delete(own, 3, 12))
	s.Await("the audit log", func() error {
		requests, err := s.API.RequestsWhere(func(r testenv.Request) bool { return r.User == user && r.Resource != "" && r.Verb != "create" })
		if err == nil && len(requests) != 6 {
			err = fmt.Errorf("it has %v", requests)
		}
		return err
	})

	require.Regexp(t, `(?s)\ANAMESPACE +NAME +HEALTH +MEMBERS +PRIMARY +LAG +LAST BACKUP +ATTENTION\n.*`+
		s.Name+` +shop +Down +1/2 +shop-0 +1.5 KiB +- +MembersNotReady\n.*`+
		s.Name+` +asleep +Healthy +0/0 +- +- +- +Hibernated\n.*\n\d+ down, \d+ failing, \d+ degraded, .*\d+ healthy\n\z`, s.start("status", "-A").succeeds())
	s.start("status", "shop", "-A").fails("not both")
	s.start("status", "-A", s.asReader()).fails("too few rights")

	keyboard, terminal, err := pty.Open()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Rows: 8, Cols: 300}))
	watch := s.startWith(nil, terminal, "status", "-A", "--watch")
	go func() { _, _ = io.Copy(&watch.stdout, keyboard) }()
	watch.awaitIn(&watch.stdout, " more lines\r\n\x1b[H\x1b[J")
	require.Equal(t, 7, strings.Count(strings.Split(watch.stdout.String(), "\x1b[H\x1b[J")[1], "\n"), "the worst stay on the screen")
	watch.interrupt()
	watch.succeeds()
}

func TestAWatchPrintsEachChangeOnceAndOutlastsAFailure(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2)
	s.operator.Stop()
	s.start("status", "till", "--watch").fails(`"till" not found`)
	account := s.asReader()
	watch := s.start("status", "shop", "--watch", "-o", "json", account)
	watch.awaitIn(&watch.stdout, `"health":"Healthy"`)
	s.Await("more readings", func() error {
		requests, err := s.API.RequestsWhere(func(r testenv.Request) bool {
			return r.Resource == "postgreses" && strings.Contains(r.User, s.Name+":person-")
		})
		if err == nil && len(requests) < 3 {
			err = fmt.Errorf("there were %d", len(requests))
		}
		return err
	})
	s.setReady("shop-1", "False")
	watch.awaitIn(&watch.stdout, `"health":"Degraded"`)
	var seen []overview.Health
	for line := range strings.Lines(watch.stdout.String()) {
		var got overview.Overview
		require.NoError(t, json.Unmarshal([]byte(line), &got))
		seen = append(seen, got.Health)
	}
	require.Equal(t, []overview.Health{overview.Healthy, overview.Degraded}, seen)

	s.Kubectl("delete", "pgs/shop")
	watch.awaitSaid(`"shop" not found`)
	s.Apply(kubetest.Cluster("shop"))
	watch.awaitIn(&watch.stdout, "the operator has not reported on it")
	watch.interrupt()
	watch.succeeds()
}
