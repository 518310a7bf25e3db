package cluster_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestOnlyATaintThatAnnouncesADrainMovesThePrimary(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
	require.NoError(t, s.Client.Create(t.Context(), node))
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "shop-0"}, Target: corev1.ObjectReference{Kind: "Node", Name: node.Name}}
	require.NoError(t, s.Client.SubResource("binding").Create(t.Context(), s.awaitPod("shop-0"), binding))
	taint := func(taints ...string) {
		s.Merge(node, node.Name, "spec: {taints: ["+strings.Join(taints, ", ")+"]}")
	}
	taint("{key: DeletionCandidateOfClusterAutoscaler, effect: PreferNoSchedule}", "{key: karpenter.sh/disrupted, effect: PreferNoSchedule}",
		"{key: dedicated, effect: NoSchedule}", "{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}")
	s.Merge(&corev1.Pod{}, "shop-0", `metadata: {annotations: {pgsteady.io/bulletin: '{"caughtUp": ["shop-1"]}'}}`)
	s.operator.Restart() // Its first pass has the node as it is now.
	s.awaitPass()
	require.Empty(t, s.awaitPod("shop-0").Annotations[protocol.OrderAnnotation])

	for _, key := range []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"} {
		taint("{key: " + key + ", effect: NoSchedule}")
		require.Equal(t, protocol.Order{Action: protocol.Switchover, Candidate: "shop-1"}, s.awaitOrder("shop-0"))
		taint()
		s.operator.Stop()
		s.Merge(&corev1.Pod{}, "shop-0", "metadata: {annotations: {pgsteady.io/order: null}}")
		s.operator.Start()
		s.awaitPass()
		require.Empty(t, s.awaitPod("shop-0").Annotations[protocol.OrderAnnotation])
	}
}

func (s shop) awaitOrder(name string) protocol.Order {
	s.T.Helper()
	pod := kubetest.AwaitObject(s.Space, name, "to get an order", func(pod *corev1.Pod) bool { return pod.Annotations[protocol.OrderAnnotation] != "" })
	return protocol.OrderIn(pod.Annotations)
}
