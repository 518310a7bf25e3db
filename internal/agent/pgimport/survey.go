package pgimport

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/agent/pgrestore"
)

// inventory is what will be copied.
type inventory struct {
	databases []database
	roles     roleSet
}

type database struct {
	name string
	// hostedCatalog means that a hosted service has put its own grants on pg_catalog.
	hostedCatalog bool
	trust         pgrestore.Trust
}

// survey looks at every database first, so that a missing right does not show only after hours of copying.
func survey(ctx context.Context, from remote, names []string, major int) (inventory, error) {
	var found inventory
	for i, name := range names {
		err := from.session(ctx, name, func(conn *pgx.Conn) error {
			inspected, err := inspect(ctx, conn, name, major)
			found.databases = append(found.databases, inspected)
			if err == nil && i == len(names)-1 {
				found.roles, err = readRoles(ctx, conn, names)
			}
			return err
		})
		if err != nil {
			return found, fmt.Errorf("database %q at the source: %w", name, err)
		}
	}
	return found, nil
}

func (r remote) session(ctx context.Context, database string, use func(*pgx.Conn) error) error {
	conn, err := r.connect(ctx, database)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return use(conn)
}

// 16384 is the first oid that initdb does not use. Extensions' tables are left to pg_dump, which reads only some.
const inspection = `
WITH own AS (
	SELECT c.oid, c.relnamespace FROM pg_class c
	WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'S') AND relpersistence <> 't'
	  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'))
SELECT current_setting('server_version_num')::int / 10000,
	(SELECT coalesce(string_agg(oid::regclass::text, ', '), '') FROM own
	 WHERE NOT (has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT'))),
	(SELECT coalesce(string_agg(oid::regclass::text, ', '), '') FROM own WHERE row_security_active(oid)),
	EXISTS (SELECT FROM pg_shdepend s JOIN pg_database d ON d.oid = s.dbid
	 WHERE datname = current_database() AND deptype = 'a' AND objid < 16384
	   AND classid IN ('pg_proc'::regclass, 'pg_class'::regclass) AND pg_get_userbyid(refobjid) ~ $1)`

func inspect(ctx context.Context, conn *pgx.Conn, name string, major int) (database, error) {
	found := database{name: name}
	var sourceMajor int
	var unreadable, filtered string
	err := conn.QueryRow(ctx, inspection, hostedRole.String()).Scan(&sourceMajor, &unreadable, &filtered, &found.hostedCatalog)
	switch {
	case err != nil:
	case sourceMajor > major:
		err = fmt.Errorf("it runs PostgreSQL %d, which is newer than this cluster's %d", sourceMajor, major)
	case unreadable != "":
		err = fmt.Errorf("%q must be a member of the owners or of pg_read_all_data: it cannot read %s", conn.Config().User, unreadable)
	case filtered != "":
		err = fmt.Errorf("%q needs BYPASSRLS: row security would hide rows of %s", conn.Config().User, filtered)
	default:
		found.trust, err = pgrestore.ReadTrust(ctx, conn)
	}
	return found, err
}
