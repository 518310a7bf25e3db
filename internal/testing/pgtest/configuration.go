package pgtest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

// Configured returns what PostgreSQL reads for a parameter from the postgresql.conf in dir. No server starts.
func Configured(t *testing.T, dir, parameter string) string {
	t.Helper()
	programs, err := testenv.PostgresBinDir(t.Context(), 18)
	testenv.Require(t, err)
	var log strings.Builder
	postgres := exec.CommandContext(t.Context(), filepath.Join(programs, "postgres"), "-C", parameter, "-D", dir)
	postgres.Stderr = &log
	printed, err := postgres.Output()
	require.NoError(t, err, log.String())
	return strings.TrimSuffix(string(printed), "\n")
}
