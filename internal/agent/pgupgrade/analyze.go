package pgupgrade

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Analyze refreshes the statistics of all databases: rough ones first, so that plans soon become usable.
// One database's failure does not hold up the others.
func Analyze(ctx context.Context, server string) error {
	var databases []string
	var kept bool
	err := session(ctx, server, func(conn *pgx.Conn) (err error) {
		if databases, err = postgres.Column[string](conn.Query(ctx, databasesQuery)); err != nil {
			return err
		}
		return conn.QueryRow(ctx, "SELECT current_setting('server_version_num')::int >= 180000").Scan(&kept)
	})
	if err != nil {
		return outcome(ctx, err)
	}
	targets := []string{"1", "10", "DEFAULT"}
	if kept { // pg_upgrade has brought most statistics along, and rough ones would be worse.
		targets = []string{"DEFAULT"}
	}
	for _, target := range targets {
		err = nil // Each stage redoes the one before.
		for _, database := range databases {
			err = errors.Join(err, inDatabase(ctx, server, database, func(conn *pgx.Conn) error { return analyze(ctx, conn, target) }))
		}
	}
	return outcome(ctx, err)
}

func analyze(ctx context.Context, conn *pgx.Conn, target string) error {
	_, err := conn.Exec(ctx, "SET vacuum_cost_delay = 0; SET default_statistics_target TO "+target)
	if err == nil {
		_, err = conn.Exec(ctx, "ANALYZE") // Sent alone, it commits and unlocks after each table.
	}
	return err
}
