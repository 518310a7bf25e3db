package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

type liveRole struct {
	Name string
	// Flags are the attributes that it has, with login and inherit.
	Flags           []string
	ConnectionLimit int32
	Expires         bool
	Comment         string
	// CanActAs is true if the administrator may act as this role.
	CanActAs   bool
	LeadsToIAM bool
}

func (r *liveRole) mark() *mark {
	if r == nil {
		return nil
	}
	return parseMark(r.Comment)
}

func (r *liveRole) canLogIn() bool { return slices.Contains(r.Flags, "login") }

const selectRoles = `
	SELECT rolname,
	       array_remove(ARRAY[CASE WHEN rolcanlogin THEN 'login' END, CASE WHEN rolinherit THEN 'inherit' END,
	           CASE WHEN rolsuper THEN 'superuser' END, CASE WHEN rolcreatedb THEN 'createdb' END,
	           CASE WHEN rolcreaterole THEN 'createrole' END, CASE WHEN rolreplication THEN 'replication' END,
	           CASE WHEN rolbypassrls THEN 'bypassrls' END], NULL),
	       rolconnlimit, coalesce(rolvaliduntil <> 'infinity', false), coalesce(c.description, ''),
	       ` + pgsession.CanActAs + `, ` + pgsession.LeadsToIAM + `
	FROM pg_roles r LEFT JOIN pg_shdescription c ON c.objoid = r.oid AND c.classoid = 'pg_authid'::regclass `

// A name that is too long is cut here and may find another role, but not under its own key.
func readRoles(ctx context.Context, conn *pgx.Conn, names ...string) (map[string]*liveRole, error) {
	return rolesByName(conn.Query(ctx, selectRoles+`WHERE rolname = ANY($1::text[]::name[])`, names))
}

func readMarkedRoles(ctx context.Context, conn *pgx.Conn) (map[string]*liveRole, error) {
	return rolesByName(conn.Query(ctx, selectRoles+`WHERE starts_with(c.description, $1)`, markPrefix))
}

func rolesByName(rows pgx.Rows, err error) (map[string]*liveRole, error) {
	list, err := postgres.Rows[liveRole](rows, err)
	if err != nil {
		return nil, fmt.Errorf("read roles: %w", err)
	}
	roles := map[string]*liveRole{}
	for i, role := range list {
		roles[role.Name] = &list[i]
	}
	return roles, nil
}

// membership is one grant of a role. Since PostgreSQL 16 there is one for each grantor.
type membership struct {
	Role    string
	Member  string
	Grantor string
	Admin   bool
	Inherit bool
	Set     bool
}

// The options are read through JSON because older servers lack their columns.
const (
	inheritOption = `coalesce((to_jsonb(m) ->> 'inherit_option')::bool, true)`
	setOption     = `coalesce((to_jsonb(m) ->> 'set_option')::bool, true)`
)

// readMemberships returns those that the named roles hold, and the administrator's in them.
func readMemberships(ctx context.Context, conn *pgx.Conn, names ...string) ([]membership, error) {
	memberships, err := postgres.Rows[membership](conn.Query(ctx, `
		SELECT pg_get_userbyid(roleid), pg_get_userbyid(member), pg_get_userbyid(grantor), admin_option, `+inheritOption+`, `+setOption+`
		FROM pg_roles r JOIN pg_auth_members m
		  ON member = r.oid OR roleid = r.oid AND pg_get_userbyid(member) = session_user
		WHERE rolname = ANY($1::text[]::name[]) ORDER BY 1, 2, 3`, names))
	if err != nil {
		return nil, fmt.Errorf("read memberships: %w", err)
	}
	return memberships, nil
}

type liveDatabase struct {
	Name        string
	OID         uint32
	Owner       string
	Open        bool
	HalfDropped bool
	ACL         acl
}

var selectDatabases = `
	SELECT datname, oid, pg_get_userbyid(datdba), datallowconn, datconnlimit = -2,
	       ` + selectACL(`coalesce(datacl, acldefault('d', datdba))`, `datdba`) + ` FROM pg_database `

func readDatabases(ctx context.Context, conn *pgx.Conn, names ...string) (map[string]*liveDatabase, error) {
	return databasesByName(conn.Query(ctx, selectDatabases+`WHERE datname = ANY($1::text[]::name[])`, names))
}

// readDatabasesAndSiblings also returns the other databases of the same owners.
func readDatabasesAndSiblings(ctx context.Context, conn *pgx.Conn, names []string) (map[string]*liveDatabase, error) {
	return databasesByName(conn.Query(ctx,
		selectDatabases+`WHERE datdba IN (SELECT datdba FROM pg_database WHERE datname = ANY($1::text[]::name[]))`, names))
}

func databasesByName(rows pgx.Rows, err error) (map[string]*liveDatabase, error) {
	list, err := postgres.Rows[liveDatabase](rows, err)
	if err != nil {
		return nil, fmt.Errorf("read databases: %w", err)
	}
	databases := map[string]*liveDatabase{}
	for i, database := range list {
		databases[database.Name] = &list[i]
	}
	return databases, nil
}
