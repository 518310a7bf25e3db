//go:build linux

package member

import (
	"encoding/binary"
	"os"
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

func TestTheWatchdogSparesAPrimaryThatHasSteppedDown(t *testing.T) {
	someVersion(t, func(f fixture) {
		data := f.newDatabase()
		f.write(data.path("standby.signal"), nil)
		standby, g := f.start(data), f.guard(data)
		g.lockExpiresIn(time.Hour)
		f.eventually(g.holdsLock)
		g.lockExpiresIn(0)
		f.eventually(func() bool { return g.lockExpires.Load() == 0 })
		require.Equal(f, "t", standby.sql("SELECT pg_is_in_recovery()"))
		require.NoError(f, g.reporting.Close())
		require.NoError(f, <-g.ended)
	})
}

func TestAPatroniThatNeverReportsIsUnfenced(t *testing.T) {
	g := fixture{T: t}.guard(DataDir(t.TempDir()))
	require.NoError(t, g.reporting.Close())
	require.ErrorIs(t, <-g.ended, errUnfenced)
}
