package member

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// How long a replica may stand still, although the primary would serve it.
const (
	adriftAfter = 10 * time.Second
	stuckAfter  = 30 * time.Second
)

// watchStreaming notices a replica that will not come back by itself, whatever the cause: WAL that is
// gone, a rewind that fails, or data that PostgreSQL cannot start on.
func (a *agent) watchStreaming(ctx context.Context) {
	var still time.Duration
	var position uint64
	var recovery recoveryWatch
	var streamed bool
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		pod := a.self.get()
		status, reached := patroni.StatusOf(pod), patroni.PositionOf(pod)
		// Patroni gives what was received, which stands still while a backlog is replayed.
		recovers := !status.Streaming() && !status.Leads() && recovery.advances(ctx, a.data, localServer)
		// A receiver that asks for WAL which is gone also streams, for a moment.
		follows := status.Streaming() && streamed
		streamed = status.Streaming()
		switch {
		case follows, reached > position, recovers:
			still = 0
		case status.Leads() && status.Running(), a.data.isAbsent(), a.status.read().DiskFull:
			still = 0
		default:
			still += surveyPeriod
		}
		if follows || status.Leads() && status.Running() && isReady(pod) {
			a.removeLeftovers()
			a.status.update(func(b *protocol.InstanceStatus) { b.CannotRebuild = "" })
		}
		position = max(position, reached)
		if still >= adriftAfter {
			if _, err := a.askPrimary(ctx); err != nil {
				slog.Info("this replica does not stream, and waits for a primary that it can reach", "error", err)
				still = 0
			} else {
				// A former primary's shutdown waits for its archiver, and that for a store which is away.
				stopArchiving()
			}
		}
		if still >= stuckAfter && !a.status.read().Stuck {
			slog.Warn("this replica cannot follow the primary")
		}
		a.health.adrift.Store(still >= adriftAfter)
		a.status.update(func(b *protocol.InstanceStatus) { b.Stuck = still >= stuckAfter })
	}, surveyPeriod)
	a.status.update(func(b *protocol.InstanceStatus) { b.Stuck = false })
}

// recoveryWatch tells work on the data, which can take any time, from waiting for WAL that never comes.
type recoveryWatch struct {
	replayed uint64
	// busy are the server's processes that worked at the last look.
	busy []int
}

func (w *recoveryWatch) advances(ctx context.Context, data DataDir, server string) bool {
	copies := func(p process) bool {
		return p.program() == "pg_rewind" || p.program() == "pg_basebackup" || p.hasArgument("save-wal")
	}
	if slices.ContainsFunc(processes(), copies) {
		return true
	}
	if data.takesConnections() {
		before := w.replayed
		if queryOnce(ctx, server, "SELECT (pg_last_wal_replay_lsn() - '0/0')::bigint", &w.replayed) == nil {
			return w.replayed > before
		}
	}
	// Until PostgreSQL takes connections it cannot be asked. One that waits for WAL is asleep at nearly every look.
	before := w.busy
	w.busy = nil
	for _, p := range data.server() {
		if p.isBusy() {
			w.busy = append(w.busy, p.pid)
		}
	}
	return slices.ContainsFunc(w.busy, func(pid int) bool { return slices.Contains(before, pid) })
}
