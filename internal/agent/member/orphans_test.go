//go:build linux

package member

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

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
