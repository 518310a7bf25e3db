package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func label(value string) string { return "podTemplate: {metadata: {labels: {round: " + value + "}}}" }

func TestARolloutAndAScaleDownSwitchOverOnceEach(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	first := s.start("instances: 3").Status.Primary
	w, timeline := s.startWriter(), s.timeline(first)

	since, lives := time.Now(), s.livesOf(first)
	s.Patch(shop, "resources: {requests: {cpu: 512}}")
	s.requireCause(shop, "Unschedulable", "fits no node")
	s.Poke(shop)
	require.Len(t, s.replaced(since), 1, "a change that cannot start stops at one replica")
	s.Patch(shop, "resources: null")
	require.Equal(t, first, s.awaitReady().Status.Primary)
	require.Equal(t, lives, s.livesOf(first))
	require.Len(t, s.replaced(since), 2)
	_, failures := w.counts()
	require.Zero(t, failures)

	since = time.Now()
	s.Patch(shop, label("one"))
	second := s.awaitReady().Status.Primary
	require.Equal(t, "one one one", s.Kubectl("get", "pods", "--output=jsonpath={.items[*].metadata.labels.round}"))
	replaced := s.replaced(since)
	require.ElementsMatch(t, []string{"shop-0", "shop-1", "shop-2"}, replaced)
	require.Equal(t, first, replaced[2], "the primary goes last")
	require.Equal(t, timeline+1, s.timeline(second))
	require.Contains(t, s.Kubectl("events", "--for=pgs/"+shop), second+" takes over")

	s.lead("shop-2")
	timeline = s.timeline("shop-2")
	s.Kubectl("scale", "pgs", shop, "--replicas=2")
	require.Equal(t, timeline+1, s.timeline(s.awaitReady().Status.Primary))
	require.NotContains(t, s.Objects(shop), "pod/shop-2")
	require.Nil(t, kubetest.Get[corev1.PersistentVolumeClaim](s.Space, "pgsteady-shop-2").DeletionTimestamp, "Retain keeps a retired claim")

	s.Kubectl("scale", "pgs", shop, "--replicas=3")
	require.NotEqual(t, "shop-2", s.awaitReady().Status.Primary)
	w.requireAllKept()
	s.awaitAnswer("shop-2", fmt.Sprintf("SELECT max(id) >= %d FROM ledger", w.acknowledged[len(w.acknowledged)-1]), "t")

	s.Patch(shop, "instances: 2, deletionPolicy: Delete")
	s.AwaitGone("pvc", "pgsteady-shop-2")
}

func (s site) livesOf(pod string) string {
	s.T.Helper()
	return s.Kubectl("get", "pod", pod, "--output=jsonpath={.metadata.uid} {.status.containerStatuses[*].containerID}") +
		s.sql(pod, "SELECT pg_postmaster_start_time()")
}

func TestANewOperatorFinishesARolloutAndStartsNone(t *testing.T) {
	s := newSite(t)
	primary := s.start("instances: 2", "pooler: {instances: 1}", "monitoring: {enabled: true}").Status.Primary
	s.sql(primary, "CREATE ROLE app LOGIN PASSWORD 'p'; GRANT CREATE ON SCHEMA public TO app")
	uri := "postgresql://app:p@shop-pooler." + s.Name + ".svc/postgres"
	poolers, pooled := s.poolerPods(), s.startWriterAt(uri, time.Minute)
	// A transaction that never ends keeps the pause going for long enough to be seen.
	endless := s.connect(uri)
	_, err := endless.Exec(t.Context(), "BEGIN; SELECT")
	require.NoError(t, err)
	s.sql(primary, "CREATE SCHEMA postgres") // The two writers get a table each.
	w, timeline, since := s.startWriter(), s.timeline(primary), time.Now()
	s.Patch(shop, label("one"))
	s.Await("the first step", func() error { return expect(fmt.Sprint([]string{other(primary)}))(fmt.Sprint(s.replaced(since)), nil) })
	s.Kubectl("delete", "pods", "--namespace=pgsteady-system", "--all", "--grace-period=1", "--wait=false")
	s.withoutOperator(func() {
		next := s.NewOperator()
		next.Start()
		s.awaitMetric(poolers[0], "pgbouncer_paused 1")
		next.Stop()
		pooled.awaitCommits()
		s.awaitMetric(poolers[0], "pgbouncer_paused 0")
		pooled.requireAllKept()
		require.Zero(t, pooled.failures, "with no operator, and beside an endless transaction")
		next.Start()
		require.Equal(t, timeline+1, s.timeline(s.awaitReady().Status.Primary))
		require.Equal(t, []string{other(primary), primary}, s.replaced(since), "no member restarts twice")

		since = time.Now()
		lives := s.livesOf("shop-0") + s.livesOf("shop-1")
		next.SetRules("package postgres\npod: spec: terminationGracePeriodSeconds: 99\n" +
			"poolerPod: spec: terminationGracePeriodSeconds: 99\nparameters: shared_buffers: \"64MB\"\n")
		next.Restart()
		defer next.Stop()
		held := s.AwaitCondition(shop, v1.ConditionRestartPending, "True", "PodOutdated")
		require.Contains(t, fmt.Sprint(held.Status.Conditions), "kubectl rollout restart")
		s.Patch(shop, "parameters: {work_mem: 5MB}")
		s.awaitReady()
		require.Empty(t, s.replaced(since), "neither new rules nor another edit replace a pod")
		require.Equal(t, lives, s.livesOf("shop-0")+s.livesOf("shop-1"))
		require.Equal(t, poolers, s.poolerPods())
		require.Equal(t, "t", s.sql("shop-0", "SELECT pending_restart FROM pg_settings WHERE name = 'shared_buffers'"))

		s.Kubectl("rollout", "restart", "statefulset", shop)
		s.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
		s.awaitReady()
		require.Len(t, s.replaced(since), 2)
		require.NotSubset(t, poolers, s.poolerPods())
	})
	w.requireAllKept()
}

func TestManualHoldsEveryRestartUntilAWindow(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	window := func(from time.Time) string {
		return fmt.Sprintf("rollout: {policy: Manual, windows: [%q]}", from.UTC().Format("Mon 15:04-")+from.Add(2*time.Hour).UTC().Format("15:04"))
	}
	primary := s.start(window(time.Now().Add(48 * time.Hour))).Status.Primary
	lives := s.livesOf(primary)
	s.Patch(shop, "parameters: {max_connections: 150}")
	s.AwaitCondition(shop, v1.ConditionRestartPending, "True", "ParameterChanged")
	s.Patch(shop, label("one"))
	s.AwaitCondition(shop, v1.ConditionRestartPending, "True", "PodOutdated")
	s.awaitReady()
	require.Equal(t, lives, s.livesOf(primary))

	s.Patch(shop, window(time.Now().Add(-time.Hour)))
	s.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
	s.awaitAnswer(primary, "SHOW max_connections", "150")
	require.Equal(t, "one", kubetest.Get[corev1.Pod](s.Space, primary).Labels["round"])
}
