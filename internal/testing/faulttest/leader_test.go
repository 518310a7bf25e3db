package faulttest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestALeaderThatIsKilledUnderLoadIsReplacedWithNoRestartAndNoSecondPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.simulatePods()
	s.useServer()
	s.Grant(coordinationv1.GroupName, "leases")
	s.Grant(corev1.GroupName, "events")
	successor := &tap{}
	leader, standby := s.operator, s.newOperator(successor)
	leader.Options.LeaseNamespace, standby.Options.LeaseNamespace, leader.Run = s.Name, s.Name, runUntilKilled
	holder := func() string { return *kubetest.Get[coordinationv1.Lease](s.Space, "pgsteady").Spec.HolderIdentity }
	leader.Start()
	s.apply(shop(two), database())
	s.awaitRest(func() {})
	former, pods := holder(), s.podUIDs()
	standby.Start()
	standby.AwaitLog("leader lease")

	// The leader dies with a password that it has stored, and not yet used or recorded.
	load := 3
	if testenv.Long() {
		load = 20
	}
	s.tap.arm(fault{write{fmt.Sprintf("patch secrets new-%d-superuser", load/2), 1}, kills})
	s.apply(shop(two, pooled))
	for i := range load {
		s.apply(role(fmt.Sprint("app", i), readsOrders), kubetest.Cluster(fmt.Sprint("new-", i)))
	}
	s.Await("the leader's death", func() error {
		if !s.tap.read().dead {
			return errors.New("it lives")
		}
		return nil
	})
	require.Equal(t, former, holder(), "a leader that is killed gives nothing up")
	leader.Stop()

	all := s.awaitReady()
	require.NotContains(t, []string{"", former}, holder())
	require.Contains(t, all, "Deployment/shop-pooler")
	require.Subset(t, s.podUIDs(), pods)
	before, after := s.tap.read(), successor.read()
	require.Empty(t, append(before.restarts, after.restarts...))
	require.NotEmpty(t, after.credentials, "the successor has had work left")
	for secret, values := range after.credentials {
		before.credentials[secret] = slices.Compact(append(before.credentials[secret], values...))
	}
	require.NoError(t, before.regenerated())
	for i := range load {
		require.NoError(t, s.logIn(s.secretValues(all[fmt.Sprint("Secret/app", i)])["uri"]))
	}
}

// runUntilKilled passes over the complaint of an operator that was cut off from its lease.
func runUntilKilled(ctx context.Context, server *rest.Config, options operator.Options) error {
	_ = operator.Run(ctx, server, options)
	<-ctx.Done()
	return nil
}

func TestAClusterThatAlwaysFailsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.simulatePods()
	s.operator.Faults.Fail("patch services broken-rw")
	s.operator.Start()
	s.apply(kubetest.Cluster("broken"))
	s.AwaitCondition("broken", v1.ConditionReconciling, metav1.ConditionTrue, "Retrying")

	s.apply(shop())
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	old := kubetest.Get[corev1.Service](s.Space, "shop-rw")
	require.NoError(t, s.Client.Delete(t.Context(), old))
	kubetest.AwaitObject(s.Space, old.Name, "to be back", func(service *corev1.Service) bool { return service.UID != old.UID })
	s.AwaitCondition("broken", v1.ConditionReconciling, metav1.ConditionTrue, "Retrying")
}
