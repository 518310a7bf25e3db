package member

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/postgres"
)

// A session that has switched to a group keeps its rights when its own role has lost them, or has been dropped.
// The comment is the mark of package catalog.
const endRevoked = `
SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL) a LEFT JOIN pg_authid r ON r.oid = usesysid
WHERE backend_type IN ('client backend', 'walsender') AND usesysid IS NOT NULL AND (r.oid IS NULL OR
	(NOT rolcanlogin OR NOT has_database_privilege(r.oid, datid, 'CONNECT')) AND starts_with(shobj_description(r.oid, 'pg_authid'), 'pgsteady:'))`

// endRevokedSessions does on every member what the operator can do only on the primary.
func (a *agent) endRevokedSessions(ctx context.Context) {
	rights := map[uint32][]uint32{}
	for ; ctx.Err() == nil; inpod.Pause(ctx, time.Second) {
		if !a.data.takesConnections() {
			continue
		}
		_ = postgres.Session(ctx, localServer+" log_statement=none log_min_duration_statement=-1", func(connection *pgx.Conn) (err error) {
			for ; err == nil && ctx.Err() == nil; inpod.Pause(ctx, time.Second) {
				if _, err = connection.Exec(ctx, endRevoked, pgx.QueryExecModeCacheStatement); err == nil {
					err = endLowered(ctx, connection, rights)
				}
			}
			return err
		})
	}
}

// These are the groups of each declared role that has a session on a replica.
const selectRights = `
SELECT oid, ARRAY(SELECT roleid FROM pg_auth_members WHERE member = r.oid) || CASE WHEN rolsuper THEN ARRAY[r.oid] END FROM pg_authid r
WHERE pg_is_in_recovery() AND oid IN (SELECT usesysid FROM pg_stat_get_activity(NULL)) AND starts_with(shobj_description(oid, 'pg_authid'), 'pgsteady:')`

// endLowered ends the sessions of a role that has lost a group, or SUPERUSER, since the last look.
func endLowered(ctx context.Context, connection *pgx.Conn, before map[uint32][]uint32) error {
	roles, err := postgres.Rows[struct {
		Role   uint32
		Rights []uint32
	}](connection.Query(ctx, selectRights, pgx.QueryExecModeCacheStatement))
	for _, now := range roles {
		if slices.ContainsFunc(before[now.Role], func(right uint32) bool { return !slices.Contains(now.Rights, right) }) {
			if _, err := connection.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usesysid = $1", now.Role); err != nil {
				return err
			}
		}
	}
	if err == nil {
		clear(before)
	}
	for _, now := range roles {
		before[now.Role] = now.Rights
	}
	return err
}

// keepRevoked keeps restored data from bringing back a declared login that the running server no longer has.
// The operator turns it on again if it is declared anew. A server that is down cannot be asked, and is no reason not to restore.
func (d DataDir) keepRevoked(ctx context.Context) error {
	var logins []string
	if err := query(ctx, "SELECT array_agg(rolname::text) FROM pg_authid WHERE rolcanlogin", &logins); err != nil {
		slog.Warn("cannot learn which logins have been revoked since the target", "error", err)
		return nil
	}
	server, err := d.startPrivately(ctx)
	if err != nil {
		return err
	}
	err = postgres.Session(ctx, server.Address()+postgres.Unaffected, func(connection *pgx.Conn) error {
		statements, err := postgres.Column[string](connection.Query(ctx, `SELECT format('ALTER ROLE %I NOLOGIN', rolname) FROM pg_authid
			WHERE rolcanlogin AND rolname <> ALL ($1::text[]) AND starts_with(shobj_description(oid, 'pg_authid'), 'pgsteady:')`, logins))
		return errors.Join(err, connection.PgConn().Exec(ctx, strings.Join(statements, ";")).Close())
	})
	return errors.Join(err, server.Stop())
}
