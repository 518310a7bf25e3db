package pgsession

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// CanActAs is an SQL condition on the pg_roles row r: the session may act as that role.
const CanActAs = `(pg_has_role(r.oid, 'USAGE') AND pg_has_role(r.oid,
	CASE WHEN current_setting('server_version_num')::int >= 160000 THEN 'SET' ELSE 'MEMBER' END))`

// LeadsToIAM is an SQL condition on the pg_roles row r. On Amazon RDS, a member of such a role can
// no longer log in with a password.
const LeadsToIAM = `(NOT r.rolsuper AND coalesce(pg_has_role(r.oid, to_regrole('rds_iam')::oid, 'MEMBER'), false))`

// Join returns the statement that gives the administrator a role's rights. Followed by Leave in
// the same transaction, no other session ever sees the membership.
func Join(major int, role string) string {
	grant := "GRANT " + postgres.Ident(role) + " TO SESSION_USER"
	if major >= 16 {
		return grant + " WITH INHERIT TRUE, SET TRUE"
	}
	return grant
}

// Leave returns the statement that undoes Join.
func Leave(role string) string {
	return "REVOKE " + postgres.Ident(role) + " FROM SESSION_USER"
}

// Lacking returns those of roles that exist and that the administrator may not act as.
func Lacking(ctx context.Context, conn *pgx.Conn, roles ...string) ([]string, error) {
	lacking, err := postgres.Column[string](conn.Query(ctx,
		`SELECT rolname FROM pg_roles r WHERE rolname = ANY($1::text[]) AND NOT `+CanActAs+` ORDER BY 1`, roles))
	if err != nil {
		return nil, fmt.Errorf("read the administrator's memberships: %w", err)
	}
	return lacking, nil
}

// Borrow joins those of roles that the administrator lacks, until tx ends or Return is called.
// It also returns the roles that it may not join.
func Borrow(ctx context.Context, tx pgx.Tx, roles ...string) (joined, refused []string, err error) {
	lacking, err := Lacking(ctx, tx.Conn(), roles...)
	if err != nil {
		return nil, nil, err
	}
	for _, role := range lacking {
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
			_, err := savepoint.Exec(ctx, Join(Major(tx.Conn()), role))
			return err
		})
		switch state := State(err); {
		case err == nil:
			joined = append(joined, role)
		case state == InsufficientPrivilege, state == InvalidGrant, state == FeatureNotSupported:
			refused = append(refused, role)
		default:
			return nil, nil, fmt.Errorf("join role %q: %w", role, err)
		}
	}
	return joined, refused, nil
}

// Return leaves the roles that Borrow joined.
func Return(ctx context.Context, tx pgx.Tx, joined []string) error {
	for _, role := range joined {
		if _, err := tx.Exec(ctx, Leave(role)); err != nil {
			return fmt.Errorf("leave role %q: %w", role, err)
		}
	}
	return nil
}
