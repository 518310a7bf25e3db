package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/testenv"
)

// runPlan runs the program itself, for its exit status.
func runPlan(t *testing.T, kubeconfig, stdin string, args ...string) (result, int) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	var stdout, stderr strings.Builder
	program := exec.CommandContext(t.Context(), self, append([]string{"plan"}, args...)...)
	program.Env = []string{asProgram + "=1", "KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}
	program.Stdin, program.Stdout, program.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err = program.Run()
	return result{stdout.String(), stderr.String(), err != nil}, program.ProcessState.ExitCode()
}

func accountOf(s *kubetest.Space, namespace, name string) string {
	s.T.Helper()
	kubeconfig, err := s.API.ServiceAccountKubeconfig(s.T.Context(), namespace, name)
	require.NoError(s.T, err)
	return kubeconfig
}

func TestPlanEndsAsKubectlDiffDoes(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	plantest.Install(s)
	s.StartOperator()
	const policy = "deletionPolicy: Delete"
	s.Apply(kubetest.Cluster("shop", policy))
	kubetest.AwaitObject(s, "shop-0", "to exist", func(*corev1.Pod) bool { return true })
	s.AwaitRest()
	planner := accountOf(s, plantest.Namespace, plantest.Account)
	same, service := kubetest.Cluster("shop", policy, "storage: {size: 1024Mi}"), kubetest.Cluster("shop", policy, "services: {primary: {type: NodePort}}")
	pod := kubetest.Cluster("shop", policy, "podTemplate: {metadata: {labels: {team: shop}}}")
	for _, c := range []struct {
		manifest, flags, says string
		status                int
	}{
		{same, "-f -", "Nothing changes.", 0},
		{"", "-f " + filepath.Dir(fileWith(t, "shop.yaml", service)), "+   type: NodePort", 1},
		{service, "-f - --fail-on restart,data-loss", "No member restarts.", 0},
		{pod, "-f - --fail-on restart", "1. replace shop-0", 1},
		{pod, "-f - --fail-on data-loss", "1 member restarts", 0},
		{same, "-f - --delete --fail-on data-loss", "DATA LOSS", 1},
		{"", "--all", "Nothing changes.", 0},
	} {
		got, status := runPlan(t, planner, c.manifest, append(strings.Fields(c.flags), "-n", s.Name)...)
		require.Contains(t, got.stdout, c.says, got.stderr)
		require.Equal(t, c.status, status, c.flags)
		require.Regexp(t, `\AWarning: no operator has published .*\n\z`, got.stderr)
		require.NotContains(t, got.stdout, "\x1b", "it is no terminal")
	}

	got, status := runPlan(t, planner, pod+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}", "-f", "-", "-o", "json", "-n", s.Name)
	var report plan.Report
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &report))
	require.True(t, report.Changes && report.Restart && !report.DataLoss)
	require.Equal(t, 1, status)
	require.Contains(t, got.stderr, "ConfigMap other is skipped")
}

func TestPlanSaysWhatItLacksAndEndsAboveOne(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	plantest.Install(s)
	bare, err := testenv.StartControlPlane(t.Context(), testenv.ControlPlaneOptions{})
	testenv.Require(t, err)
	t.Cleanup(bare.Stop)
	s.Kubectl("create", "serviceaccount", "viewer")
	s.Kubectl("create", "role", "viewer", "--verb=get,list,create", "--resource=postgreses.pgsteady.io")
	s.Kubectl("create", "rolebinding", "viewer", "--role=viewer", "--serviceaccount="+s.Name+":viewer")
	planner, good := accountOf(s, plantest.Namespace, plantest.Account), kubetest.Cluster("shop")
	requireError := func(cause, kubeconfig, stdin string, args ...string) {
		t.Helper()
		got, status := runPlan(t, kubeconfig, stdin, append(args, "-n", s.Name)...)
		require.Contains(t, got.stderr, cause)
		require.Equal(t, planErrorStatus, status, cause)
	}
	requireError("bad manifest: error parsing standard input", planner, "a: [", "-f", "-")
	requireError("bad manifest: the path", planner, "", "-f", filepath.Join(t.TempDir(), "absent"))
	requireError(`spec.instanses: unknown field`, planner, good+"  instanses: 2\n", "-f", "-", "--fail-on=restart")
	requireError("standard input: it is empty", planner, "", "-f", "-")
	requireError("no Kubernetes cluster: none is configured", fileWith(t, "empty", ""), good, "-f", "-")
	requireError("CRDs are not installed", bare.Kubeconfig, good, "-f", "-")
	requireError("too few rights: Postgres "+s.Name+"/shop: listing PostgresDatabase: postgresdatabases.pgsteady.io is forbidden", accountOf(s, s.Name, "viewer"), good, "-f", "-")
	requireError("holds no *.cue file", planner, good, "-f", "-", "--rules", t.TempDir())
	for cause, args := range map[string][]string{
		"give a manifest": {}, "unknown flag": {"--colour"}, "unknown command": {"shop"}, "neither -f nor --delete": {"--all", "--delete"},
		"choose restart or data-loss": {"--all", "--fail-on=reload"}, "--output": {"--all", "-o", "yaml"},
	} {
		requireError(cause, planner, "", args...)
	}

	text, err := os.ReadFile(bare.Kubeconfig)
	require.NoError(t, err)
	gone := fileWith(t, "kubeconfig", string(text))
	bare.Stop()
	requireError("no Kubernetes cluster answers at", gone, good, "-f", "-")
}
