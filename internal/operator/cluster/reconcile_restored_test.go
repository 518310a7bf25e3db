package cluster_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// backUp returns objects as Velero would create them again, with no volume behind a claim.
func (s shop) backUp(kinds string) []unstructured.Unstructured {
	s.T.Helper()
	var list unstructured.UnstructuredList
	require.NoError(s.T, list.UnmarshalJSON([]byte(s.Kubectl("get", kinds, "--selector=pgsteady.io/cluster=shop", "--output=json"))))
	for _, object := range list.Items {
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "ownerReferences", "finalizers"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		unstructured.RemoveNestedField(object.Object, "status")
		unstructured.RemoveNestedField(object.Object, "spec", "volumeName")
	}
	return list.Items
}

func (s shop) deleteWith(kinds string) {
	s.T.Helper()
	s.delete(background)
	s.awaitDeleted()
	s.AwaitObjects("shop", kubetest.Kept("shop", 1))
	s.Kubectl("delete", kinds, "--selector=pgsteady.io/cluster=shop")
}

// startEmpty creates the cluster, and reports for its member that the volume is empty.
func (s shop) startEmpty() {
	s.T.Helper()
	s.create(kubetest.Cluster("shop"))
	s.awaitPod("shop-0")
	s.Merge(&corev1.PersistentVolumeClaim{}, "pgsteady-shop-0", "spec: {volumeName: another}")
	s.Merge(&corev1.Pod{}, "shop-0", `metadata: {annotations: {pgsteady.io/volume: '{"content": "Empty"}'}}`)
}

func (s shop) awaitInitialize() {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, "shop-members", "to allow initdb", func(gate *corev1.ConfigMap) bool { return gate.Data["gate"] == "Initialize" })
}

func TestObjectsRestoredOntoEmptyVolumesAreReportedAsDataLost(t *testing.T) {
	t.Parallel()
	for _, kinds := range []string{"configmaps,secrets", "persistentvolumeclaims,configmaps,secrets,pods"} {
		t.Run(kinds, func(t *testing.T) {
			t.Parallel()
			s := runningShop(t)
			backup := s.backUp(kinds)
			s.deleteWith("persistentvolumeclaims,configmaps,secrets")
			for _, object := range backup {
				require.NoError(t, s.Client.Create(t.Context(), &object))
			}
			s.startEmpty()
			token := regexp.MustCompile(`pgsteady.io/accept-loss=\S+`).FindString(s.AwaitStalled("shop", "DataLost"))
			require.Equal(t, "Closed", kubetest.Get[corev1.ConfigMap](s.Space, "shop-members").Data["gate"])
			s.Kubectl("annotate", "postgres.pgsteady.io", "shop", token)
			s.awaitInitialize()
		})
	}
}

func TestAClusterThatWasDeletedWithItsClaimsStartsAfresh(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	s.deleteWith("persistentvolumeclaims")
	s.startEmpty()
	s.awaitInitialize()
}
