package report

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

func TestTheEndOfALogIsMaskedInAPodsStatus(t *testing.T) {
	pod := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(`
apiVersion: v1
kind: Pod
spec: {containers: [{name: postgres, command: [/pgsteady/bin/pgsteady]}]}
status:
  containerStatuses:
    - name: postgres
      state: {terminated: {message: "pgsteady-agent: the image has PostgreSQL 15"}}
      lastState: {terminated: {message: '{"statement": "INSERT INTO keys VALUES (hush)"}'}}`), pod))
	r := &Report{objects: []*unstructured.Unstructured{pod}}
	// No client can be made of this, so no log is asked for.
	r.Server, r.Progress = &rest.Config{QPS: 1}, func(string) {}
	r.addLogs(t.Context())
	require.NotContains(t, fmt.Sprint(pod), "hush")
	require.Contains(t, fmt.Sprint(pod), "the image has PostgreSQL 15")
}
