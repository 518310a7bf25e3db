package cluster_test

import (
	"encoding/base64"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestARenderErrorQuotesNoPassword(t *testing.T) {
	t.Parallel()
	s := shopWithRules(t, noteRules)
	password := kubetest.Get[corev1.Secret](s.Space, "shop-superuser").Data["password"]
	s.Patch("shop", "parameters: {extra.fail: true}")
	require.Contains(t, s.AwaitStalled("shop", "RenderFailed"), "conflicting values")
	s.AwaitEvent("Warning RenderFailed")
	readable := s.Kubectl("get", "pgs,events", "--output=json")
	for _, spelling := range []string{string(password), base64.StdEncoding.EncodeToString(password)} {
		require.NotContains(t, readable, spelling)
		require.Empty(t, s.operator.Logs(spelling))
	}
}

func TestAPasswordThatAPersonChoseLeavesNoTraceInTheStatus(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	statusWith := func(password string) v1.PostgresStatus {
		s.Merge(&corev1.Secret{}, "shop-superuser", "stringData: {password: "+password+"}")
		kubetest.AwaitObject(s.Space, "shop-members", "to get the password", func(secret *corev1.Secret) bool {
			return string(secret.Data["superuser-password"]) == password
		})
		require.Contains(t, string(kubetest.Get[corev1.Secret](s.Space, "shop-superuser").Data["uri"]), ":"+password+"@")
		version := kubetest.Get[corev1.Secret](s.Space, "shop-members").ResourceVersion
		status := kubetest.AwaitObject(s.Space, "shop", "to record that", func(resource *v1.Postgres) bool {
			return slices.ContainsFunc(resource.Status.Inventory(), func(entry v1.InventoryEntry) bool { return entry.ResourceVersion == version })
		}).Status
		inventory := status.Inventory()
		for i := range inventory {
			inventory[i].ResourceVersion = ""
		}
		status.SetInventory(inventory)
		return status
	}
	s.awaitPass()
	require.Equal(t, statusWith("first"), statusWith("second"))
}
