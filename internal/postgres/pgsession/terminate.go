package pgsession

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Session is another client of the server.
type Session struct {
	PID      int32
	Role     string
	Database string
}

// End ends the sessions of role in database, where "" stands for any, and waits for them to go.
// If the administrator may not end some of them, it ends none and returns those.
func End(ctx context.Context, conn *pgx.Conn, database, role string) (protected []Session, err error) {
	// Autovacuum has no role. It gives way by itself.
	sessions, err := postgres.Rows[Session](conn.Query(ctx, `
		SELECT pid, usename, coalesce(datname, '') FROM pg_stat_activity
		WHERE pid <> pg_backend_pid() AND usename IS NOT NULL
		  AND $1::text IN ('', datname::text) AND $2::text IN ('', usename::text)
		ORDER BY pid`, database, role))
	if err != nil {
		return nil, fmt.Errorf("list sessions: %w", err)
	}
	if len(sessions) == 0 {
		return nil, nil
	}
	tx, err := conn.Begin(ctx)
	if err != nil {
		return nil, fmt.Errorf("end sessions: %w", err)
	}
	// A signal outlives the rollback; the borrowed memberships do not.
	defer func() { _ = tx.Rollback(ctx) }()
	if protected, err = borrowToSignal(ctx, tx, sessions); err != nil || len(protected) > 0 {
		return protected, err
	}
	return nil, signal(ctx, tx, sessions)
}

func borrowToSignal(ctx context.Context, tx pgx.Tx, sessions []Session) (protected []Session, err error) {
	var roles []string
	for _, session := range sessions {
		roles = append(roles, session.Role)
	}
	needed, err := postgres.Column[string](tx.Query(ctx, `
		SELECT rolname FROM pg_roles
		WHERE rolname = ANY($1::text[]) AND (rolsuper OR NOT pg_has_role('pg_signal_backend', 'USAGE'))`, roles))
	if err != nil {
		return nil, fmt.Errorf("read the roles of sessions: %w", err)
	}
	_, refused, err := Borrow(ctx, tx, needed...)
	return slices.DeleteFunc(slices.Clone(sessions), func(s Session) bool { return !slices.Contains(refused, s.Role) }), err
}

// Waiting costs 100 ms for each session still there, so all are signalled before any is awaited.
func signal(ctx context.Context, tx pgx.Tx, sessions []Session) error {
	var pids []int32
	for _, session := range sessions {
		pids = append(pids, session.PID)
	}
	for _, waitMilliseconds := range []int{0, 1000} {
		_, err := tx.Exec(ctx, `SELECT pg_terminate_backend(pid, $2) FROM unnest($1::int[]) pid`, pids, waitMilliseconds)
		if err != nil {
			return fmt.Errorf("end sessions: %w", err)
		}
	}
	return nil
}
