package member

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// fenceMargin is how long before the lock expires a primary is fenced.
const fenceMargin = 2 * time.Second

var (
	errFenced   = errors.New("PostgreSQL was killed: Patroni did not renew the leader lock in time, and another member may take over")
	errUnfenced = errors.New("this Patroni does not report to the watchdog")
)

// watchdog fences a primary whose lock is about to expire. With each renewal, launch.py writes the time
// of that to a pipe, as seconds on the monotonic clock. So fencing needs nothing outside the container.
type watchdog struct{ lockExpires atomic.Int64 }

func (w *watchdog) holdsLock() bool {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // It fails only for an unknown clock.
	return now.Nano()+int64(fenceMargin) < w.lockExpires.Load()
}

// guard returns when Patroni has ended, or with errFenced when it has killed PostgreSQL.
func (w *watchdog) guard(renewals *os.File, data DataDir) error {
	defer w.lockExpires.Store(0)
	var reports, overdue, steppedDown bool
	for {
		var seconds float64
		_ = renewals.SetReadDeadline(time.Now().Add(glance))
		switch err := binary.Read(renewals, binary.NativeEndian, &seconds); {
		case err == nil:
			reports, overdue, steppedDown = true, false, false
			w.lockExpires.Store(int64(seconds * float64(time.Second)))
		case !errors.Is(err, os.ErrDeadlineExceeded) && !reports:
			return errUnfenced
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return nil
		case w.lockExpires.Load() == 0 || w.holdsLock():
		case !overdue:
			overdue = true // If the agent itself was held up, a renewal waits in the pipe.
		case steppedDown && data.isStandby():
		case data.mayTakeWrites():
			data.killServer()
			return errFenced
		default:
			steppedDown = data.isStandby()
		}
	}
}

// mayTakeWrites is true unless the volume shows otherwise in good time. It spares a standby that was not
// asked to promote, a recovery in single-user mode, and a shutdown that has ended every session.
func (d DataDir) mayTakeWrites() bool {
	ctx, cancel := context.WithTimeout(context.Background(), fenceMargin/2)
	defer cancel()
	verdict := make(chan bool, 1)
	go func() {
		switch {
		// A single-user server writes its process id with a minus.
		case strings.HasPrefix(d.marked("postmaster.pid"), "-") || len(d.server()) == 0:
			verdict <- false
		case d.isStandby():
			verdict <- d.has("promote") // pg_ctl's request stays until the backlog is replayed.
		default:
			control, err := d.readControl(ctx)
			verdict <- err != nil || control.State() == "in production"
		}
	}()
	select {
	case may := <-verdict:
		return may
	case <-ctx.Done():
		return true
	}
}

// isStandby reads the file that PostgreSQL removes before it ends recovery.
func (d DataDir) isStandby() bool { return d.has("standby.signal") }

func (d DataDir) has(file string) bool {
	_, err := os.Stat(d.path(file))
	return err == nil
}
