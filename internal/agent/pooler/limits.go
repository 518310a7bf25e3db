package pooler

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/pgbouncer"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// raiseOpenFiles is for PgBouncer, which would get the container's soft limit.
func raiseOpenFiles() (int, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	if limit.Cur = min(limit.Max, 1<<20); err == nil {
		err = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}
	return int(limit.Cur), err
}

// keepLimits repeats its settings, since each reload undoes them.
func keepLimits(ctx context.Context, openFiles int) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		budget, _ := strconv.Atoi(setting(protocol.ConnectionsKey))
		settings, err := pgbouncer.Settings(ctx)
		if err != nil {
			return
		}
		// Without a file for a new connection to the server, no client would get anywhere.
		if room := openFiles - max(100+budget, openFiles/10); int(settings.Number("max_client_conn")) > room {
			slog.Warn("the limit on open files allows fewer clients than max_client_conn", "clients", room,
				"error", pgbouncer.Command(ctx, fmt.Sprint("SET max_client_conn = ", room)))
		}
		if budget > 0 {
			shareOut(ctx, budget, int(settings.Number("max_db_connections")))
		}
	}, 250*time.Millisecond)
}

// shareOut keeps all pools together within a budget. PgBouncer has a limit for each database, and none for their sum.
func shareOut(ctx context.Context, budget, limit int) {
	pools, _ := pgbouncer.Show(ctx, "POOLS")
	open, wanted := map[string]int{}, map[string]int{}
	for _, pool := range pools {
		if database := pool["database"]; database != pgbouncer.ConsoleName {
			servers := int(pool.Number("sv_active") + pool.Number("sv_idle") + pool.Number("sv_used") + pool.Number("sv_tested") + pool.Number("sv_login"))
			open[database] += servers
			wanted[database] += servers + int(pool.Number("cl_waiting"))
		}
	}
	share := fairShare(budget, slices.Collect(maps.Values(wanted)))
	if share != limit && pgbouncer.Command(ctx, fmt.Sprint("SET max_db_connections = ", share)) != nil {
		return
	}
	// A lower limit closes nothing. After this, each connection is closed when its transaction ends.
	for database, count := range open {
		if count > share {
			awaitLogins(ctx)
			_ = pgbouncer.Command(ctx, "RECONNECT "+postgres.Ident(database))
		}
	}
}

// fairShare is the highest limit for each database with which they all fit the budget, and leave room for one more.
func fairShare(budget int, wanted []int) int {
	for share := mostForOne(budget); share > 1; share-- {
		used := min(share, budget-mostForOne(budget))
		for _, count := range wanted {
			used += min(count, share)
		}
		if used <= budget {
			return share
		}
	}
	return 1
}

// mostForOne is also max_db_connections in rules/postgres/pgbouncer.cue.
func mostForOne(budget int) int { return budget * 3 / 4 }
