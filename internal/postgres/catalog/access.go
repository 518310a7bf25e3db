package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// interior is a database as seen from a connection to it.
type interior struct {
	database Database
	// former is the owner that it had before it was adopted.
	former string
	// grantOnly revokes nothing.
	grantOnly bool
	// keepsPublic leaves PUBLIC its routines.
	keepsPublic bool
	// hasReaders is also true for one that is about to get its first.
	hasReaders bool
	// newcomer is an owner that a dry run has only planned.
	newcomer *owner

	owners   []owner
	schemas  []liveSchema
	objects  []objectSet
	defaults []defaultACL
	routines []routineSet
}

// owner is a role whose objects the levels of access cover.
type owner struct {
	Name     string
	CanActAs bool
}

type liveSchema struct {
	Name     string
	Owner    string
	CanActAs bool
	// Marked means that it was made for a description.
	Marked bool
	ACL    acl
}

// objectSet is tables or sequences with the same owner and privileges.
type objectSet struct {
	Kind  string
	Owner string
	ACL   acl
	// Names are qualified and quoted by the server.
	Names []string
}

type defaultACL struct {
	Kind  string
	Owner string
	ACL   acl
}

// ensureAccess makes the schemas, and gives the groups their privileges on what there is and what
// is yet to be made.
func (p *pass) ensureAccess(ctx context.Context, conn *pgx.Conn, inside *interior) error {
	if err := inside.read(ctx, conn); err != nil {
		return fmt.Errorf("read the privileges in database %q: %w", inside.database.Name, err)
	}
	for _, steps := range inside.transactions(p.administrator(conn)) {
		if err := p.apply(ctx, conn, inside.database.Name, steps...); err != nil {
			return err
		}
	}
	return nil
}

// previewInterior plans for a database that cannot be entered yet, as if it were empty.
func (p *pass) previewInterior(ctx context.Context, conn *pgx.Conn, inside *interior) error {
	inside.owners = []owner{{Name: inside.database.Group(Owner), CanActAs: true}}
	inside.schemas = []liveSchema{{Name: publicSchema, Owner: databaseOwner, CanActAs: true}}
	p.record(inside.database.Name, slices.Concat(inside.transactions(p.administrator(conn))...)...)
	return p.installExtensions(ctx, conn, inside.database, map[string]string{"plpgsql": "pg_catalog"})
}

// A member that the administrator cannot join was added by hand, and is left to whoever did that.
// The administrator's own objects are covered only in a database that was adopted from it.
const selectOwners = `
	SELECT rolname, ` + pgsession.CanActAs + ` FROM pg_roles r
	WHERE rolname = $1::name OR (
		rolname = ANY($2::text[]::name[]) OR rolname <> session_user AND NOT starts_with(rolname, '` + initLoginPrefix + `') AND oid IN (
			SELECT member FROM pg_auth_members m
			WHERE roleid = (SELECT oid FROM pg_roles WHERE rolname = $1::name) AND (` + inheritOption + ` OR ` + setOption + `))
	) AND (pg_has_role(oid, 'USAGE') OR NOT rolsuper AND (
		current_setting('server_version_num')::int < 160000 OR pg_has_role(oid, 'MEMBER WITH ADMIN OPTION')))
	ORDER BY 1`

var (
	selectSchemas = `
		SELECT nspname, rolname, ` + pgsession.CanActAs + `,
		       EXISTS (SELECT FROM pg_description WHERE objoid = n.oid AND classoid = n.tableoid AND description = $1),
		       ` + selectACL(`coalesce(nspacl, acldefault('n', nspowner))`, `nspowner`) + `
		FROM pg_namespace n JOIN pg_roles r ON r.oid = nspowner
		WHERE NOT starts_with(nspname, 'pg_') AND nspname NOT IN ('information_schema', 'pgsteady') ORDER BY 1`

	// What initdb made lies below 16384. An extension decides about its own tables. An owner
	// must reach the schema to grant, now or through its group's privileges.
	selectObjects = `
		SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, pg_get_userbyid(relowner), ` + selectACL(`relacl`, `relowner`) + `,
		       array_agg(c.oid::regclass::text ORDER BY c.oid)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relpersistence <> 't' AND nspname <> 'pgsteady'
		  AND pg_get_userbyid(relowner) = ANY($1::text[])
		  AND (has_schema_privilege(relowner, n.oid, 'USAGE') OR pg_get_userbyid(nspowner) = ANY($1::text[])
		       AND pg_has_role(relowner, to_regrole(quote_ident($2))::oid, 'USAGE'))
		  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
		GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`

	selectDefaults = `
		SELECT CASE defaclobjtype WHEN 'r' THEN 'TABLE' WHEN 'S' THEN 'SEQUENCE' WHEN 'n' THEN 'SCHEMA' WHEN 'f' THEN 'ROUTINE' ELSE '' END,
		       pg_get_userbyid(defaclrole), ` + selectACL(`defaclacl`, `defaclrole`) + `
		FROM pg_default_acl WHERE defaclnamespace = 0`
)

func (i *interior) read(ctx context.Context, conn *pgx.Conn) (err error) {
	creators := []string{i.former}
	if i.database.WritersCreate {
		creators = append(creators, i.database.Group(Write))
	}
	if i.owners, err = postgres.Rows[owner](conn.Query(ctx, selectOwners, i.database.Group(Owner), creators)); err != nil {
		return err
	}
	if i.newcomer != nil {
		i.owners = append(i.owners, *i.newcomer)
	}
	if i.schemas, err = postgres.Rows[liveSchema](conn.Query(ctx, selectSchemas, schemaMark)); err != nil {
		return err
	}
	if i.objects, err = postgres.Rows[objectSet](conn.Query(ctx, selectObjects, i.ownerNames(), i.database.Group(Owner))); err != nil {
		return err
	}
	if i.defaults, err = postgres.Rows[defaultACL](conn.Query(ctx, selectDefaults)); err != nil {
		return err
	}
	return i.readRoutines(ctx, conn)
}
