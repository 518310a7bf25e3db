package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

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
