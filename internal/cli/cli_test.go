package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// With this variable, the test binary is the program.
const asProgram = "PGSTEADY_TEST_AS_PROGRAM"

const testVersion = "v1.2.3"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Main(""))
	}
	kubetest.Main(m)
}

type result struct {
	stdout, stderr string
	failed         bool
}

func call(t testing.TB, stdin string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := rootCommand(testVersion)
	command.SetArgs(args)
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&stdout)
	command.SetErr(&stderr)
	err := command.ExecuteContext(t.Context())
	return result{stdout.String(), stderr.String(), err != nil}
}

func output(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	got := call(t, stdin, args...)
	require.False(t, got.failed, got.stderr)
	require.NotEmpty(t, got.stdout)
	return got.stdout
}

// requireFailure wants one line that says why, so no usage and no stack trace, and no partial output.
func requireFailure(t *testing.T, got result, want string) {
	t.Helper()
	require.True(t, got.failed, "it was accepted")
	require.Empty(t, got.stdout)
	require.Contains(t, got.stderr, want)
	require.Regexp(t, `\AError: .*\n\z`, got.stderr)
}

func fileWith(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheProgramEndsWithTheRightStatus(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	run := func(stdin string) (result, int) {
		var stdout, stderr strings.Builder
		program := exec.CommandContext(t.Context(), self, "render", "-f", "-")
		program.Env = []string{asProgram + "=1"}
		program.Stdin, program.Stdout, program.Stderr = strings.NewReader(stdin), &stdout, &stderr
		err := program.Run()
		return result{stdout.String(), stderr.String(), err != nil}, program.ProcessState.ExitCode()
	}
	got, _ := run(shop)
	require.Equal(t, result{stdout: output(t, shop, "render", "-f", "-")}, got)

	got, status := run(shop + "  instanses: 3\n")
	requireFailure(t, got, `standard input:9: Postgres "shop": spec.instanses: unknown field`)
	require.Equal(t, 1, status)
}

func TestVersionPrintsWhatTheLinkerSet(t *testing.T) {
	require.Regexp(t, `^pgsteady v1\.2\.3 \(go\S+ \w+/\w+\)\n$`, output(t, "", "version"))
}
