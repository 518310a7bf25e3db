package member

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/pgsteady/pgsteady/internal/patroni"
)

// health answers the kubelet's probes. Patroni's own readiness ignores how far behind a replica is.
type health struct {
	patroni *patroni.Client
	// servesAsPrimary asks neither Patroni nor PostgreSQL, whose answers load can delay.
	servesAsPrimary func() bool
	hasCaughtUp     func(context.Context) error

	started    atomic.Bool
	loginsWork atomic.Bool
	caughtUp   atomic.Bool
	// probed is when the kubelet last asked, and status what Patroni said then.
	probed atomic.Pointer[time.Time]
	status atomic.Pointer[patroni.Status]
	// adrift is true for a replica that does not stream although the primary is there.
	adrift atomic.Bool
	// unsorted is true until the member knows that its libraries sort as its indexes do.
	unsorted atomic.Bool
	// leaving takes a replica out of its Service before it restarts.
	leaving atomic.Bool
	// noRoom takes a primary out of its Service before clients fill its volume to the last block.
	noRoom atomic.Bool
}

// probePeriod is that of the readiness probe.
const probePeriod = 2 * time.Second

func (h *health) unprobedFor() time.Duration { return time.Since(*h.probed.Load()) }

// lastStatus is empty unless Patroni has answered lately.
func (h *health) lastStatus() patroni.Status {
	if status := h.status.Load(); status != nil && h.started.Load() && h.unprobedFor() < kubeletGoneAfter {
		return *status
	}
	return patroni.Status{}
}

// live fails only when Patroni's loop hangs. A Patroni that does not listen yet is waiting for the
// API server, and one that has ended takes the container with it.
func (h *health) live(ctx context.Context) error {
	err := h.patroni.Live(ctx)
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return nil
	}
	return err
}

func (h *health) ready(ctx context.Context) error {
	if err := h.isCurrent(ctx); err != nil || !h.unsorted.Load() {
		return err
	}
	return errors.New("another library may have sorted the indexes")
}

// isCurrent keeps a replica that has caught up once in its Service, also while the primary is away.
func (h *health) isCurrent(ctx context.Context) error {
	h.probed.Store(new(time.Now()))
	if !h.started.Load() {
		return errors.New("fenced, or waiting for a primary or for the operator to choose one")
	}
	if h.leaving.Load() {
		return errors.New("about to restart")
	}
	if h.noRoom.Load() {
		return errors.New("a volume is full, and its reserve is used up")
	}
	if h.loginsWork.Load() && h.servesAsPrimary() {
		h.status.Store(nil)
		h.caughtUp.Store(false)
		return nil
	}
	status, err := h.patroni.Status(ctx)
	h.status.Store(&status)
	switch {
	case err != nil:
		return err
	case !status.Running():
		h.caughtUp.Store(false)
		return fmt.Errorf("PostgreSQL is %s", status.State)
	case status.Role == patroni.Primary:
		if !h.loginsWork.Load() {
			return errors.New("setting up logins")
		}
	case !status.Streaming() && (!h.caughtUp.Load() || h.adrift.Load()):
		h.caughtUp.Store(false)
		return errors.New("not streaming from the primary")
	case status.Role == patroni.StandbyLeader: // Status reports its lag, and no other member has newer data.
		h.caughtUp.Store(true)
	case !h.caughtUp.Load():
		err = h.hasCaughtUp(ctx)
		h.caughtUp.Store(err == nil)
	}
	return err
}

func (d DataDir) servesAsPrimary() bool {
	_, runs := d.postmaster()
	return runs && d.takesConnections() && !d.isStandby()
}
