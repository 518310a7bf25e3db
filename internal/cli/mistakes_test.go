package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
)

const mistakesFile = "testdata/mistakes.yaml"

// requireEachMistake holds what a command has printed against the file's comments of some tiers, both ways.
func requireEachMistake(t *testing.T, printed, tiers string, atLeast int) {
	t.Helper()
	text, err := os.ReadFile(mistakesFile)
	require.NoError(t, err)
	told := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, mistakesFile) || strings.Contains(line, " is skipped: ")
	})
	comment, count := regexp.MustCompile(` # (?:`+tiers+`) (\S+): (.*)`), 0
	for i, line := range strings.Split(string(text), "\n") {
		if wanted := comment.FindStringSubmatch(line); wanted != nil {
			pattern := regexp.MustCompile(fmt.Sprintf(`^%s:%d: \w+ "\w+": %s: .*%s`, mistakesFile, i+1, regexp.QuoteMeta(wanted[1]), regexp.QuoteMeta(wanted[2])))
			at := slices.IndexFunc(told, pattern.MatchString)
			if count++; assert.GreaterOrEqual(t, at, 0, "line %d is not told: %s", i+1, line) {
				told = slices.Delete(told, at, at+1)
			}
		}
	}
	require.Empty(t, strings.Join(told, "\n"), "these are false alarms, or are told twice")
	require.GreaterOrEqual(t, count, atLeast)
	require.NotRegexp(t, `anyOf|should match|\^[(\[]`, printed, "a schema is no sentence")
}

func TestRenderNamesEveryMistakeAtOnceWithItsLine(t *testing.T) {
	got := call(t, "", "render", "-f", mistakesFile)
	require.True(t, got.failed)
	require.Empty(t, got.stdout)
	requireEachMistake(t, got.stderr, "offline", 60)
}

func TestPlanNamesEveryMistakeAtOnceWithItsLine(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	plantest.Install(s)
	s.Apply(kubetest.Cluster("origin", "storage: {size: 2Gi}", "backup: {repository: {s3: {bucket: backups}}}"))
	s.Kubectl("patch", "pgs/origin", "--subresource=status", "--type=merge",
		`--patch={"status": {"storageSize": "2Gi", "backup": {"oldest": "20260301-120000F", "recoverableFrom": "2026-03-01T12:05:00Z"}}}`)

	got, status := runPlan(t, accountOf(s, plantest.Namespace, plantest.Account), "", "-f", mistakesFile, "-n", s.Name, "-o", "json", "--fail-on=data-loss")
	require.Equal(t, planErrorStatus, status)
	require.NotEmpty(t, got.stdout, got.stderr)
	requireEachMistake(t, got.stderr, "offline|live", 72)

	var report plan.Report
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &report))
	stalls := map[string]string{}
	for _, resource := range report.Resources {
		if stalls[resource.Name] = resource.Stalls; resource.Name == "early" {
			require.Equal(t, []any{mistakesFile, "spec.source.backup.target.time"}, []any{resource.Mistakes[0].File, resource.Mistakes[0].Field})
		}
	}
	require.Subset(t, stalls, map[string]string{"memory": "InvalidSpec", "twice": "NoStorageClass", "early": "SourceUnavailable", "good": "", "sizeless": ""})
}

func TestNoExampleRaisesAnAlarm(t *testing.T) {
	t.Parallel()
	examples := kubetest.Root("deploy", "examples")
	require.NotContains(t, call(t, "", "render", "-f", examples).stderr, "Error")

	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	plantest.Install(s)
	// What the examples ask their reader to bring.
	const given = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/none}
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: keys}, spec: {target: {name: s3-keys}}}`
	files, err := os.ReadDir(examples)
	require.NoError(t, err)
	for _, file := range files {
		args := []string{"-f", "-", "-f", examples + "/" + file.Name(), "-n", s.Name}
		if file.Name() == "application.yaml" {
			args = append(args, "-f", examples+"/cluster.yaml", "-n", "default")
		}
		got, status := runPlan(t, accountOf(s, plantest.Namespace, plantest.Account), given, args...)
		require.Equal(t, 1, status, got.stderr)
	}
}
