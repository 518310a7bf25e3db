package monitoring_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/internal/testing/promtest"
	"github.com/pgsteady/pgsteady/testenv"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	program, err := testenv.FindPromtool(t.Context())
	testenv.Require(t, err)
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	require.NoError(t, err, string(output))
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

func TestTheAlertsPassPromtool(t *testing.T) {
	promtool(t, "check", "rules", "alerts.yaml")
	promtool(t, "test", "rules", "alerts_test.yaml")
}

func TestEachAlertSaysWhatToDoAndIsTested(t *testing.T) {
	for _, alert := range promtest.Alerts(t, ".") {
		require.NotEmpty(t, alert.Annotations["summary"], alert.Alert)
		require.Regexp(t, `^.+\.$`, alert.Annotations["action"], alert.Alert)
		require.Contains(t, read(t, "alerts_test.yaml"), "- alertname: "+alert.Alert+"\n")
	}
}

func TestEachAlertLeadsToItsRunbook(t *testing.T) {
	const runbooks = "../../docs/runbooks/"
	for _, alert := range promtest.Alerts(t, ".") {
		page, isOurs := strings.CutPrefix(alert.Annotations["runbook_url"], "https://github.com/pgsteady/pgsteady/blob/main/docs/runbooks/")
		require.True(t, isOurs, "%s has no runbook_url", alert.Alert)
		require.FileExists(t, runbooks+page, alert.Alert)
		require.Regexp(t, `\(`+page+"\\).*`"+strings.TrimPrefix(alert.Alert, "Pgsteady")+"`", read(t, runbooks+"README.md"))
	}
}

func TestTheDashboardsQueriesAreValid(t *testing.T) {
	var rules []map[string]string
	for _, query := range promtest.Queries(t, ".", "team", "shop") {
		rules = append(rules, map[string]string{"record": "query" + strings.Repeat("_", len(rules)), "expr": query})
	}
	text, err := yaml.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "queries.yaml")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	promtool(t, "check", "rules", file)
}

func TestTheKustomizationHasTheSameAlerts(t *testing.T) {
	kubectl, err := testenv.FindKubectl(t.Context())
	testenv.Require(t, err)
	output, err := exec.CommandContext(t.Context(), kubectl, "kustomize", ".").Output()
	require.NoError(t, err)
	specs := map[any]any{}
	for document := range strings.SplitSeq(string(output), "\n---\n") {
		var object map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(document), &object))
		specs[object["kind"]] = object["spec"]
	}
	var alerts any
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "alerts.yaml")), &alerts))
	require.Equal(t, alerts, specs["PrometheusRule"])
	require.Contains(t, specs, "PodMonitor")
}
