package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const (
	deletePolicy = "deletionPolicy: Delete"
	hold         = "metadata: {finalizers: [example.com/hold]}"
	release      = "metadata: {finalizers: null}"
)

const background, foreground = metav1.DeletePropagationBackground, metav1.DeletePropagationForeground

var cascades = []metav1.DeletionPropagation{background, foreground}

func (s shop) delete(cascade metav1.DeletionPropagation) {
	s.T.Helper()
	require.NoError(s.T, s.Client.Delete(s.T.Context(), clusterMetadata(), client.PropagationPolicy(cascade)))
}

// clusterMetadata also serves for a resource that does not decode.
func clusterMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "Postgres"}, ObjectMeta: metav1.ObjectMeta{Name: "shop"},
	}
}

func (s shop) awaitDeleted() {
	s.T.Helper()
	s.Await("the cluster to go", func() error {
		resource := clusterMetadata()
		if err := s.Client.Get(s.T.Context(), client.ObjectKeyFromObject(resource), resource); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("it has the finalizers %v", resource.Finalizers)
	})
}

func (s shop) awaitDeleting(text string) {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, "shop", "to name "+text, func(resource *v1.Postgres) bool {
		return slices.ContainsFunc(resource.Status.Conditions, func(c metav1.Condition) bool {
			return c.Reason == "Deleting" && strings.Contains(c.Message, text)
		})
	})
}

func TestRetainKeepsTheDataForASuccessorAndNeedsNoOperator(t *testing.T) {
	t.Parallel()
	for _, cascade := range cascades {
		t.Run(string(cascade), func(t *testing.T) {
			t.Parallel()
			s := runningShop(t, "instances: 2")
			data := s.storedData()
			require.Empty(t, s.resource().Finalizers)
			s.operator.Stop()
			s.delete(cascade)
			s.awaitDeleted()
			s.AwaitObjects("shop", kubetest.Kept("shop", 2))

			s.operator.Start()
			s.run("instances: 2")
			require.Equal(t, data, s.storedData())
		})
	}
}

func TestNothingIsWrittenOnceDeletionHasBegun(t *testing.T) {
	t.Parallel()
	for _, cascade := range cascades {
		for policy, left := range map[string][]string{"Retain": kubetest.Kept("shop", 2), "Delete": nil} {
			t.Run(policy+"/"+string(cascade), func(t *testing.T) {
				t.Parallel()
				s := runningShop(t, "instances: 2", "deletionPolicy: "+policy)
				s.awaitPass()
				since := time.Now()
				s.delete(cascade)
				s.awaitDeleted()
				s.AwaitObjects("shop", left)
				for _, write := range s.ObjectWrites(since) {
					require.Regexp(t, "^(delete .*|patch postgreses shop)$", write)
					require.Equal(t, "Delete", policy, write)
				}
				require.Empty(t, s.operator.Logs("level=ERROR"))
			})
		}
	}
}

func TestDeleteFinishesWhenTheOperatorReturnsAndTheNameThenWorks(t *testing.T) {
	t.Parallel()
	for _, cascade := range cascades {
		t.Run(string(cascade), func(t *testing.T) {
			t.Parallel()
			s := runningShop(t, deletePolicy)
			data, old := s.storedData(), kubetest.Get[corev1.Secret](s.Space, "shop-superuser")
			s.operator.Stop()
			s.delete(cascade)
			if cascade == foreground {
				s.AwaitObjects("shop", kubetest.Kept("shop", 1))
			}
			require.Equal(t, data, s.storedData())

			s.operator.Start()
			s.awaitDeleted()
			s.AwaitObjects("shop", nil)
			s.run(deletePolicy)
			require.NotEqual(t, old.Data["password"], kubetest.Get[corev1.Secret](s.Space, old.Name).Data["password"])
		})
	}
}

func TestADeletionInTheMiddleOfCreationLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.operator.Start()
	for i, write := range []string{
		"postgreses shop", "persistentvolumeclaims pgsteady-shop-1", "services shop-ro", "statefulsets shop", "postgreses/status shop",
	} {
		stalled := s.operator.Faults.Stall("patch " + write)
		s.create(kubetest.Cluster("shop", "instances: 3", deletePolicy))
		s.AwaitHit(stalled)
		s.delete(cascades[i%len(cascades)])
		stalled.Heal()
		s.awaitDeleted()
		s.AwaitObjects("shop", nil)
	}
	require.Empty(t, s.operator.Logs("level=ERROR"))
}

func TestDataOutlastsThePodsAndTheResourceOutlastsTheData(t *testing.T) {
	t.Parallel()
	s := runningShop(t, deletePolicy)
	data := s.storedData()
	s.Merge(&corev1.Pod{}, "shop-0", hold)
	s.Merge(&corev1.Secret{}, "shop-superuser", hold)
	s.delete(background)
	s.awaitDeleting("Pod shop-0")
	require.Equal(t, data, s.storedData())

	s.Merge(&corev1.Pod{}, "shop-0", release)
	s.AwaitObjects("shop", []string{"secret/shop-superuser"})
	s.awaitDeleting("Secret shop-superuser")
	s.Merge(&corev1.Secret{}, "shop-superuser", release)
	s.awaitDeleted()
}

