package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

// try returns a program's standard output. A failure returns all that it printed.
func try(program *exec.Cmd) (string, error) {
	var stderr strings.Builder
	program.Stderr = &stderr
	output, err := program.Output()
	if err != nil {
		return string(output) + stderr.String(), err
	}
	return string(output), nil
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := try(exec.CommandContext(t.Context(), program, args...))
	require.NoError(t, err, output)
	return output
}

func helm(t *testing.T) string {
	t.Helper()
	program, err := testenv.FindHelm(t.Context())
	testenv.Require(t, err)
	return program
}

func kubectl(t *testing.T) string {
	t.Helper()
	program, err := testenv.FindKubectl(t.Context())
	testenv.Require(t, err)
	return program
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
