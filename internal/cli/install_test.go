package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInstallCanRunAgainAndGivesAWorkingProgram(t *testing.T) {
	dir, program := t.TempDir(), fileWith(t, "pgsteady-agent", "#!/bin/sh\necho the agent\n")
	require.NoError(t, installAgent(program, dir))
	require.NoError(t, installAgent(program, dir))

	said, err := exec.CommandContext(t.Context(), filepath.Join(dir, "pgsteady")).Output()
	require.NoError(t, err)
	require.Equal(t, "the agent\n", string(said))

	passwd, err := os.Stat(filepath.Join(dir, "passwd"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o664), passwd.Mode(), "another uid of the group must be able to fill it")
}
