package pooler

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"syscall"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/pgbouncer"
)

const (
	// Deadline ends a pause, whatever has become of the member that asked for it.
	Deadline = 30 * time.Second
	// transactionTimeout is how long a member waits for transactions to end, before it stops anyway.
	transactionTimeout = 5 * time.Second

	// A Service may list the old primary beside the new one for a moment. One failed connection would
	// make PgBouncer refuse the clients that come next.
	confirmations = 3
)

type pause struct {
	context.Context
	end context.CancelFunc
}

// pause holds new transactions back until the Service leads to another server than the one that
// started at former. It returns when no transaction is left, or has waited long enough.
func (a *agent) pause(ctx context.Context, former string) {
	current := a.beginPause(ctx, former)
	drained := await(current, transactionTimeout, 10*time.Millisecond, func(ctx context.Context) bool {
		servers, err := pgbouncer.Show(ctx, "SERVERS")
		return err == nil && len(servers) == 0
	})
	if !drained {
		slog.Warn("some transactions go on, and will be cut off")
	}
}

// beginPause joins a pause that is under way, so that nobody can extend its deadline. It uses
// signals, which cannot fail and need nobody to wait for an answer.
func (a *agent) beginPause(ctx context.Context, former string) *pause {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.paused != nil {
		return a.paused
	}
	current := &pause{}
	current.Context, current.end = context.WithTimeout(context.WithoutCancel(ctx), Deadline)
	a.paused = current
	awaitLogins(current)
	_ = a.pgbouncer.Signal(syscall.SIGUSR1)
	await(current, time.Second, time.Millisecond, pgbouncer.IsPaused)
	go func() {
		a.awaitServer(current, func(s server) bool { return !s.inRecovery && s.started != former })
		a.mutex.Lock()
		defer a.mutex.Unlock()
		_ = a.pgbouncer.Signal(syscall.SIGUSR2)
		slog.Info("resumed", "deadlinePassed", errors.Is(current.Err(), context.DeadlineExceeded))
		current.end()
		a.paused = nil
	}()
	return current
}

// awaitLogins precedes whatever closes connections. PgBouncer takes a login that it cuts off for a
// failed one, and refuses that pool's clients until the next succeeds.
func awaitLogins(ctx context.Context) {
	await(ctx, time.Second, time.Millisecond, func(ctx context.Context) bool {
		pools, _ := pgbouncer.Show(ctx, "POOLS")
		return !slices.ContainsFunc(pools, func(pool pgbouncer.Row) bool { return pool.Number("sv_login") > 0 })
	})
}

// awaitServer returns once the Service keeps leading to a server that is wanted.
func (a *agent) awaitServer(ctx context.Context, isWanted func(server) bool) {
	for seen := 0; seen < confirmations && ctx.Err() == nil; {
		found, err := a.logIn(ctx, 150*time.Millisecond)
		if err == nil {
			_ = found.Close(ctx)
		}
		if seen++; err != nil || !isWanted(found) {
			seen = 0
			inpod.Pause(ctx, 50*time.Millisecond)
		}
	}
}

func (a *agent) resume() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.paused != nil {
		a.paused.end()
	}
}

// release closes each connection to a server once its transaction has ended.
func release(ctx context.Context) error {
	awaitLogins(ctx)
	if err := pgbouncer.Command(ctx, "RECONNECT"); err != nil {
		return err
	}
	await(ctx, transactionTimeout, 50*time.Millisecond, func(ctx context.Context) bool {
		left, err := pgbouncer.Obsolete(ctx)
		return err == nil && len(left) == 0
	})
	return nil
}
