package cluster_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/otlptest"
)

func scrapedShop(t *testing.T) shop {
	t.Helper()
	s := newShop(t)
	s.operator.Options.MetricsAddress = s.FreeAddress()
	return s
}

func TestTheTraceOfAPassHasItsPartsAndItsIDIsInEveryLogLine(t *testing.T) {
	receiver := otlptest.Start(t)
	s := scrapedShop(t)
	fault := s.operator.Faults.Fail("patch services shop-rw")
	s.operator.Start()
	s.create(kubetest.Cluster("shop", "instances: 2"))
	failed := s.AwaitTrace(receiver, "pass Postgres, root, failed, pgsteady.result=failed, pgsteady.reason=Retrying", "apply, failed")
	s.operator.AwaitLog("level=ERROR", kubetest.ErrInjected.Error(), "trace_id="+failed)
	fault.Heal()
	s.serve()
	s.AwaitTrace(receiver, "pass Postgres, root, pgsteady.kind=Postgres, pgsteady.namespace="+s.Name+", pgsteady.name=shop, pgsteady.verdict=Ready",
		"render", "apply, pgsteady.objects.applied=0", "prune")

	restarts := []string{"action=Switchover", "goal=ScalingDown"}
	s.operator.AwaitMetric(0, "pgsteady_restarts_total", restarts...)
	s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", "metadata: {annotations: {leader: shop-1}}")
	s.Merge(&corev1.Pod{}, "shop-0", "metadata: {annotations: {status: '"+patroniStatus("replica", 0)+"'}}")
	s.Merge(&corev1.Pod{}, "shop-1", `metadata: {labels: {pgsteady.io/role: primary}, annotations: {
		pgsteady.io/bulletin: '{"caughtUp": ["shop-0"]}', status: '`+patroniStatus("primary", 0)+`'}}`)
	s.Patch("shop", "instances: 1")
	switched := s.AwaitTrace(receiver, "pass Postgres", "step, pgsteady.action=Switchover, pgsteady.goal=ScalingDown, pgsteady.subject=shop-1")
	s.operator.AwaitLog("reason=Switchover", "trace_id="+switched)
	s.operator.AwaitMetric(1, "pgsteady_restarts_total", restarts...)
	require.Equal(t, s.operator.Logs("reconcileID="), s.operator.Logs("trace_id="))
}

func TestNoKeyOrPasswordOfAClusterIsExportedEvenWhenAnErrorQuotesIt(t *testing.T) {
	receiver := otlptest.Start(t)
	s := scrapedShop(t)
	s.operator.SetRules(noteRules)
	s.operator.Start()
	s.run()
	s.Patch("shop", "parameters: {extra.fail: 'on'}")
	s.AwaitTrace(receiver, "pass Postgres, pgsteady.verdict=Stalled, pgsteady.reason=RenderFailed", "render, failed")
	exported := s.operator.Scrape()
	s.operator.Stop()
	require.Contains(t, receiver.Text("metrics"), "pgsteady.passes")
	exported += receiver.Text("traces") + receiver.Text("metrics")

	require.NotContains(t, exported, "conflicting", "the text of an error")
	require.NotContains(t, exported, string(kubetest.Get[corev1.Secret](s.Space, "shop-superuser").Data["password"]))
	var secrets corev1.SecretList
	require.NoError(t, s.Client.List(t.Context(), &secrets))
	keys := 0
	for _, secret := range secrets.Items {
		for _, value := range secret.Data {
			if _, key, isKey := strings.Cut(string(value), "PRIVATE KEY-----\n"); isKey {
				require.NotContains(t, exported, strings.Fields(key)[0])
				keys++
			}
		}
	}
	require.GreaterOrEqual(t, keys, 2)
}

func TestPassesAndTheShutdownGoOnWhileTheCollectorHangs(t *testing.T) {
	receiver := otlptest.Start(t)
	receiver.Hang()
	// No export ends before the test does, and the queue is full at once.
	for _, limit := range []string{"OTEL_EXPORTER_OTLP_TIMEOUT", "OTEL_BSP_EXPORT_TIMEOUT", "OTEL_METRIC_EXPORT_TIMEOUT"} {
		t.Setenv(limit, "36000000")
	}
	t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "2")
	s := scrapedShop(t)
	s.operator.Start()
	s.create(kubetest.Cluster("shop"))
	s.Await("both exports to hang", func() error {
		if receiver.Text("traces") == "" || receiver.Text("metrics") == "" {
			return errors.New("one has not begun")
		}
		return nil
	})
	s.serve()
	s.operator.AwaitMetric(1, "pgsteady_resource_condition", "name=shop", "condition=Ready")
	require.Len(t, receiver.Requests(), 2)
	s.operator.Stop()
	require.NotEmpty(t, s.operator.Logs("The last telemetry was not sent"))
}

func TestMetricsFollowAClusterAndCostNoRequest(t *testing.T) {
	t.Parallel()
	s := scrapedShop(t)
	o := s.operator
	o.SetRules(noteRules)
	o.Start()
	o.AwaitMetric(0, "pgsteady_passes_total", "kind=Postgres", "result=failed")
	s.run(manual, agent("containerPort: 9114", "1"))
	about := []string{"kind=Postgres", "resource_namespace=" + s.Name, "name=shop"}
	o.AwaitMetric(1, "pgsteady_resource_condition", append(about, "condition=Ready", "reason=Ready")...)
	o.AwaitMetric(0, "pgsteady_resource_condition", append(about, "condition=Stalled")...)
	o.AwaitMetric(0, "pgsteady_objects_total", "kind=Postgres", "outcome=pruned")

	since := s.AwaitRest()
	applied := o.Metric("pgsteady_objects_total", "kind=Postgres", "outcome=applied")
	require.GreaterOrEqual(t, applied[0], float64(len(kubetest.Kept("shop", 1))))
	require.Empty(t, s.Requests(since))
	skipped := o.Metric("pgsteady_objects_total", "kind=Postgres", "outcome=skipped")[0]
	s.awaitPass()
	require.Equal(t, applied, o.Metric("pgsteady_objects_total", "kind=Postgres", "outcome=applied"))
	require.Greater(t, o.Metric("pgsteady_objects_total", "kind=Postgres", "outcome=skipped")[0], skipped)
	require.Positive(t, slices.Min(slices.Concat(o.Metric("pgsteady_passes_total", "kind=Postgres", "result=ready"),
		o.Metric("pgsteady_pass_duration_seconds_sum", "kind=Postgres")[:1], o.Metric("pgsteady_render_duration_seconds_sum", "kind=Postgres")[:1])))

	s.Patch("shop", "sidecars: []")
	o.AwaitMetric(1, "pgsteady_objects_total", "kind=Postgres", "outcome=pruned")
	o.AwaitMetric(1, "pgsteady_resource_condition", append(about, "condition=RestartPending")...)
	s.Kubectl("delete", "pgs/shop")
	s.Await("its series to go", func() error {
		if strings.Contains(o.Scrape(), s.Name) {
			return errors.New("some are left")
		}
		return nil
	})
	require.Empty(t, o.Logs("trace_id"), "traces are off without OTEL_* variables")
}
