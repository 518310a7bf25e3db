package member

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// copyStandby copies a server elsewhere, less the configuration that it has for its own machine.
func (d DataDir) copyStandby(ctx context.Context, source *protocol.StandbySource, major int) (err error) {
	copying := postgres.Command(ctx, "pg_basebackup", "--pgdata="+string(d), "--wal-method=stream", "--checkpoint=fast", "--no-password",
		"--host="+source.Host, "--port="+strconv.Itoa(source.Port), "--username="+source.Username,
		"--dbname=keepalives_idle=30 keepalives_interval=10 keepalives_count=3") // A lost node ends no connection.
	copying.Env = append(copying.Env, "PGPASSWORD="+source.Password, "PGSSLMODE="+source.SSLMode, "PGCONNECT_TIMEOUT=10")
	if source.SSLMode == "verify-ca" {
		copying.Env = append(copying.Env, "PGSSLROOTCERT="+filepath.Join(protocol.ConfigDir, protocol.StandbyTrustFile))
	}
	if source.Slot != "" {
		copying.Args = append(copying.Args, "--slot="+source.Slot)
	}
	if printed, err := copying.CombinedOutput(); err != nil {
		return postgres.Failure("pg_basebackup", err, string(printed))
	}
	if version := d.marked("PG_VERSION"); version != strconv.Itoa(major) {
		return fmt.Errorf("%s has PostgreSQL %s, and a standby needs the same; use source.import for another version", source.Host, version)
	}
	connection, err := connectToSource(ctx, source)
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", source.Host, err)
	}
	defer func() { go closeOnceStreaming(context.WithoutCancel(ctx), connection, err != nil) }()
	if source.Slot == "" {
		holdWAL(ctx, connection)
	}
	settings, err := textSettings(ctx, connection)
	failures := []error{err}
	for _, name := range []string{"postgresql.conf", "postgresql.auto.conf", "postgresql.base.conf", "patroni.dynamic.json", "pg_hba.conf", "pg_ident.conf", unindexedFile} {
		failures = append(failures, os.RemoveAll(d.path(name))) // It may be a link.
	}
	if err := errors.Join(append(failures, d.mark("postgresql.conf", settings), d.mark("standby.signal", ""))...); err != nil {
		return err
	}
	return d.startOnce(ctx)
}

// startOnce leaves a copy as a standby that was shut down. Patroni would take a fresh one for a crashed
// primary and recover it as one, after which it could never follow its source.
func (d DataDir) startOnce(ctx context.Context) error {
	control, err := d.readControl(ctx)
	if err != nil {
		return err
	}
	server, err := postgres.Start(ctx, "postgres", string(d), append(control.Settings(), "shared_buffers=16MB")...)
	if err != nil {
		return err
	}
	return server.Stop()
}

// holdWAL has the source keep what it writes while the copy replays its own WAL, until the connection ends.
func holdWAL(ctx context.Context, source *pgconn.PgConn) {
	if err := source.Exec(ctx, "CREATE_REPLICATION_SLOT pgsteady_copy_"+strings.ToLower(rand.Text())+" TEMPORARY PHYSICAL RESERVE_WAL").Close(); err != nil {
		slog.Warn("the source has to keep enough WAL by itself", "error", err)
	}
}

// closeOnceStreaming does not wait for ever, since the source's disk would fill.
func closeOnceStreaming(ctx context.Context, source *pgconn.PgConn, hasFailed bool) {
	_ = wait.PollUntilContextTimeout(ctx, time.Second, 10*time.Minute, true, func(ctx context.Context) (bool, error) {
		return hasFailed || postgres.Session(ctx, localServer, func(conn *pgx.Conn) error {
			return conn.QueryRow(ctx, "SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming'").Scan()
		}) == nil, nil
	})
	_ = source.Close(ctx)
}

// textSettings are those that initdb has chosen for the source's locale. PostgreSQL's own defaults would give other answers.
func textSettings(ctx context.Context, source *pgconn.PgConn) (lines string, err error) {
	for _, name := range []string{"datestyle", "default_text_search_config", "lc_monetary", "lc_numeric", "lc_time"} {
		results, err := source.Exec(ctx, "SHOW "+name).ReadAll()
		if err != nil {
			return "", fmt.Errorf("reading the source's %s: %w", name, err)
		}
		lines += postgres.ConfigLine(name, string(results[0].Rows[0][0]))
	}
	return lines, nil
}
