package cluster_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func foreignClaim(name string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + "}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
}

func TestAnothersObjectIsReportedAndOutlivesTheCluster(t *testing.T) {
	t.Parallel()
	for _, other := range []struct{ kind, name, manifest string }{
		{"PersistentVolumeClaim", "pgsteady-shop-1", foreignClaim("pgsteady-shop-1")},
		{"Secret", "shop-superuser", "{apiVersion: v1, kind: Secret, metadata: {name: shop-superuser}, stringData: {password: theirs}}"},
		{"Service", "shop-rw", "{apiVersion: v1, kind: Service, metadata: {name: shop-rw}, spec: {ports: [{name: postgres, port: 1}]}}"},
	} {
		t.Run(other.kind, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.operator.Start()
			s.create(other.manifest)
			read := func() string { return s.Kubectl("get", other.kind, other.name, "--output=json") }
			before := read()
			s.create(kubetest.Cluster("shop", "instances: 2", "deletionPolicy: Delete"))
			require.Contains(t, s.AwaitStalled("shop", "NameConflict"), other.kind+" "+other.name)
			require.False(t, s.exists("statefulset/shop"), "its pods would use what is not theirs")

			s.delete(background)
			s.awaitDeleted()
			s.AwaitObjects("shop", []string{strings.ToLower(other.kind) + "/" + other.name})
			require.Equal(t, before, read())
		})
	}
}

func TestAClusterDoesNotGrowOntoAnothersClaim(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	s.create(foreignClaim("pgsteady-shop-1"))
	theirs := kubetest.Get[corev1.PersistentVolumeClaim](s.Space, "pgsteady-shop-1")
	// The size is refused for lack of a storage class, which must not cut the check short.
	for _, spec := range []string{"instances: 2", "storage: {size: 2Gi}"} {
		s.Patch("shop", spec)
		require.Contains(t, s.AwaitStalled("shop", "NameConflict"), theirs.Name)
		require.EqualValues(t, 1, *kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Spec.Replicas)
	}
	require.Equal(t, theirs, kubetest.Get[corev1.PersistentVolumeClaim](s.Space, theirs.Name))
}
