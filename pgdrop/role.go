package pgdrop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// Role ends a role's login and sessions, clears what depends on it in every database, and drops
// it. It succeeds if there is no role of that name. A role whose drop is blocked cannot log in.
//
// No table or other lasting object is dropped. heirs gives, by database, the role that inherits
// them; an object without an heir blocks the drop. So does a SECURITY DEFINER routine, and a
// database, tablespace or subscription that the role owns.
func Role(ctx context.Context, connect Connector, name string, heirs map[string]string) error {
	if err := dropRole(ctx, connect, name, heirs); err != nil {
		return fmt.Errorf("drop role %q: %w", name, err)
	}
	return nil
}

type role struct {
	OID       uint32
	Name      string
	Login     bool
	Protected bool
	// Databases are those where something depends on the role.
	Databases []string
	// Capped are the server's databases that have a connection limit.
	Capped []string
}

func dropRole(ctx context.Context, connect Connector, name string, heirs map[string]string) error {
	var found []role
	err := connect(ctx, "", func(conn *pgx.Conn) (err error) {
		if found, err = readRole(ctx, conn, name); err != nil || len(found) == 0 {
			return err
		}
		if err := found[0].retire(ctx, conn); err != nil {
			return asBlocker(err, "")
		}
		// Its sessions may have made more before they ended.
		found, err = readRole(ctx, conn, name)
		return err
	})
	if err != nil || len(found) == 0 {
		return err
	}
	if err := found[0].clearEverywhere(ctx, connect, heirs); err != nil {
		return err
	}
	return connect(ctx, "", func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "DROP ROLE IF EXISTS "+postgres.Ident(name))
		return asBlocker(nameLockHolders(ctx, conn, err, 0, found[0].OID), "")
	})
}

// Privileges on databases belong to no database; the maintenance database stands in.
// Roles below 16384 were made by initdb.
func readRole(ctx context.Context, conn *pgx.Conn, name string) ([]role, error) {
	return postgres.Rows[role](conn.Query(ctx, `
		SELECT oid, rolname, rolcanlogin, rolname = session_user OR oid < 16384,
		       ARRAY(SELECT DISTINCT coalesce(datname, current_database())::text
		             FROM pg_shdepend LEFT JOIN pg_database d ON d.oid = dbid
		             WHERE refclassid = 'pg_authid'::regclass AND refobjid = r.oid ORDER BY 1),
		       ARRAY(SELECT datname::text FROM pg_database WHERE datconnlimit >= 0)
		FROM pg_roles r WHERE rolname = $1::text`, name))
}

// retire stops the role from making anything new.
func (r role) retire(ctx context.Context, conn *pgx.Conn) error {
	if r.Protected {
		return blocked(Blocker{Kind: Protected, Name: r.Name})
	}
	if r.Login {
		// A role may alter its own password, and by leaving that uncommitted hold up NOLOGIN.
		if err := endSessions(ctx, conn, "", r.Name); err != nil {
			return err
		}
		if _, err := conn.Exec(ctx, "ALTER ROLE "+postgres.Ident(r.Name)+" NOLOGIN"); err != nil {
			return err
		}
	}
	if err := endSessions(ctx, conn, "", r.Name); err != nil {
		return err
	}
	if err := r.checkOwnsNothingShared(ctx, conn); err != nil {
		return err
	}
	// A subscription writes with its owner's rights, so it is not passed on either.
	return blockedByRows(conn.Query(ctx, `
		SELECT 'PreparedTransaction', gid, database FROM pg_prepared_xacts WHERE owner = $1::name
		UNION ALL SELECT 'Subscription', subname::text, datname FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE subowner = $2
		ORDER BY 1, 2`, r.Name, r.OID))
}

func (r role) checkOwnsNothingShared(ctx context.Context, conn *pgx.Conn) error {
	objects, err := pgsession.OwnedShared(ctx, conn, r.Name)
	if err != nil {
		return err
	}
	var blockers []Blocker
	for _, object := range objects {
		blockers = append(blockers, Blocker{Kind: OwnedObject, Name: object})
	}
	return blocked(blockers...)
}

// clearEverywhere goes on past a blocked database, so that a person hears of all of them at once.
func (r role) clearEverywhere(ctx context.Context, connect Connector, heirs map[string]string) error {
	var blockers []Blocker
	for _, database := range r.Databases {
		err := r.clearDatabase(ctx, connect, database, heirs[database])
		if failure, ok := errors.AsType[*BlockedError](err); ok {
			blockers = append(blockers, failure.Blockers...)
		} else if err != nil {
			return fmt.Errorf("clear database %q: %w", database, err)
		}
	}
	return blocked(blockers...)
}

func (r role) clearDatabase(ctx context.Context, connect Connector, database, heir string) error {
	if heir == r.Name {
		heir = ""
	}
	connected := false
	err := connect(ctx, database, func(conn *pgx.Conn) error {
		connected = true
		err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return r.clear(ctx, tx, database, heir) })
		return nameLockHolders(ctx, conn, err, 0, r.OID)
	})
	switch state := pgsession.State(err); {
	case !connected && state == pgsession.UndefinedDatabase:
		return nil
	case !connected && state == pgsession.WrongState,
		!connected && state == pgsession.TooManyConnections && slices.Contains(r.Capped, database):
		return blocked(Blocker{Kind: ClosedDatabase, Name: database})
	}
	return asBlocker(err, database)
}
