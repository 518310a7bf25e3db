package member

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// PostgreSQL stops when it cannot write its WAL, and then nobody can log in to free space. So just before that, a
// member makes transactions read-only by default, and gives up its reserve. Replicas do the same, so one that is
// promoted does not fill up in turn. Some drivers begin every transaction with READ WRITE. If those use up the
// reserve too, the primary leaves its Service.

const (
	autoConf = "postgresql.auto.conf"
	// These lines are as ALTER SYSTEM writes them, which keeps their order. The mark makes those after it ours.
	fullMark = "pgsteady.disk_full = 'on'"
	readOnly = "default_transaction_read_only = 'on'"
	noVacuum = "autovacuum = 'off'"
)

func (d DataDir) isGuarded() bool { return strings.Contains(d.marked(autoConf), fullMark) }

// setGuard does without ALTER SYSTEM, which can be forbidden, and would replace a user's own values.
func (d DataDir) setGuard(isFull bool) (hasChanged bool, err error) {
	lines := strings.Split(d.marked(autoConf), "\n")
	at, ours := slices.Index(lines, fullMark), []string{fullMark, readOnly, noVacuum}
	if at < 0 {
		at = len(lines)
	}
	next := slices.Clone(lines[at:])
	for _, line := range ours {
		switch has := slices.Index(next, line); {
		case isFull && has < 0:
			next = append(next, line)
		case !isFull && has >= 0 && (line != readOnly || !d.has(unindexedFile)): // That has set the same default.
			next = slices.Delete(next, has, has+1)
		}
	}
	if slices.Equal(next, lines[at:]) {
		return false, nil
	}
	return true, d.mark(autoConf, strings.Join(append(lines[:at], next...), "\n")+"\n")
}

func (a *agent) guardDisk(ctx context.Context) {
	guard := newDiskGuard(a.data, localServer)
	var isExhausted atomic.Bool
	// In a task of its own, so that a server that hangs does not keep the reserve from being given up.
	startTasks(ctx, func(ctx context.Context) {
		var last time.Time
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			isFull, shedsClients := a.status.read().DiskFull, isExhausted.Load() && !a.data.isStandby()
			a.health.noRoom.Store(shedsClients)
			if shedsClients || isFull != guard.isEnforced || time.Since(last) > time.Second {
				guard.enforce(ctx, isFull, shedsClients)
				last = time.Now()
			}
		}, glance)
	})
	wait.UntilWithContext(ctx, func(context.Context) {
		hasData := !guard.data.isFull && !guard.wal.isFull || !a.data.isAbsent()
		guard.data.check(hasData)
		guard.wal.check(hasData)
		a.status.update(func(b *protocol.InstanceStatus) {
			b.Data.Full, b.WAL.Full, b.DiskFull = guard.data.isFull, guard.wal.isFull, guard.data.isFull || guard.wal.isFull
		})
		isExhausted.Store(guard.data.isExhausted || guard.wal.isExhausted)
	}, glance)
}

// diskGuard keeps a server from filling its volumes.
type diskGuard struct {
	dir       DataDir
	server    string
	data, wal reserve

	isEnforced bool
	// isUnread is true until the server has been told to read the last change.
	isUnread bool
	// held is the most WAL that archiving and slots have kept since the last checkpoint.
	held      int64
	complaint string
}

func newDiskGuard(dir DataDir, server string) *diskGuard {
	wasFull := dir.isGuarded()
	return &diskGuard{dir: dir, server: server, data: newReserve(dir.volume(), wasFull), wal: newReserve(dir.walVolume(), wasFull), isUnread: wasFull}
}

// enforce does nothing while PostgreSQL is down. It finds the room of the reserve when it starts.
func (g *diskGuard) enforce(ctx context.Context, isFull, shedsClients bool) {
	if _, runs := g.dir.postmaster(); !runs || !g.dir.takesConnections() {
		return
	}
	g.isEnforced = isFull
	hasChanged, err := g.dir.setGuard(isFull)
	if g.isUnread = g.isUnread || hasChanged && err == nil; g.isUnread || isFull {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		err = cmp.Or(postgres.Session(ctx, g.server, func(connection *pgx.Conn) error { return g.tell(ctx, connection, isFull, shedsClients) }), err)
	}
	if err != nil && err.Error() != g.complaint {
		g.complaint = err.Error()
		slog.Warn("cannot change whether the server takes writes", "error", err)
	}
}

// A cancellation would acknowledge a commit that still waits for a replica, so sessions are ended.
const (
	endWriters = `
SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND (backend_type = 'autovacuum worker'
	OR backend_type = 'client backend' AND (backend_xid IS NOT NULL OR pid::text IN (SELECT substring(name FROM '[0-9]+') FROM pg_ls_tmpdir())))`
	// Superusers may be freeing space. No default holds back a subscription.
	endClients = `
SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity LEFT JOIN pg_roles ON pg_roles.oid = usesysid
WHERE backend_type = 'client backend' AND NOT rolsuper AND rolname NOT IN ('pgsteady_monitor', 'pgsteady_replication')
	OR backend_type LIKE 'logical replication%worker'`
)

func (g *diskGuard) tell(ctx context.Context, connection *pgx.Conn, isFull, shedsClients bool) error {
	var statements []string
	if g.isUnread {
		slog.Info("changing whether the server takes writes", "isFull", isFull)
		if statements = []string{"SELECT pg_reload_conf()"}; isFull {
			statements = append(statements, endWriters)
		}
	}
	if shedsClients {
		statements = append(statements, endClients)
	}
	for _, statement := range statements {
		if _, err := connection.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if g.isUnread = false; !isFull {
		g.held = 0
		return nil
	}
	// Only a checkpoint removes WAL that has been let go, and a server that takes no writes makes none.
	var held int64
	err := connection.QueryRow(ctx, readLargestSlot).Scan(nil, &held)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	held = max(held, g.dir.unarchived())
	if g.held = max(g.held, held); err == nil && g.held-held >= leastRoom {
		g.held = held
		_, err = connection.Exec(ctx, "CHECKPOINT")
	}
	return err
}
