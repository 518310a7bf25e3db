package controller_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kubetest"
)

func TestAClusterAtRestCostsNoWrite(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	operator := s.NewOperator()
	failing := operator.Faults.Fail("patch services shop-rw")
	operator.Start()
	s.Apply(kubetest.Cluster("shop"))
	s.AwaitHit(failing)
	operator.AwaitLog("level=ERROR", kubetest.ErrInjected.Error())
	failing.Heal()
	kubetest.AwaitObject(s, "shop-0", "to exist", func(*corev1.Pod) bool { return true })
	s.AwaitCondition("shop", v1.ConditionReconciling, metav1.ConditionTrue, "WaitingForVolumes")
	rest := s.AwaitRest()
	operator.Restart()
	s.RequireNoWrites("shop", rest)
	require.Empty(t, operator.Logs("forbidden"))
}
