package testenv

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestControlPlane(t *testing.T) {
	plane, err := StartControlPlane(t.Context(), ControlPlaneOptions{CRDPaths: []string{"testdata/widgets.yaml"}})
	Require(t, err)
	t.Cleanup(plane.Stop)

	t.Run("collects what a deleted custom resource owned", func(t *testing.T) {
		uid, err := plane.Kubectl(t.Context(), "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: owner}",
			"create", "-f", "-", "-o", "jsonpath={.metadata.uid}")
		require.NoError(t, err)
		owned := fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owned", "ownerReferences":
			[{"apiVersion": "example.com/v1", "kind": "Widget", "name": "owner", "uid": %q}]}}`, uid)
		_, err = plane.Kubectl(t.Context(), owned, "create", "-f", "-")
		require.NoError(t, err)
		_, err = plane.Kubectl(t.Context(), "", "delete", "widget/owner")
		require.NoError(t, err)
		_, err = plane.Kubectl(t.Context(), "", "wait", "--for=delete", "configmap/owned", "--timeout=20s")
		require.NoError(t, err)
	})

	t.Run("refuses and logs a service account, and only that", func(t *testing.T) {
		kubeconfig, err := plane.ServiceAccountKubeconfig(t.Context(), "default", "default")
		require.NoError(t, err)
		_, err = plane.Kubectl(t.Context(), "", "--kubeconfig", kubeconfig, "get", "secret/hidden")
		require.ErrorContains(t, err, "Forbidden")

		require.EventuallyWithT(t, func(t *assert.CollectT) {
			requests, err := plane.Requests()
			require.NoError(t, err)
			require.NotEmpty(t, requests)
			for _, request := range requests {
				require.Equal(t, "system:serviceaccount:default:default", request.User)
			}
			last := requests[len(requests)-1]
			require.Equal(t, Request{
				User: last.User, Verb: "get", Resource: "secrets", Namespace: "default", Name: "hidden",
				URI: "/api/v1/namespaces/default/secrets/hidden", Code: 403, Time: last.Time,
			}, last)
			require.WithinDuration(t, time.Now(), last.Time, time.Minute)
		}, 10*time.Second, 50*time.Millisecond)
	})

	plane.Stop()
	require.NoFileExists(t, plane.Kubeconfig)
}
