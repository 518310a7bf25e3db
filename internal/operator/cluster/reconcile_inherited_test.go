package cluster_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// leaveData deletes the cluster, and waits until a successor would be younger than all that is kept.
func (s shop) leaveData(claims int) {
	s.T.Helper()
	s.delete(foreground)
	s.awaitDeleted()
	second := time.Now().Unix()
	s.AwaitObjects("shop", kubetest.Kept("shop", claims))
	s.Await("the next second", func() error {
		if time.Now().Unix() == second {
			return errors.New("it has not begun")
		}
		return nil
	})
}

func TestAResourceThatNeverRanDeletesNothingOfItsPredecessor(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	data := s.storedData()
	s.leaveData(2)
	for _, successor := range []struct{ spec, condition, reason string }{
		{refusedParameter, v1.ConditionStalled, "InvalidSpec"},
		{"instances: 3", v1.ConditionReconciling, "WaitingForVolumes"},
		{"hibernated: true", v1.ConditionReady, "Hibernated"},
	} {
		s.create(kubetest.Cluster("shop", deletePolicy, successor.spec))
		s.AwaitCondition("shop", successor.condition, metav1.ConditionTrue, successor.reason)
		s.delete(foreground)
		s.awaitDeleted()
		require.Equal(t, data, s.storedData(), successor.spec)
	}
	s.AwaitEvent("Warning DataKept: Kept what an earlier resource of this name left")

	s.run("instances: 2", deletePolicy)
	s.delete(background)
	s.awaitDeleted()
	s.AwaitObjects("shop", nil)
}

func TestAMistakeThatTheReleaseTookKeepsNoClusterFromItsVolumes(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	s.leaveData(2)
	s.create(kubetest.Cluster("shop", "instances: 2", "replication: {synchronous: 2}"))
	s.awaitPod("shop-1")
}

func TestAVolumeThatAPredecessorRetiredIsNeverDeleted(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	s.Patch("shop", "instances: 1")
	kubetest.AwaitObject(s.Space, "shop-pins", "to count one volume", func(pins *corev1.ConfigMap) bool { return pins.Data["members"] == "1" })
	s.leaveData(2)
	s.run(deletePolicy)
	s.awaitPass()
	require.Nil(t, kubetest.Get[corev1.PersistentVolumeClaim](s.Space, "pgsteady-shop-1").DeletionTimestamp)
	s.delete(background)
	s.awaitDeleted()
	s.AwaitObjects("shop", []string{"persistentvolumeclaim/pgsteady-shop-1"})
}

func TestOrphaningAResourceThatHasMadeOnlyDataDestroysNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.operator.Start()
	s.create("{apiVersion: v1, kind: Secret, metadata: {name: shop-superuser}}")
	s.create(kubetest.Cluster("shop", "instances: 2", deletePolicy))
	s.AwaitStalled("shop", "NameConflict")
	data := s.storedData()
	s.operator.Stop()
	s.delete(metav1.DeletePropagationOrphan)
	kubetest.AwaitObject(s.Space, "shop", "to have orphaned its objects", func(resource *v1.Postgres) bool {
		return !slices.Contains(resource.Finalizers, metav1.FinalizerOrphanDependents)
	})
	s.operator.Start()
	s.awaitDeleted()
	require.Equal(t, data, s.storedData())
}
