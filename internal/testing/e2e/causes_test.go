package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// requireCause waits until kubectl get names a cause, and then asks pgsteady status.
func (s site) requireCause(cluster, reason, text string) {
	s.T.Helper()
	s.Await(cluster+" to say "+text, func() error {
		if row := s.Kubectl("get", "pgs", cluster, "--output=wide", "--no-headers"); !strings.Contains(row, " "+reason+" ") || !strings.Contains(row, text) {
			return fmt.Errorf("it says %q", row)
		}
		return nil
	})
	status := s.outputOf(s.everyday("status", cluster))
	require.Contains(s.T, status, reason)
	require.Contains(s.T, strings.Join(strings.Fields(status), " "), text)
}

func TestTheStatusNamesWhyAFirstMemberDoesNotStart(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	before := func(command string) string {
		return "podTemplate: {spec: {initContainers: [{name: setup, image: " + testenv.PostgresImage(17) + ", command: " + command +
			", securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}"
	}
	ofPostgres := func(fields string) string { return "containers: [{name: postgres, " + fields + "}]" }
	cases := []struct{ name, spec, reason, text string }{
		{"room", "resources: {requests: {cpu: 512}}", "Unschedulable", "Insufficient cpu"},
		{"claim", "storage: {size: 100Ti}", "ClaimNotBound", "didn't find available persistent volumes"},
		{"variable", "podTemplate: {spec: {" + ofPostgres("envFrom: [{secretRef: {name: keys}}]") + "}}", "ContainerNotStarted", `secret "keys" not found`},
		{"command", before("[misspelt]"), "ContainerNotStarted", "executable file not found"},
		{"crash", before("[sh, -c, 'date; exit 3']"), "ContainerCrashed", "exit code 3"},
		{"admission", "podTemplate: {spec: {priorityClassName: urgent}}", "PodRefused", "no PriorityClass with name urgent"},
		{"image", "image: localhost/misspelt:17", "ImageNotPulled", "localhost/misspelt:17 (connection refused)"},
		{
			"mount", "podTemplate: {spec: {volumes: [{name: words, configMap: {name: words}}], " + ofPostgres("volumeMounts: [{name: words, mountPath: /words}]") + "}}",
			"MountFailed", `configmap "words" not found`,
		},
	}
	for _, c := range cases {
		s.Apply(kubetest.Cluster(c.name, c.spec))
	}
	for _, c := range cases {
		s.requireCause(c.name, c.reason, c.text)
	}
	// Meanwhile, the containers of these have been through several attempts.
	for _, name := range []string{"command", "crash"} {
		rest := s.Kubectl("get", "pgs", name, "--output=jsonpath={.metadata.resourceVersion}")
		restarts := func() string {
			return s.Kubectl("get", "pod", name+"-0", `--output=jsonpath={.status.initContainerStatuses[?(@.name=="setup")].restartCount}`)
		}
		count := restarts()
		s.Await("another attempt", func() error { return expect("true")(fmt.Sprint(restarts() != count), nil) })
		require.Equal(t, rest, s.Kubectl("get", "pgs", name, "--output=jsonpath={.metadata.resourceVersion}"), "an attempt writes no status")
	}
}
