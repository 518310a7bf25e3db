//go:build linux

package member

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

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

func TestOrphansAreCollectedAndOwnChildrenKeepTheirStatus(t *testing.T) {
	go reapOrphans(t.Context())
	own := exec.CommandContext(t.Context(), "sh", "-c", "exit 3")
	require.NoError(t, own.Start())
	require.Eventually(t, func() bool { return readProcess(fmt.Sprintf("/proc/%d/stat", own.Process.Pid)).isZombie() }, time.Minute, time.Millisecond)

	detached := exec.CommandContext(t.Context(), "true")
	detached.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	require.NoError(t, detached.Start())
	// A process can be signalled until it has been collected.
	require.Eventually(t, func() bool { return syscall.Kill(detached.Process.Pid, 0) != nil }, time.Minute, time.Millisecond)
	require.EqualError(t, own.Wait(), "exit status 3")
}
