package pgsession

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Object is something that a role owns.
type Object struct {
	// Description is PostgreSQL's own, such as "table public.orders".
	Description string
	// Definer is set for a SECURITY DEFINER routine, which would run with a new owner's rights.
	Definer bool
}

// Owned lists up to ten things worth keeping that role owns in this database, SECURITY DEFINER
// routines first. Default privileges, user mappings and temporary objects mean nothing without it.
func Owned(ctx context.Context, conn *pgx.Conn, role string) ([]Object, error) {
	objects, err := postgres.Rows[Object](conn.Query(ctx, `
		SELECT o.type || ' ' || o.identity, coalesce(p.prosecdef, false) AS definer
		FROM pg_shdepend d
		CROSS JOIN pg_identify_object(d.classid, d.objid, 0) o
		LEFT JOIN pg_proc p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid
		WHERE d.deptype = 'o' AND d.refobjid = (SELECT oid FROM pg_roles WHERE rolname = $1::text)
		  AND d.dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
		  AND d.classid NOT IN ('pg_default_acl'::regclass, 'pg_user_mapping'::regclass)
		  AND o.identity IS NOT NULL AND coalesce(o.schema, '') !~ '^pg_(toast_)?temp'
		ORDER BY definer DESC, 1 LIMIT 10`, role))
	if err != nil {
		return nil, fmt.Errorf("list what role %q owns: %w", role, err)
	}
	return objects, nil
}

// OwnedShared lists the databases and tablespaces of role, which REASSIGN OWNED moves from
// whichever database it runs in. Each description can follow ALTER.
func OwnedShared(ctx context.Context, conn *pgx.Conn, role string) ([]string, error) {
	objects, err := postgres.Column[string](conn.Query(ctx, `
		SELECT 'database ' || quote_ident(datname) FROM pg_database WHERE pg_get_userbyid(datdba) = $1::text
		UNION ALL
		SELECT 'tablespace ' || quote_ident(spcname) FROM pg_tablespace WHERE pg_get_userbyid(spcowner) = $1::text
		ORDER BY 1`, role))
	if err != nil {
		return nil, fmt.Errorf("list the databases of role %q: %w", role, err)
	}
	return objects, nil
}
