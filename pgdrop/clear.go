package pgdrop

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// clear frees one database of the role. It is one transaction, so the memberships that it borrows
// are never seen, and a failure changes nothing.
func (r role) clear(ctx context.Context, tx pgx.Tx, database, heir string) error {
	if err := r.checkInheritable(ctx, tx, database, heir); err != nil {
		return err
	}
	joined, refused, err := r.borrowRights(ctx, tx, database, heir)
	if err != nil {
		return err
	}
	if heir != "" {
		if _, err := tx.Exec(ctx, "REASSIGN OWNED BY "+postgres.Ident(r.Name)+" TO "+postgres.Ident(heir)); err != nil {
			return err
		}
	}
	if err := r.dropOwned(ctx, tx, database); err != nil {
		return err
	}
	if err := r.revokeRemaining(ctx, tx, database, refused); err != nil {
		return err
	}
	return pgsession.Return(ctx, tx, joined)
}

func (r role) checkInheritable(ctx context.Context, tx pgx.Tx, database, heir string) error {
	objects, err := pgsession.Owned(ctx, tx.Conn(), r.Name)
	if err != nil {
		return err
	}
	var blockers []Blocker
	for _, object := range objects {
		if object.Definer {
			blockers = append(blockers, Blocker{SecurityDefiner, object.Description, database})
		} else if heir == "" {
			blockers = append(blockers, Blocker{OwnedObject, object.Description, database})
		}
	}
	return blocked(blockers...)
}

// borrowRights joins the role, its heir, and those who granted it something: only they can revoke.
func (r role) borrowRights(ctx context.Context, tx pgx.Tx, database, heir string) (joined, refused []string, err error) {
	grants, err := r.readGrants(ctx, tx)
	if err != nil {
		return nil, nil, err
	}
	roles := []string{r.Name, heir}
	for _, grant := range grants {
		roles = append(roles, grant.Grantor)
	}
	if joined, refused, err = pgsession.Borrow(ctx, tx, roles...); err != nil {
		return nil, nil, err
	}
	for _, needed := range []string{r.Name, heir} {
		if slices.Contains(refused, needed) {
			return nil, nil, blocked(Blocker{MissingRight, fmt.Sprintf("membership in role %q", needed), database})
		}
	}
	return joined, refused, nil
}

// dropOwned removes privileges and default privileges. It would also drop a table that somebody
// gave to the role a moment ago, so it looks for locks on relations that are no longer there.
func (r role) dropOwned(ctx context.Context, tx pgx.Tx, database string) error {
	var temporary []uint32
	if err := tx.QueryRow(ctx, `SELECT ARRAY(SELECT oid FROM pg_class WHERE relpersistence = 't')`).Scan(&temporary); err != nil {
		return fmt.Errorf("list temporary tables: %w", err)
	}
	if _, err := tx.Exec(ctx, "DROP OWNED BY "+postgres.Ident(r.Name)); err != nil {
		return err
	}
	return blockedByRows(tx.Query(ctx, `
		SELECT 'OwnedObject', 'a table made during the drop', $2::text FROM pg_locks
		WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock' AND relation <> ALL($1::oid[])
		  AND relation IS NOT NULL AND NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)
		LIMIT 1`, temporary, database))
}

// revokeRemaining revokes as each grantor, since DROP OWNED revokes only as the object's owner.
func (r role) revokeRemaining(ctx context.Context, tx pgx.Tx, database string, refused []string) error {
	grants, err := r.readGrants(ctx, tx)
	if err != nil {
		return err
	}
	for _, grant := range grants {
		if slices.Contains(refused, grant.Grantor) {
			return blocked(Blocker{MissingRight, fmt.Sprintf("to revoke what %q granted on %s", grant.Grantor, grant.Object), database})
		}
		_, err := tx.Exec(ctx, "SET LOCAL ROLE "+postgres.Ident(grant.Grantor)+
			"; REVOKE ALL ON "+grant.Object+" FROM "+postgres.Ident(r.Name)+" CASCADE; SET LOCAL ROLE NONE")
		if err != nil {
			return fmt.Errorf("revoke privileges on %s: %w", grant.Object, err)
		}
	}
	return nil
}

type grant struct {
	// Object is quoted by the server, and can follow REVOKE ... ON.
	Object  string
	Grantor string
}

// pg_database_owner cannot be joined, so the database's owner stands in for it.
func (r role) readGrants(ctx context.Context, tx pgx.Tx) ([]grant, error) {
	grants, err := postgres.Rows[grant](tx.Query(ctx, `
		SELECT DISTINCT o.keyword || ' ' || (pg_identify_object(d.classid, d.objid, 0)).identity,
		       pg_get_userbyid(CASE a.grantor WHEN 'pg_database_owner'::regrole THEN here.datdba ELSE a.grantor END)
		FROM pg_database here, pg_shdepend d, LATERAL (
			SELECT 'TABLE', relacl FROM pg_class WHERE (tableoid, oid) = (d.classid, d.objid)
			UNION ALL SELECT 'TABLE', attacl FROM pg_attribute
			          WHERE d.classid = 'pg_class'::regclass AND (attrelid, attnum) = (d.objid, d.objsubid)
			UNION ALL SELECT 'SCHEMA', nspacl FROM pg_namespace WHERE (tableoid, oid) = (d.classid, d.objid)
			UNION ALL SELECT 'ROUTINE', proacl FROM pg_proc WHERE (tableoid, oid) = (d.classid, d.objid)
			UNION ALL SELECT 'TYPE', typacl FROM pg_type WHERE (tableoid, oid) = (d.classid, d.objid)
			UNION ALL SELECT 'DATABASE', datacl FROM pg_database WHERE (tableoid, oid) = (d.classid, d.objid)
		) o(keyword, acl), aclexplode(o.acl) a
		WHERE d.refobjid = $1 AND d.deptype = 'a' AND a.grantee = $1
		  AND here.datname = current_database() AND d.dbid IN (0, here.oid)
		ORDER BY 1, 2`, r.OID))
	if err != nil {
		return nil, fmt.Errorf("list the role's privileges: %w", err)
	}
	return grants, nil
}
