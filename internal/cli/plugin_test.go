package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/engine"
)

func TestKubectlRunsAndCompletesThePlugin(t *testing.T) {
	t.Parallel()
	s, dir := newStage(t, 2), t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	for _, name := range []string{"kubectl-pgsteady", "kubectl_complete-pgsteady"} {
		require.NoError(t, os.Symlink(self, filepath.Join(dir, name)))
	}
	kubectl := func(args ...string) string {
		program := exec.CommandContext(t.Context(), s.API.KubectlPath, args...)
		program.Env = []string{asProgram + "=1", "PATH=" + dir, "HOME=" + dir, "KUBECONFIG=" + s.API.Kubeconfig}
		printed, err := program.Output()
		require.NoError(t, err)
		return string(printed)
	}
	require.Contains(t, kubectl("pgsteady", "status", "-n", s.Name), "shop-0 is the primary")
	require.Equal(t, "shop\n:4\n", kubectl("__complete", "pgsteady", "restart", "-n", s.Name, ""))

	var takers int
	for _, command := range rootCommand(testVersion).Commands() {
		if strings.Contains(command.Use, "CLUSTER") {
			takers++
			require.Equal(t, "shop\n:4\n", invoke(t, "kubectl_complete-pgsteady", command.Name(), "--kubeconfig="+s.API.Kubeconfig, "-n", s.Name, "s"), command.Name())
		}
	}
	require.GreaterOrEqual(t, takers, 10)

	s.Apply("{apiVersion: pgsteady.io/v1, kind: PostgresRole, metadata: {name: billing}, spec: {server: {name: shop}}}")
	s.leave("of-till", engine.FieldManager, "Postgres/till", "")
	for line, want := range map[string]string{
		"restart -n NS t":             "",
		"restart -n NS shop ":         "",
		"switchover -n NS shop --to ": "shop-1\n",
		"psql -n NS shop --member ":   "shop-0\nshop-1\n",
		"logs -n NS shop --member ":   "shop-0\nshop-1\n",
		"rotate -n NS r":              "role/billing\n",
		"backups -n NS ":              "shop\ntill\n",
		"kept remove -n NS ":          "Postgres/till\nsecret/of-till\ntill\n",
		"status -n NS":                s.Name + "\n",
		"backup shop --type d":        "differential\n",
	} {
		words := slices.Insert(strings.Split(strings.ReplaceAll(line, "NS", s.Name), " "), 1, "--kubeconfig="+s.API.Kubeconfig)
		require.Equal(t, want+":4\n", invoke(t, "kubectl_complete-pgsteady", words...), line)
	}
}

func invoke(t *testing.T, name string, args ...string) string {
	t.Helper()
	var printed strings.Builder
	root := asInvoked(rootCommand(testVersion), append([]string{filepath.Join("bin", name)}, args...))
	root.SetOut(&printed)
	root.SetErr(io.Discard)
	require.NoError(t, root.ExecuteContext(t.Context()))
	return printed.String()
}

func TestHelpUsesTheNameThatAPersonTypes(t *testing.T) {
	for program, typed := range map[string]string{"pgsteady": "pgsteady", "kubectl-pgsteady": "kubectl pgsteady"} {
		for _, command := range everydayCommands(testVersion) {
			help := invoke(t, program, command.Name(), "--help")
			require.Contains(t, help, "Usage:\n  "+typed+" "+command.Name())
			require.Contains(t, help, "Examples:\n  "+typed+" "+command.Name())
			require.Contains(t, help, "--context")
		}
	}
}
