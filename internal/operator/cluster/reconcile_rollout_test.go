package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func (s shop) awaitReplacement(old *corev1.Pod) {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, old.Name, "to be replaced", func(now *corev1.Pod) bool { return now.UID != old.UID })
}

func (s shop) restartWithGrace(seconds, spec string) {
	s.T.Helper()
	s.operator.Stop()
	s.operator.SetRules("package postgres\npod: spec: terminationGracePeriodSeconds: " + seconds)
	s.Patch("shop", spec)
	s.operator.Start()
}

func TestNewRulesReplaceAPodOnlyWithARealEditOrOnRequest(t *testing.T) {
	t.Parallel()
	s := runningShop(t, agent("containerPort: 9114", "1"))
	pod := s.awaitPod("shop-0")
	requireHeld := func() {
		held := s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "PodOutdated")
		require.Empty(t, held.Status.Rollout.Superseded)
		s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
		require.Equal(t, pod.UID, s.awaitPod("shop-0").UID)
	}
	s.restartWithGrace("301", agent("containerPort: 9114, protocol: TCP", "1000m")+", "+deletePolicy)
	requireHeld()
	s.Patch("shop", "deletionPolicy: Retain")
	requireHeld()
	require.Contains(t, meta.FindStatusCondition(s.resource().Status.Conditions, v1.ConditionRestartPending).Message, "kubectl rollout restart")

	s.Kubectl("rollout", "restart", "statefulset/shop")
	s.awaitReplacement(pod)
	s.serve()
	kubetest.AwaitObject(s.Space, "shop", "to hold the next one", func(now *v1.Postgres) bool { return !now.Status.Rollout.Released })

	pod = s.awaitPod("shop-0")
	s.restartWithGrace("302", agent("containerPort: 9114", "2"))
	s.awaitReplacement(pod)
}

func TestAScaleDownOrdersASwitchoverAndThePodWithoutTheLockLosesItsLabel(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	lead := func(name string) {
		s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", "metadata: {annotations: {leader: "+name+"}}")
		s.Merge(&corev1.Pod{}, name, "metadata: {labels: {pgsteady.io/role: primary}, annotations: {pgsteady.io/order: null, status: '"+patroniStatus("primary", 0)+"'}}")
	}
	lead("shop-1")
	kubetest.AwaitObject(s.Space, "shop-0", "to lose its label", func(pod *corev1.Pod) bool { return pod.Labels[patroni.RoleLabel] == "" })
	s.AwaitEvent("Normal Unlabelled: shop-0")
	require.Equal(t, patroni.Primary, s.awaitPod("shop-1").Labels[patroni.RoleLabel])

	s.Merge(&corev1.Pod{}, "shop-0", "metadata: {annotations: {status: '"+patroniStatus("replica", 0)+"'}}")
	s.Merge(&corev1.Pod{}, "shop-1", `metadata: {annotations: {pgsteady.io/bulletin: '{"caughtUp": ["shop-0"]}'}}`)
	s.Kubectl("scale", "pgs/shop", "--replicas=1")
	ordered := kubetest.AwaitObject(s.Space, "shop-1", "to get an order", func(pod *corev1.Pod) bool { return pod.Annotations[protocol.OrderAnnotation] != "" })
	require.Equal(t, protocol.Order{Action: protocol.Switchover, Candidate: "shop-0"}, protocol.OrderIn(ordered.Annotations))
	require.EqualValues(t, 2, *kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Spec.Replicas)
	require.Equal(t, "1 2 pgsteady.io/cluster=shop,pgsteady.io/component=postgres",
		s.Kubectl("get", "pgs/shop", "--subresource=scale", "--output=jsonpath={.spec.replicas} {.status.replicas} {.status.selector}"))

	lead("shop-0")
	resource := s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	require.EqualValues(t, 1, resource.Status.Instances)
	require.Nil(t, kubetest.Get[corev1.PersistentVolumeClaim](s.Space, "pgsteady-shop-1").DeletionTimestamp)
}

func TestBadAvailabilityIsRefusedByField(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create(kubetest.Cluster("shop", "instances: 2"))
	for spec, field := range map[string]string{
		"replication: {synchronous: 0, strict: true}": "spec.replication.strict",
		"replication: {synchronous: -1}":              "spec.replication.synchronous",
		"replication: {synchronous: 2, strict: true}": "spec.replication.synchronous",
		"failover: {ttl: 19s}":                        "spec.failover.ttl",
		"failover: {ttl: 1h1s}":                       "spec.failover.ttl",
		"failover: {ttl: 20500ms}":                    "spec.failover.ttl",
		"failover: {maximumLag: -1}":                  "spec.failover.maximumLag",
		"failover: {maximumLag: 1m}":                  "spec.failover.maximumLag",
		"rollout: {policy: manual}":                   "spec.rollout.policy",
		"rollout: {windows: ['Sa 01:00-02:00']}":      "spec.rollout.windows[0]",
		"rollout: {windows: ['01:00-24:30']}":         "spec.rollout.windows[0]",
	} {
		require.ErrorContains(t, s.tryPatch(spec), field, spec)
	}
	s.Patch("shop", "replication: {strict: true}, failover: {ttl: 1m30s, maximumLag: 0}, rollout: {windows: ['Fri-Mon,Wed 22:00-24:00']}")
	_, err := s.Try("", "scale", "pgs/shop", "--replicas=1")
	require.ErrorContains(t, err, "no commit could ever finish")
}
