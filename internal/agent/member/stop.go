package member

import (
	"context"
	"log/slog"
	"os"
	"syscall"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
)

// shutDown stops Patroni, and with it PostgreSQL. The context ends when Patroni has.
//
// Patroni handles the signal by an exception at any point of its loop, and does not always get
// through its shutdown. The kubelet would wait out the grace period, and then kill PostgreSQL too.
func (a *agent) shutDown(ctx context.Context, patroni *os.Process) {
	const patience = 10 * time.Second
	task(func(ctx context.Context) { a.stepAside(ctx) }).panics(ctx)
	_ = patroni.Signal(syscall.SIGTERM)
	for idle := 0; idle < 2; {
		if inpod.Pause(ctx, patience); ctx.Err() != nil {
			return
		}
		runs := len(a.data.server()) > 0
		slog.Warn("Patroni is still stopping", "postgresRuns", runs)
		if !runs {
			idle++
		} else if postmaster, found := a.data.postmaster(); found {
			_ = syscall.Kill(postmaster, syscall.SIGINT) // A fast shutdown, as Patroni asks for.
		}
	}
	_ = patroni.Kill()
}
