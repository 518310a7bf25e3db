package export

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestEveryResourceOfALargeFleetIsReported(t *testing.T) {
	clearVariables(t)
	fleet := make([]*unstructured.Unstructured, 2500)
	for i := range fleet {
		fleet[i] = &unstructured.Unstructured{}
		fleet[i].SetKind("Postgres")
		fleet[i].SetNamespace("team")
		fleet[i].SetName(fmt.Sprint("shop", i))
	}
	fleet[0].Object["status"] = map[string]any{"certificates": []any{map[string]any{"name": "authority", "expires": "2033-05-18T03:33:20Z"}}}
	fleet[1].Object["status"] = map[string]any{"conditions": "unreadable"}
	pipeline, err := Start(t.Context(), "")
	require.NoError(t, err)
	defer pipeline.Stop(t.Context())
	gauges, err := pipeline.Recorder.Gauges(func(context.Context, schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
		return fleet, nil
	}, schema.GroupVersionKind{Kind: "Postgres"})
	require.NoError(t, err)
	go func() { _ = gauges.Start(t.Context()) }()

	var page string
	require.Eventually(t, func() bool {
		response := httptest.NewRecorder()
		pipeline.Metrics.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		page = response.Body.String()
		return strings.Contains(page, "\npgsteady_leader 1\n")
	}, time.Minute, 10*time.Millisecond)
	require.Equal(t, len(fleet), strings.Count(page, `reason="Unseen",resource_namespace="team"} 0`))
	require.Contains(t, page,
		`pgsteady_certificate_expiry_timestamp_seconds{certificate="authority",kind="Postgres",name="shop0",resource_namespace="team"} 2e+09`)
}
