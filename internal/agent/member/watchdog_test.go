//go:build linux

package member

import (
	"encoding/binary"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// guarded plays launch.py to a watchdog.
type guarded struct {
	fixture
	watchdog

	reporting *os.File
	ended     chan error
}

func (f fixture) guard(data DataDir) *guarded {
	renewals, reporting, err := os.Pipe()
	require.NoError(f, err)
	g := &guarded{fixture: f, reporting: reporting, ended: make(chan error, 1)}
	f.Cleanup(func() { _ = reporting.Close() })
	go func() {
		defer renewals.Close()
		g.ended <- g.watchdog.guard(renewals, data)
	}()
	return g
}

func (g *guarded) lockExpiresIn(left time.Duration) {
	var now unix.Timespec
	require.NoError(g, unix.ClockGettime(unix.CLOCK_MONOTONIC, &now))
	require.NoError(g, binary.Write(g.reporting, binary.NativeEndian, (time.Duration(now.Nano())+left).Seconds()))
}

func (s *server) askToPromote() {
	require.NoError(s, exec.CommandContext(s.Context(), "pg_ctl", "promote", "--no-wait", "-D", string(s.data)).Run())
}

func TestTheWatchdogKillsAPrimaryAndItsSessionsEvenIfTheyHang(t *testing.T) {
	someVersion(t, func(f fixture) {
		primary := f.start(f.newDatabase(), "--update_process_title=off")
		g := f.guard(primary.data)
		g.lockExpiresIn(time.Hour)
		f.eventually(g.holdsLock)
		primary.commit()

		for _, p := range primary.data.server() {
			_ = syscall.Kill(p.pid, syscall.SIGSTOP) // A session may have ended since.
		}
		g.lockExpiresIn(fenceMargin)
		require.ErrorIs(f, <-g.ended, errFenced)
		f.eventually(func() bool { return len(primary.data.server()) == 0 })
	})
}

func TestTheWatchdogSparesAStandbyUnlessItIsPromotedWithoutTheLock(t *testing.T) {
	someVersion(t, func(f fixture) {
		data := f.newDatabase()
		f.write(data.path("standby.signal"), nil)
		f.run("later", func(f fixture) {
			standby, g := f.start(data), f.guard(data)
			g.lockExpiresIn(0)
			require.Never(f, func() bool { return len(g.ended) > 0 }, 10*glance, glance)
			standby.askToPromote()
			require.ErrorIs(f, <-g.ended, errFenced)
		})
		f.eventually(func() bool { return len(data.server()) == 0 })
		f.write(data.path("standby.signal"), nil)
		f.run("once it has replayed its backlog", func(f fixture) {
			standby, g := f.start(data), f.guard(data)
			replayer, err := strconv.Atoi(standby.sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'"))
			require.NoError(f, err)
			require.NoError(f, syscall.Kill(replayer, syscall.SIGSTOP))
			standby.askToPromote()
			g.lockExpiresIn(0)
			require.ErrorIs(f, <-g.ended, errFenced)
		})
	})
}

func TestAPatroniThatNeverReportsIsUnfenced(t *testing.T) {
	g := fixture{T: t}.guard(DataDir(t.TempDir()))
	require.NoError(t, g.reporting.Close())
	require.ErrorIs(t, <-g.ended, errUnfenced)
}
