package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const fenceRules = `package postgres
objects: NetworkPolicy: "\(cluster.name)-fence": {
	apiVersion: "networking.k8s.io/v1"
	spec: {podSelector: matchLabels: cluster.selector, ingress: [{ports: [{port: 5432}]}]}
}`

// noteRules render a ConfigMap for each sidecar, and fail while the parameter extra.fail is set.
const noteRules = `package postgres
for sidecar in resource.spec.sidecars {
	objects: ConfigMap: "\(cluster.name)-\(sidecar.name)": {apiVersion: "v1", data: image: sidecar.image}
}
if resource.spec.parameters["extra.fail"] != _|_ {
	objects: Secret: "\(cluster.name)-superuser": data: password: "conflicting"
}`

func shopWithRules(t *testing.T, rules string, spec ...string) shop {
	t.Helper()
	s := newShop(t)
	s.operator.SetRules(rules)
	s.operator.Start()
	s.run(spec...)
	return s
}

func TestAnObjectOfAnyKindFromExtraRulesIsAppliedRepairedAndPruned(t *testing.T) {
	t.Parallel()
	s := shopWithRules(t, fenceRules)
	fence := kubetest.Get[networkingv1.NetworkPolicy](s.Space, "shop-fence")
	require.True(t, metav1.IsControlledBy(fence, s.resource()))

	s.Kubectl("patch", "networkpolicy", "shop-fence", "--type=merge", "--patch", "spec: {ingress: [{}], egress: [{}]}")
	repaired := kubetest.AwaitObject(s.Space, "shop-fence", "to be repaired", func(now *networkingv1.NetworkPolicy) bool { return now.Spec.Egress == nil })
	require.Equal(t, fence.Spec, repaired.Spec)
	require.NoError(t, s.Client.Delete(t.Context(), fence))
	kubetest.AwaitObject(s.Space, "shop-fence", "to be back", func(now *networkingv1.NetworkPolicy) bool { return now.UID != fence.UID })

	s.operator.SetRules("")
	s.operator.Restart()
	s.AwaitGone("networkpolicy", "shop-fence")
	s.AwaitEvent("Normal Pruned: Pruned NetworkPolicy shop-fence")
}

func TestAKindThatTheOperatorMayNotTouchIsReported(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.operator.SetRules(`package postgres
objects: Ingress: "\(cluster.name)-door": {apiVersion: "networking.k8s.io/v1", spec: defaultBackend: service: {name: "web", port: number: 80}}`)
	s.operator.Start()
	s.create(kubetest.Cluster("shop"))
	require.Contains(t, s.AwaitStalled("shop", "RequestRefused"), "ingresses.networking.k8s.io is forbidden")
	s.Grant(networkingv1.GroupName, "ingresses")
	s.awaitPod("shop-0")
	require.True(t, s.exists("ingress/shop-door"))
}

func TestWhatWasRemovedWhileRendersFailedIsPrunedAfterwards(t *testing.T) {
	t.Parallel()
	s := shopWithRules(t, noteRules, manual, "sidecars: [{name: a, image: a}, {name: b, image: b}, {name: c, image: c}]")
	s.Patch("shop", "sidecars: [{name: b, image: b}, {name: c, image: c}]")
	s.AwaitGone("configmap", "shop-a")

	s.awaitPass()
	since := time.Now()
	s.Patch("shop", "sidecars: [{name: c, image: c}], parameters: {extra.fail: true}")
	require.Contains(t, s.AwaitStalled("shop", "RenderFailed"), "data.password")
	s.operator.Restart()
	s.awaitPass()
	require.Empty(t, s.ObjectWrites(since))

	s.Patch("shop", "parameters: null")
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	require.False(t, s.exists("configmap/shop-b"))
	require.True(t, s.exists("configmap/shop-c"))
}

func TestAFailedReadChangesNothingAndWhatWasRemovedMeanwhileIsPrunedAfterwards(t *testing.T) {
	t.Parallel()
	s := shopWithRules(t, noteRules, manual, "sidecars: [{name: a, image: a}]")
	s.awaitPass()
	data := s.storedData()
	s.operator.Stop()
	// A Secret that the cache lacks has to be read, before anyone may conclude that it is gone.
	s.Kubectl("label", "secret", "shop-superuser", "app.kubernetes.io/managed-by-")
	unreadable := s.operator.Faults.Fail("get secrets shop-superuser")
	s.Patch("shop", "sidecars: []")
	since := time.Now()
	s.operator.Start()
	s.AwaitCondition("shop", v1.ConditionReconciling, metav1.ConditionTrue, "Retrying")
	require.Empty(t, s.ObjectWrites(since))

	unreadable.Heal()
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	require.False(t, s.exists("configmap/shop-a"))
	require.Equal(t, data, s.storedData())
}
