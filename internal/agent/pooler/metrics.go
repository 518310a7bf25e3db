package pooler

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/pgbouncer"
)

const microsecond = 1e-6

// collect uses the names of the Prometheus community's exporter, where that has one.
func collect(to chan<- prometheus.Metric) {
	ctx := context.Background()
	pools, poolsErr := pgbouncer.Show(ctx, "POOLS")
	totals, totalsErr := pgbouncer.Show(ctx, "STATS")
	inpod.Gauge(to, "pgbouncer_up", "Whether PgBouncer answers.", oneIf(poolsErr == nil && totalsErr == nil))
	inpod.Gauge(to, "pgbouncer_paused", "Whether clients are held back for a switchover.", oneIf(pgbouncer.IsPaused(ctx)))
	inpod.Gauge(to, "pgbouncer_max_client_connections", "The setting max_client_conn.", pgbouncer.Setting(ctx, "CONFIG", "max_client_conn").Number("value"))
	var clients float64
	for _, pool := range pools {
		names := []string{"database", pool["database"], "user", pool["user"]}
		for state, column := range map[string]string{
			"client_active": "cl_active", "client_waiting": "cl_waiting", "server_active": "sv_active", "server_idle": "sv_idle",
		} {
			inpod.Gauge(to, "pgbouncer_pools_"+state+"_connections", "The column "+column+" of SHOW POOLS.", pool.Number(column), names...)
		}
		inpod.Gauge(to, "pgbouncer_pools_client_maxwait_seconds", "How long the oldest client has waited.",
			pool.Number("maxwait")+pool.Number("maxwait_us")*microsecond, names...)
		if pool["database"] != pgbouncer.ConsoleName {
			clients += pool.Number("cl_active") + pool.Number("cl_waiting")
		}
	}
	inpod.Gauge(to, "pgbouncer_client_connections", "Clients that are logged in.", clients)
	for _, total := range totals {
		name := []string{"database", total["database"]}
		inpod.Counter(to, "pgbouncer_stats_transactions_total", "Transactions.", total.Number("total_xact_count"), name...)
		inpod.Counter(to, "pgbouncer_stats_queries_total", "Queries.", total.Number("total_query_count"), name...)
		inpod.Counter(to, "pgbouncer_stats_client_wait_seconds_total", "Time spent waiting for a server.", total.Number("total_wait_time")*microsecond, name...)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
