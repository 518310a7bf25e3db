package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func (s shop) poolerPods() []corev1.Pod {
	var pods corev1.PodList
	require.NoError(s.T, s.Client.List(s.T.Context(), &pods, client.MatchingLabels{"pgsteady.io/component": "pooler"}))
	return pods.Items
}

// servePooler reports each new pod as ready, until the only one has this grace period.
func (s shop) servePooler(grace int64) types.UID {
	s.T.Helper()
	var pods []corev1.Pod
	s.Await("the pooler's rollout", func() error {
		pods = s.poolerPods()
		for _, pod := range pods {
			ready := client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`))
			require.NoError(s.T, client.IgnoreNotFound(s.Client.Status().Patch(s.T.Context(), &pod, ready)))
		}
		if len(pods) != 1 || *pods[0].Spec.TerminationGracePeriodSeconds != grace {
			return fmt.Errorf("there are %d pods", len(pods))
		}
		return nil
	})
	s.settle()
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, "UpToDate")
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	return pods[0].UID
}

func TestANewOperatorReplacesAPoolerOnlyWhenThatIsAskedFor(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	s.Patch("shop", "pooler: {instances: 1}")
	s.AwaitCondition("shop", v1.ConditionReconciling, metav1.ConditionTrue, "PoolerNotReady")
	pod := s.servePooler(60)
	s.RequireNoWrites("shop", s.AwaitRest())

	useRules := func(grace int64) {
		s.operator.SetRules(fmt.Sprint("package postgres\npoolerPod: spec: terminationGracePeriodSeconds: ", grace))
		s.operator.Restart()
	}
	for at, release := range []func(){
		func() { s.Kubectl("rollout", "resume", "deployment/shop-pooler") },
		func() { s.Patch("shop", "pooler: {resources: {requests: {cpu: 1m}}}") },
		func() { s.Patch("shop", "rollout: {windows: ['00:00-24:00']}") },
	} {
		grace := int64(70 + at)
		useRules(grace)
		held := s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "PodOutdated")
		require.Contains(t, fmt.Sprint(held.Status.Conditions), "kubectl rollout resume -n "+s.Name+" deployment shop-pooler")
		s.Patch("shop", fmt.Sprintf("pooler: {parameters: {default_pool_size: %d}}", grace))
		s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
		s.RequireNoWrites("shop", s.AwaitRest())
		require.Len(t, s.poolerPods(), 1)
		require.Equal(t, pod, s.poolerPods()[0].UID)
		release()
		pod = s.servePooler(grace)
	}

	s.Patch("shop", "rollout: {policy: Manual, windows: null}, pooler: {resources: {requests: {cpu: 2m}}}")
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "PodOutdated")
	s.Patch("shop", "pooler: {resources: {requests: {cpu: 1m}}}")
	require.Equal(t, pod, s.servePooler(72), "undoing the edit ends the hold")
}

const podMonitorDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podmonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  names: {kind: PodMonitor, plural: podmonitors}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// requireAPodMonitorToFollowItsKind changes a definition, and so needs a control plane of its own.
func (s shop) requireAPodMonitorToFollowItsKind() {
	s.Patch("shop", "monitoring: {enabled: true, labels: {release: stack}}")
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	s.Apply(podMonitorDefinition)
	s.Await("the PodMonitor", func() error {
		_, err := s.Try("", "wait", "podmonitor/shop", "--for=jsonpath={.metadata.labels.release}=stack", "--timeout=1s")
		return err
	})
	s.Kubectl("delete", "crd", "podmonitors.monitoring.coreos.com")
	s.awaitPass()
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	s.delete(foreground)
	s.awaitDeleted()
}
