package pgdrop

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// Database ends the sessions of a database and drops it, with its inactive replication slots.
// It never connects to that database, and succeeds if there is none of that name.
// A database whose drop is blocked stays open.
func Database(ctx context.Context, connect Connector, name string) error {
	err := connect(ctx, "", func(conn *pgx.Conn) error {
		found, err := readDatabase(ctx, conn, name)
		if err != nil || len(found) == 0 {
			return err
		}
		err = found[0].drop(ctx, conn)
		if pgsession.State(err) == pgsession.UndefinedDatabase {
			return nil
		}
		return asBlocker(nameLockHolders(ctx, conn, err, found[0].OID, 0), name)
	})
	if err != nil {
		return fmt.Errorf("drop database %q: %w", name, err)
	}
	return nil
}

type database struct {
	OID             uint32
	Name            string
	Protected       bool
	Open            bool
	HalfDropped     bool
	Owner           string
	OwnerHeld       bool
	OwnerLeadsToIAM bool
}

// The name is compared as text: as a name, a long one would be cut and match another database.
func readDatabase(ctx context.Context, conn *pgx.Conn, name string) ([]database, error) {
	return postgres.Rows[database](conn.Query(ctx, `
		SELECT d.oid, datname, datname IN (current_database(), 'template0', 'template1'), datallowconn, datconnlimit = -2,
		       rolname, pg_has_role(r.oid, 'USAGE'), `+pgsession.LeadsToIAM+`
		FROM pg_database d JOIN pg_roles r ON r.oid = datdba WHERE datname = $1::text`, name))
}

func (d database) drop(ctx context.Context, conn *pgx.Conn) error {
	switch {
	case d.Protected:
		return blocked(Blocker{Kind: Protected, Name: d.Name})
	case d.OwnerHeld:
		return d.dropAsOwner(ctx, conn)
	case d.OwnerLeadsToIAM:
		return blocked(Blocker{MissingRight, fmt.Sprintf("it cannot join owner %q while that role holds rds_iam", d.Owner), d.Name})
	}
	// DROP DATABASE runs in no transaction, so this membership has to be committed.
	if _, err := conn.Exec(ctx, pgsession.Join(pgsession.Major(conn), d.Owner)); err != nil {
		return fmt.Errorf("join role %q: %w", d.Owner, err)
	}
	dropErr := d.dropAsOwner(ctx, conn)
	_, err := conn.Exec(ctx, pgsession.Leave(d.Owner))
	return errors.Join(dropErr, err)
}

func (d database) dropAsOwner(ctx context.Context, conn *pgx.Conn) error {
	if err := d.checkUnused(ctx, conn); err != nil {
		if _, isBlocked := errors.AsType[*BlockedError](err); isBlocked && !d.Open {
			// A stopped drop may have closed it, and these blockers are removed from inside.
			return errors.Join(err, d.alter(ctx, conn, "ALLOW_CONNECTIONS true"))
		}
		return err
	}
	// One of them may hold the lock that closing the database needs.
	if err := endSessions(ctx, conn, d.Name, ""); err != nil {
		return err
	}
	if err := d.alter(ctx, conn, "ALLOW_CONNECTIONS false IS_TEMPLATE false"); err != nil {
		return err
	}
	if err := d.dropClosed(ctx, conn); err != nil {
		return errors.Join(err, d.reopen(ctx, conn))
	}
	return nil
}

// FORCE would add nothing: it fails on sessions, autovacuum's too, whose roles are not held for good.
func (d database) dropClosed(ctx context.Context, conn *pgx.Conn) error {
	if err := endSessions(ctx, conn, d.Name, ""); err != nil {
		return err
	}
	_, err := conn.Exec(ctx, "DROP DATABASE IF EXISTS "+postgres.Ident(d.Name))
	return err
}

func (d database) checkUnused(ctx context.Context, conn *pgx.Conn) error {
	return blockedByRows(conn.Query(ctx, `
		SELECT 'ReplicationSlot', slot_name::text, database FROM pg_replication_slots WHERE datoid = $1 AND active
		UNION ALL SELECT 'PreparedTransaction', gid, database FROM pg_prepared_xacts WHERE database = $2::name
		UNION ALL SELECT 'Subscription', subname::text, $2::name FROM pg_subscription WHERE subdbid = $1
		ORDER BY 1, 2`, d.OID, d.Name))
}

// The failed drop may have got far enough to leave the database half dropped, so look again.
func (d database) reopen(ctx context.Context, conn *pgx.Conn) error {
	if !d.Open || conn.IsClosed() {
		return nil
	}
	found, err := readDatabase(ctx, conn, d.Name)
	if err != nil || len(found) == 0 {
		return err
	}
	return found[0].alter(ctx, conn, "ALLOW_CONNECTIONS true")
}

// Altering a half-dropped database ends the session, and nobody can connect to one anyway.
func (d database) alter(ctx context.Context, conn *pgx.Conn, options string) error {
	if d.HalfDropped {
		return nil
	}
	_, err := conn.Exec(ctx, "ALTER DATABASE "+postgres.Ident(d.Name)+" "+options)
	return err
}
