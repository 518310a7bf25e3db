package cluster_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const protected = "deletionProtection: true"

func claimNamed(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// installProtection confines the policies to this namespace: until they have loaded, they refuse all that they match.
func (s shop) installProtection() {
	s.T.Helper()
	policies, err := os.ReadFile(kubetest.Root("deploy", "protection.yaml"))
	require.NoError(s.T, err)
	const constraints = "  matchConstraints:\n"
	s.Apply(strings.ReplaceAll(string(policies), constraints, constraints+"    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+s.Name+"}}\n"))
}

func TestProtectionHoldsWhileTheOperatorIsDown(t *testing.T) {
	t.Parallel()
	s := runningShop(t, protected)
	s.create(kubetest.Cluster("other"))
	s.awaitPod("other-0")
	s.operator.Stop()
	s.installProtection()
	tryDelete := func(object client.Object) error { return s.Client.Delete(t.Context(), object, client.DryRunAll) }
	for refusal, object := range map[string]client.Object{
		"Postgres shop is protected": clusterMetadata(), "it holds data of Postgres shop": claimNamed("pgsteady-shop-0"),
	} {
		s.Await("the policy to take effect", func() error {
			if err := tryDelete(object); err == nil || !strings.Contains(err.Error(), refusal) {
				return errors.Join(errors.New("it has not"), err)
			}
			return nil
		})
	}
	require.NoError(t, tryDelete(claimNamed("pgsteady-other-0")))

	require.NoError(t, s.Client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}))
	kubetest.AwaitObject(s.Space, s.Name, "to say why it stays", func(namespace *corev1.Namespace) bool {
		return slices.ContainsFunc(namespace.Status.Conditions, func(c corev1.NamespaceCondition) bool {
			return strings.Contains(c.Message, "it holds data of Postgres shop")
		})
	})
	require.Nil(t, s.resource().DeletionTimestamp)
	require.Nil(t, kubetest.Get[corev1.PersistentVolumeClaim](s.Space, "pgsteady-shop-0").DeletionTimestamp)

	s.Patch("shop", "deletionProtection: false")
	s.Await("the claim to be free", func() error { return client.IgnoreNotFound(tryDelete(claimNamed("pgsteady-shop-0"))) })
	require.NoError(t, client.IgnoreNotFound(tryDelete(clusterMetadata())))
}

func TestTheFinalizerDestroysNothingOfAProtectedCluster(t *testing.T) {
	t.Parallel()
	s := runningShop(t, deletePolicy)
	data := s.storedData()
	s.operator.Stop()
	s.delete(background)
	s.Patch("shop", protected)
	s.operator.Start()
	s.awaitDeleted()
	s.AwaitEvent("Warning DataKept: Volumes and credentials are kept, because spec.deletionProtection is set")
	require.Equal(t, data, s.storedData())
}
