package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestNewClustersThatHangHoldUpNoOther(t *testing.T) {
	t.Parallel()
	const hanging = 6
	s := newShop(t)
	hang := s.operator.Faults.Stall("patch secrets hanging.*")
	defer hang.Heal()
	for number := range hanging {
		s.create(kubetest.Cluster(fmt.Sprint("hanging", number)))
	}
	s.operator.Start()
	s.AwaitHit(hang)
	s.create(kubetest.Cluster("shop"))
	kubetest.AwaitObject(s.Space, "shop", "to be made", func(*appsv1.StatefulSet) bool { return true })
	require.Empty(t, s.operator.Logs("level=ERROR"), "no hanging pass had to time out for that")
}

func TestADryRunThatHangsKeepsNoLostPrimaryInItsService(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	s.operator.Stop()
	s.Patch("shop", "podTemplate: {metadata: {labels: {edited: 'yes'}}}")
	s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", "metadata: {annotations: {leader: shop-1}}")
	hang := s.operator.Faults.Stall("patch statefulsets shop")
	defer hang.Heal()
	s.operator.Start()
	s.AwaitHit(hang)
	require.Empty(t, s.awaitPod("shop-0").Labels[patroni.RoleLabel])
}
