//go:build linux

package member

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInstallCanRunAgainAndGivesAWorkingProgram(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, Install(dir))
	require.NoError(t, Install(dir))

	// The program that was copied is this test.
	listed, err := exec.CommandContext(t.Context(), filepath.Join(dir, "pgsteady"), "-test.list=^TestInstall").Output()
	require.NoError(t, err)
	require.Contains(t, string(listed), t.Name())

	passwd, err := os.Stat(filepath.Join(dir, "passwd"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o664), passwd.Mode(), "another uid of the group must be able to fill it")
}

func TestTheAgentEndsAsPatroniDidWhateverElseEnds(t *testing.T) {
	startShell := func(script string) int {
		shell := exec.CommandContext(t.Context(), "sh", "-c", script)
		require.NoError(t, shell.Start())
		return shell.Process.Pid
	}
	for script, want := range map[string]string{"exit 0": "", "exit 3": "exit status 3", "kill -KILL $$": `signal "killed"`} {
		orphan := startShell("exit 9")
		// A process can be signalled until it has been collected.
		err := reapUntil(startShell(fmt.Sprintf("while kill -0 %d 2>/dev/null; do sleep 0.01; done; %s", orphan, script)))
		if want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}
