package cli

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACommandSaysWhatItLacks(t *testing.T) {
	bare := httptest.NewServer(http.NotFoundHandler())
	empty := "--kubeconfig=" + fileWith(t, "kubeconfig", "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var none kubeFlags
	none.attachTo(versionCommand(testVersion))
	*none.config.KubeConfig = fileWith(t, "kubeconfig", "")
	_, err := none.connectToAny()
	require.ErrorContains(t, err, "no Kubernetes cluster: none is configured")

	requireFailure(t, call(t, "", "status", empty, "--server="+bare.URL), "CRDs are not installed on "+bare.URL)
	bare.Close()
	requireFailure(t, call(t, "", "status", empty, "--server="+bare.URL), "no Kubernetes cluster answers at "+bare.URL)
}
