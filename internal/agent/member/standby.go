package member

import (
	"context"
	"math/bits"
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
