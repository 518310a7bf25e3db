package member

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// restore fills a directory that is not yet the member's, and makes it fit for Patroni.
func (d DataDir) restore(ctx context.Context, source *pgbackrest.Client, target protocol.Target, major int, identity string) (pgbackrest.Restored, error) {
	began := time.Now()
	if err := d.restoreMode(); err != nil {
		return pgbackrest.Restored{}, err
	}
	restored, err := source.Restore(ctx, string(d), pgbackrest.Target(target), "postgres", major)
	if err != nil {
		return restored, err
	}
	slog.Info("restored", "backup", restored.Label, "took", time.Since(began))
	// The WAL of the new timeline waits to be archived.
	return restored, cmp.Or(d.prepare(ctx, "on"), d.mark(identityFile, identity))
}

// startPrivately runs restored data so that it does nothing of its own accord, and keeps its WAL and its limits.
func (d DataDir) startPrivately(ctx context.Context, settings ...string) (*postgres.Server, error) {
	control, err := d.readControl(ctx)
	if err := cmp.Or(err, d.restoreMode()); err != nil {
		return nil, err
	}
	quiet := []string{"archive_mode=on", "autovacuum=off", "max_logical_replication_workers=0", "shared_preload_libraries=", "shared_buffers=16MB"}
	return postgres.Start(ctx, "postgres", string(d), slices.Concat(control.Settings(), quiet, settings)...)
}

const readJobs = `
SELECT format('ALTER SUBSCRIPTION %I DISABLE', subname), format('the subscription %I in %I', subname, current_database())
FROM pg_subscription WHERE subenabled AND subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())
UNION ALL SELECT 'UPDATE cron.job SET active = false', format('the cron jobs in %I', current_database())
FROM pg_extension WHERE extname = 'pg_cron' AND $1`

// disableJobs turns off the subscriptions of restored data, which would take their publishers' changes from
// the original, or skip those since the target. For a copy it turns off cron jobs too. It names what it turned off.
func (d DataDir) disableJobs(ctx context.Context, isCopy bool) (string, error) {
	var disabled []string
	err := d.inEachDatabase(ctx, func(connection *pgx.Conn) error {
		jobs, err := postgres.Rows[struct{ Statement, Name string }](connection.Query(ctx, readJobs, isCopy))
		for _, job := range jobs {
			err, disabled = errors.Join(err, connection.PgConn().Exec(ctx, job.Statement).Close()), append(disabled, job.Name)
		}
		return err
	})
	return postgres.OneLine(strings.Join(disabled, ", "), 500), err
}

// inEachDatabase runs restored data privately for as long as the visits take.
func (d DataDir) inEachDatabase(ctx context.Context, visit func(*pgx.Conn) error) error {
	server, err := d.startPrivately(ctx)
	if err != nil {
		return err
	}
	return errors.Join(postgres.EachDatabase(ctx, server.Address(), visit), server.Stop())
}
