package member

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// passwordFile is the pgpass of Patroni, which leaves it alone as it knows no password. libpq would
// refuse a mounted file for its mode.
const passwordFile = "/tmp/pgpass"

func keepStandbyPassword(ctx context.Context) {
	var written protocol.StandbySource
	wait.UntilWithContext(ctx, func(context.Context) {
		if source := readConfig[protocol.StandbySource](protocol.StandbyFile); source != nil && *source != written && postgres.WriteFile(passwordFile, passwordLine(source)) == nil {
			written = *source
		}
	}, time.Second)
}

func passwordLine(source *protocol.StandbySource) string {
	escape := strings.NewReplacer(`\`, `\\`, ":", `\:`, "*", `\*`).Replace
	return "*:*:*:" + escape(source.Username) + ":" + escape(source.Password) + "\n"
}

// copyStandby copies a server elsewhere, less the configuration that it has for its own machine.
func (d DataDir) copyStandby(ctx context.Context, source *protocol.StandbySource, major int) error {
	copying := postgres.Command(ctx, "pg_basebackup", "--pgdata="+string(d), "--wal-method=stream", "--checkpoint=fast", "--no-password",
		"--host="+source.Host, "--port="+strconv.Itoa(source.Port), "--username="+source.Username)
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
	var failures []error
	for _, name := range []string{"postgresql.conf", "postgresql.auto.conf", "postgresql.base.conf", "patroni.dynamic.json", "pg_hba.conf", "pg_ident.conf", unindexedFile} {
		failures = append(failures, os.RemoveAll(d.path(name))) // It may be a link.
	}
	if err := errors.Join(append(failures, d.mark("postgresql.conf", ""), d.mark("standby.signal", ""))...); err != nil {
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

const lostAfter = 30 * time.Second

// An idle source sends no commits, so their age counts only while there is more to replay.
const readLag = `
SELECT coalesce(status = 'streaming', false),
	CASE WHEN status = 'streaming' AND pg_last_wal_replay_lsn() >= coalesce(nullif($1, '')::pg_lsn, latest_end_lsn) THEN 0
	ELSE greatest(1, extract(epoch FROM now() - coalesce(pg_last_xact_replay_timestamp(), pg_postmaster_start_time()))) END::bigint,
	coalesce(latest_end_lsn::text, '')
FROM (SELECT) once LEFT JOIN pg_stat_wal_receiver ON true`

// lag is rounded, since each new value is a write to the API server.
func (s *survey) lag(ctx context.Context) (status *protocol.StandbyStatus, err error) {
	source, toBePromoted := readConfig[protocol.StandbySource](protocol.StandbyFile), s.orders.get().Data[protocol.PromoteKey] != ""
	if source.IsRepository() {
		status, err = s.lagBehindRepository(ctx, source.Repository, toBePromoted)
	} else {
		status, err = s.lagBehind(ctx, source, toBePromoted)
	}
	if status.LagSeconds > 0 {
		status.LagSeconds = 1 << bits.Len64(uint64(status.LagSeconds-1))
	}
	return status, err
}

// lagBehind counts a standby as caught up if it has replayed what its source had one survey ago.
func (s *survey) lagBehind(ctx context.Context, source *protocol.StandbySource, toBePromoted bool) (*protocol.StandbyStatus, error) {
	status := protocol.StandbyStatus{Source: protocol.SourceUnasked}
	err := s.connection.QueryRow(ctx, readLag, s.sourcePosition).Scan(&status.Streaming, &status.LagSeconds, &s.sourcePosition)
	state := protocol.SourceSilent
	if err == nil && (toBePromoted || !status.Streaming) {
		state, err = s.compareWith(ctx, source)
	}
	if toBePromoted {
		status.Source = state
	}
	if status.Streaming || state != protocol.SourceSilent || s.streamed.IsZero() {
		s.streamed = time.Now()
	}
	status.Lost = time.Since(s.streamed) > lostAfter
	return &status, err
}
