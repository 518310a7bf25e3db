package member

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// PostgreSQL stops when it cannot write its WAL, and then nobody can log in to free space. So just before that, a
// member makes transactions read-only by default, and gives up a file that it has kept for the purpose. Replicas
// do the same, so one that is promoted does not fill up in turn.

const (
	// leastRoom is two segments of WAL. With less, a volume is full.
	leastRoom = 32 << 20
	// reserveSize is enough for a crash recovery, and for dropping what takes the space.
	reserveSize = 64 << 20
	reserveFile = ".reserve"
	// A smaller volume cannot spare a reserve.
	leastSizeWithReserve = 400 << 20
	// fullSetting marks the read-only default as ours. It is in the same file, and so in every copy that has the other.
	fullSetting = "pgsteady.disk_full"
)

// reserve guards one volume.
type reserve struct {
	volume string
	isFull bool
	// fullAt is the size of the volume when it was last seen full.
	fullAt int64
	// tried is true once it has been made, or could not be.
	tried bool
}

// check reports whether the volume has less than leastRoom now. Once full, it stays so until the reserve fits again.
// A copy that has failed leaves the volume empty, so without data it stays full until it has grown.
func (r *reserve) check(hasData bool) (isCritical bool) {
	used, free, err := measure(r.volume)
	if err != nil {
		return false
	}
	path, size := filepath.Join(r.volume, reserveFile), used+free
	enough := int64(leastRoom * 3 / 2)
	if size >= leastSizeWithReserve {
		enough = reserveSize + 2*leastRoom
	}
	switch {
	case free < leastRoom:
		r.isFull, r.fullAt, r.tried = true, size, false
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("a volume is full, and gives up its reserve", "volume", r.volume, "error", err)
		}
		return true
	case free < enough, r.isFull && !hasData && steady(r.fullAt, size, 50) == r.fullAt:
	default:
		if r.isFull = false; size >= leastSizeWithReserve && !r.tried {
			if err := allocate(path, reserveSize); err != nil {
				slog.Warn("a volume has no reserve for when it is full", "volume", r.volume, "error", err)
			}
		}
		r.tried = true
	}
	return false
}

func (d DataDir) isGuarded() bool {
	return strings.Contains(d.marked("postgresql.auto.conf"), fullSetting)
}

// isFull is true if either volume has hardly any room left.
func (d DataDir) isFull() bool {
	for _, volume := range []string{d.volume(), d.walVolume()} {
		if _, free, err := measure(volume); err == nil && free < leastRoom {
			return true
		}
	}
	return false
}

func (a *agent) guardDisk(ctx context.Context) {
	guard := newDiskGuard(a.data, localServer)
	var isCritical atomic.Bool
	// In a task of its own, so that a server that hangs does not keep the reserve from being given up.
	startTasks(ctx, func(ctx context.Context) {
		var last time.Time
		var wasFull bool
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			isFull, isUrgent := a.status.read().DiskFull, isCritical.Swap(false)
			if isUrgent || isFull != wasFull || time.Since(last) > time.Second {
				guard.enforce(ctx, isFull, isUrgent)
				last = time.Now()
			}
			if isFull != wasFull && a.data.takesConnections() {
				wasFull = isFull
			}
		}, glance)
	})
	wait.UntilWithContext(ctx, func(context.Context) {
		hasNoRoom := guard.check()
		a.status.update(func(b *protocol.InstanceStatus) {
			b.Data.Full, b.WAL.Full, b.DiskFull = guard.data.isFull, guard.wal.isFull, guard.data.isFull || guard.wal.isFull
		})
		if hasNoRoom {
			isCritical.Store(true)
		}
	}, glance)
}

// diskGuard keeps a server from filling its volumes.
type diskGuard struct {
	dir       DataDir
	server    string
	data, wal reserve

	// held is the WAL that archiving and slots kept at the last look.
	held      int64
	complaint string
}

func newDiskGuard(dir DataDir, server string) *diskGuard {
	wasFull := dir.isGuarded()
	return &diskGuard{dir: dir, server: server, data: reserve{volume: dir.volume(), isFull: wasFull}, wal: reserve{volume: dir.walVolume(), isFull: wasFull && dir.walVolume() != ""}}
}

func (g *diskGuard) check() (isCritical bool) {
	hasData := !g.data.isFull && !g.wal.isFull || !g.dir.isAbsent()
	data, wal := g.data.check(hasData), g.wal.check(hasData)
	return data || wal
}

// enforce does nothing while PostgreSQL is down. It finds the room of the reserve when it starts.
func (g *diskGuard) enforce(ctx context.Context, isFull, isCritical bool) {
	if !isFull && !g.dir.isGuarded() || !g.dir.takesConnections() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := postgres.Session(ctx, g.server, func(connection *pgx.Conn) error {
		if isFull {
			return g.stopWrites(ctx, connection, isCritical)
		}
		slog.Info("the volumes have room again, and writes go on")
		statements := []string{"ALTER SYSTEM RESET default_transaction_read_only", "ALTER SYSTEM RESET " + fullSetting, "SELECT pg_reload_conf()"}
		if g.dir.has(unindexedFile) { // That has set the same default.
			statements = statements[1:]
		}
		return execute(ctx, connection, statements...)
	})
	if err != nil && err.Error() != g.complaint {
		g.complaint = err.Error()
		slog.Warn("cannot change whether the server takes writes", "error", err)
	}
}

const (
	readGuard = `
SELECT EXISTS (SELECT FROM pg_file_settings WHERE name = 'default_transaction_read_only' AND setting = 'on' AND sourcefile LIKE '%/postgresql.auto.conf'),
	coalesce((SELECT (CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - min(restart_lsn))::bigint FROM pg_replication_slots), 0)`
	// A cancellation would acknowledge a commit that still waits for a replica. Superusers may be freeing space.
	endWriters = `
SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity JOIN pg_roles ON pg_roles.oid = usesysid
WHERE backend_type = 'client backend' AND pid <> pg_backend_pid() AND ($1 OR NOT rolsuper)
	AND (backend_xid IS NOT NULL OR pid::text IN (SELECT substring(name FROM '[0-9]+') FROM pg_ls_tmpdir()))`
)

func (g *diskGuard) stopWrites(ctx context.Context, connection *pgx.Conn, isCritical bool) (err error) {
	var isReadOnly bool
	var held int64
	if err := connection.QueryRow(ctx, readGuard).Scan(&isReadOnly, &held); err != nil {
		return err
	}
	if !isReadOnly {
		err = execute(ctx, connection, "ALTER SYSTEM SET "+fullSetting+" = on", "ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()")
	}
	if isNew := !isReadOnly && err == nil; isNew || isCritical {
		_, endErr := connection.Exec(ctx, endWriters, isNew)
		err = cmp.Or(err, endErr)
	}
	// Only a checkpoint removes WAL that has been let go, and a server that takes no writes makes none.
	held = max(held, g.dir.unarchived())
	if g.held = max(g.held, held); held < g.held/2 && g.held-held >= leastRoom {
		g.held = held
		err = cmp.Or(err, execute(ctx, connection, "CHECKPOINT"))
	}
	return err
}

// execute first names the mark in the session. Before PostgreSQL 17, ALTER SYSTEM takes no parameter that is unknown.
func execute(ctx context.Context, connection *pgx.Conn, statements ...string) error {
	for _, statement := range append([]string{"SET " + fullSetting + " = on"}, statements...) {
		if _, err := connection.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