func TestSettingRetainReleasesTheFinalizer(t *testing.T) {
	t.Parallel()
	s := runningShop(t, deletePolicy)
	data := s.storedData()
	for _, policy := range []string{"Retain", "Delete"} {
		s.Patch("shop", "deletionPolicy: "+policy)
		resource := s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
		require.Equal(t, policy == "Delete", len(resource.Finalizers) > 0)
	}
	s.Merge(&corev1.Pod{}, "shop-0", hold)
	s.delete(background)
	s.awaitDeleting("Pod shop-0")
	s.Patch("shop", "deletionPolicy: Retain")
	s.awaitDeleted()
	s.Merge(&corev1.Pod{}, "shop-0", release)
	s.AwaitObjects("shop", kubetest.Kept("shop", 1))
	require.Equal(t, data, s.storedData())
}

func TestAPausedClusterLosesNoDataUntilItIsResumed(t *testing.T) {
	t.Parallel()
	s := runningShop(t, deletePolicy)
	data := s.storedData()
	s.Patch("shop", "paused: true")
	s.delete(foreground)
	require.Contains(t, s.AwaitStalled("shop", "Paused"), "unset spec.paused")
	require.Equal(t, data, s.storedData())
	s.Patch("shop", "paused: false")
	s.awaitDeleted()
	s.AwaitObjects("shop", nil)
}

func TestOrphaningDestroysNothingAndASuccessorTakesOver(t *testing.T) {
	t.Parallel()
	for name, away := range map[string]bool{"with the operator": false, "before the operator looks": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := runningShop(t, deletePolicy)
			data, objects, pod := s.storedData(), s.Objects("shop"), s.awaitPod("shop-0")
			if away {
				s.operator.Stop()
			}
			s.delete(metav1.DeletePropagationOrphan)
			if away {
				kubetest.AwaitObject(s.Space, "shop", "to have orphaned its objects", func(resource *v1.Postgres) bool {
					return !slices.Contains(resource.Finalizers, metav1.FinalizerOrphanDependents)
				})
				s.operator.Start()
			}
			s.awaitDeleted()
			s.AwaitEvent("Warning DataKept: Volumes and credentials are kept, because the deletion orphans")
			require.Equal(t, objects, s.Objects("shop"))

			s.create(kubetest.Cluster("shop", deletePolicy))
			successor := s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
			require.True(t, metav1.IsControlledBy(kubetest.Get[appsv1.StatefulSet](s.Space, "shop"), successor))
			require.Equal(t, pod.UID, s.awaitPod("shop-0").UID)
			require.Equal(t, data, s.storedData())
		})
	}
}

func TestAnImmediateSuccessorGetsTheDataAndObjectsOfItsOwn(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	data, old := s.storedData(), s.awaitPod("shop-0")
	s.delete(background)
	successor := s.create(kubetest.Cluster("shop"))

	kubetest.AwaitObject(s.Space, "shop-0", "to be made again", func(pod *corev1.Pod) bool { return pod.UID != old.UID })
	s.AwaitCondition("shop", v1.ConditionReconciling, metav1.ConditionTrue, "WaitingForVolumes")
	require.True(t, metav1.IsControlledBy(kubetest.Get[appsv1.StatefulSet](s.Space, "shop"), successor))
	require.Equal(t, "Closed", kubetest.Get[corev1.ConfigMap](s.Space, "shop-members").Data["gate"], "no member may lead before its volume is read")
	require.Equal(t, data, s.storedData())
	require.Empty(t, s.operator.Logs("level=ERROR"))
}

func TestAResourceThatCannotBeReadOrRenderedCanBeDeleted(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]string{
		"a number too large to decode":  "sidecars: [{name: a, image: a, readinessProbe: {tcpSocket: {port: 99999999999}}}]",
		"a value that the rules refuse": "parameters: {max_connections: 1}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := runningShop(t, deletePolicy)
			s.Patch("shop", spec)
			s.AwaitEvent("Warning InvalidSpec")
			s.operator.Restart()
			s.create(kubetest.Cluster("other"))
			s.awaitPod("other-0")
			s.delete(foreground)
			s.awaitDeleted()
			s.AwaitObjects("shop", nil)
		})
	}
}

func TestANamespaceWithClustersCanBeDeleted(t *testing.T) {
	t.Parallel()
	s := runningShop(t, deletePolicy)
	s.create(kubetest.Cluster("kept"))
	s.awaitPod("kept-0")
	require.NoError(t, s.Client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}))
	s.AwaitGone("namespace", s.Name)
	require.Empty(t, s.operator.Logs("level=ERROR"))
}
