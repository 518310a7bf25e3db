package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var someDigest = "sha256:" + strings.Repeat("ab", 32)

// reportDigest does what a kubelet does once it has pulled the default image.
func (s shop) reportDigest(pod string) {
	s.T.Helper()
	s.mergeStatus(s.awaitPod(pod), fmt.Sprintf("{containerStatuses: [{name: postgres, ready: true, imageID: '%s@%s'}]}", testenv.PostgresRepository, someDigest))
}

// awaitTemplate returns once Kubernetes has seen a template with that database image.
func (s shop) awaitTemplate(image string) *appsv1.StatefulSet {
	s.T.Helper()
	return kubetest.AwaitObject(s.Space, "shop", "to have "+image, func(set *appsv1.StatefulSet) bool {
		return set.Spec.Template.Spec.Containers[0].Image == image && set.Status.ObservedGeneration == set.Generation
	})
}

func (s shop) upgradeOperator(agentImage string) {
	s.operator.Options.Settings.AgentImage = agentImage
	s.operator.Restart()
}

func (s shop) requireUpToDate(pod *corev1.Pod) {
	s.T.Helper()
	s.AwaitRest()
	s.awaitPass()
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, "UpToDate")
	require.Equal(s.T, pod.UID, s.awaitPod(pod.Name).UID)
}

func TestANewAgentIsHeldAndReachesTheMembersBeforeThePoolers(t *testing.T) {
	t.Parallel()
	for name, release := range map[string]func(shop){
		"a request": func(s shop) { s.Kubectl("rollout", "restart", "statefulset/shop") },
		"a window":  func(s shop) { s.Patch("shop", "rollout: {windows: ['00:00-24:00']}") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := runningShop(t)
			s.Patch("shop", "pooler: {instances: 1}")
			pooler, member := s.servePooler(60), s.awaitPod("shop-0")

			// Earlier releases pinned the agent.
			s.operator.Stop()
			s.Merge(&corev1.ConfigMap{}, "shop-pins", "data: {agentImage: '"+testenv.OperatorImage+"', agentLevel: '1'}")
			s.upgradeOperator("agent:2")
			s.Await("both to be held", func() error {
				if said := fmt.Sprint(s.resource().Status.Conditions); !strings.Contains(said, "shop-0, shop-pooler; the spec did not ask") {
					return fmt.Errorf("the conditions are %s", said)
				}
				return nil
			})
			s.RequireNoWrites("shop", s.AwaitRest())
			require.Equal(t, member.UID, s.awaitPod("shop-0").UID)

			release(s)
			s.awaitReplacement(member)
			require.Equal(t, "agent:2", s.awaitPod("shop-0").Spec.InitContainers[0].Image)
			s.AwaitRest()
			require.True(t, kubetest.Get[appsv1.Deployment](s.Space, "shop-pooler").Spec.Paused, "until the members serve again")

			s.runMember(0)
			kubetest.AwaitObject(s.Space, "shop-pooler", "to have a new pod", func(d *appsv1.Deployment) bool { return d.Status.UpdatedReplicas == 1 })
			require.NotEqual(t, pooler, s.servePooler(60))
			require.Equal(t, "agent:2", s.poolerPods()[0].Spec.InitContainers[0].Image)
			kubetest.AwaitObject(s.Space, "shop", "to hold the next one", func(now *v1.Postgres) bool { return !now.Status.Rollout.Released })
		})
	}
}

func TestLaterPodsGetTheDigestAndLearningItRestartsNothing(t *testing.T) {
	t.Parallel()
	// In an open window, a pod that counted as outdated for a moment would be replaced.
	s := runningShop(t, "rollout: {windows: ['00:00-24:00']}")
	first, byDigest := s.awaitPod("shop-0"), testenv.PostgresImage(17)+"@"+someDigest
	s.reportDigest("shop-0")
	s.awaitTemplate(byDigest)
	s.requireUpToDate(first)
	s.RequireNoWrites("shop", s.AwaitRest())

	s.Kubectl("annotate", "pgs/shop", v1.AcceptImageAnnotation+"=misspelt")
	for _, edit := range []string{"image: misspelt", "podTemplate: {metadata: {labels: {a: b}}}"} {
		s.Patch("shop", "rollout: {policy: Manual, windows: null}, "+edit)
		s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "PodOutdated")
		s.Patch("shop", "image: '"+testenv.PostgresImage(17)+"', podTemplate: null")
		s.awaitTemplate(byDigest)
		s.requireUpToDate(first)
	}

	// Edits that were taken back must not release what the next operator brings.
	s.Patch("shop", "rollout: {policy: Automatic}")
	s.awaitPass()
	s.upgradeOperator("agent:2")
	require.Empty(t, s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "PodOutdated").Status.Rollout.Superseded)

	require.NoError(t, s.Client.Delete(t.Context(), first))
	s.awaitReplacement(first)
	require.Equal(t, byDigest, s.awaitPod("shop-0").Spec.Containers[0].Image)
}

func TestDeletedPinsComeBackAsTheyWere(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	s.reportDigest("shop-0")
	s.reportDigest("shop-1")
	s.awaitTemplate(testenv.PostgresImage(17) + "@" + someDigest)
	s.operator.Options.Settings.Images = map[string]string{"17": "another:17"}
	s.operator.Restart()
	for _, spec := range []string{"hibernated: false", "hibernated: true"} {
		s.Patch("shop", spec)
		s.awaitPass()
		s.AwaitRest()
		pins, set := kubetest.Get[corev1.ConfigMap](s.Space, "shop-pins"), kubetest.Get[appsv1.StatefulSet](s.Space, "shop")
		require.NoError(t, s.Client.Delete(t.Context(), pins))
		back := kubetest.AwaitObject(s.Space, "shop-pins", "to be back", func(now *corev1.ConfigMap) bool { return now.UID != pins.UID })
		require.Equal(t, pins.Data, back.Data, spec)
		s.AwaitRest()
		require.Equal(t, set.Generation, kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Generation, spec)
	}
}

func TestAHibernatedClusterKeepsItsImageWithoutPinsOrTheirCopy(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	s.Patch("shop", "hibernated: true")
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Hibernated")
	s.operator.Stop()
	s.Kubectl("annotate", "statefulset/shop", "pgsteady.io/pins-")
	s.Kubectl("delete", "configmap/shop-pins")
	s.operator.Options.Settings.Images = map[string]string{"17": "another:17"}
	s.operator.Start()
	back := kubetest.AwaitObject(s.Space, "shop-pins", "to be back", func(*corev1.ConfigMap) bool { return true })
	require.Equal(t, map[string]string{
		"version": "17", "image": testenv.PostgresImage(17), "initialized": "true", "source": "none", "extensions": `{"oldImage":"` + testenv.PostgresImage(17) + `"}`,
		"layout": `{"data":{"size":"1Gi"}}`,
	}, back.Data)
}
