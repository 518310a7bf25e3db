package pgimport

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

var (
	hostedRole = regexp.MustCompile(`^(rds_|rdsadmin$|rdsrepladmin$|rdstopmgr$|cloudsql|alloydb|azure_|azuresu$)`)
	ownRole    = regexp.MustCompile(`^(postgres$|pgsteady)`)
	// Each of these is as good as SUPERUSER.
	serverAccess = []string{"pg_execute_server_program", "pg_read_server_files", "pg_write_server_files"}
)

func isPredefined(name string) bool { return strings.HasPrefix(name, "pg_") }

// isOrdinary is false for a role of which at most the name is copied.
func isOrdinary(name string) bool {
	return !isPredefined(name) && !hostedRole.MatchString(name) && !ownRole.MatchString(name)
}

type role struct {
	Name string
	// Needed means that one of the databases refers to it.
	Needed, Administrator                           bool
	Login, Inherit, CreateDB, CreateRole, BypassRLS bool
	ConnectionLimit                                 int
	ValidUntil, Comment, Verifier                   *string
	Settings                                        []string
}

type membership struct {
	Group, Member string
	Admin         bool
	// These are null before 16.
	Inherit, Set *bool
}

type roleSet struct {
	roles       []role
	memberships []membership
}

// pg_shdepend records nothing about the role that ran initdb, whose oid is 10. The time is in a form that no DateStyle changes.
const rolesQuery = `
WITH wanted AS (SELECT oid FROM pg_database WHERE datname = ANY ($1::text[])),
needed AS (
	SELECT refobjid AS oid FROM pg_shdepend WHERE refclassid = 'pg_authid'::regclass
	   AND (dbid IN (TABLE wanted) OR classid = 'pg_database'::regclass AND objid IN (TABLE wanted))
	UNION SELECT setrole FROM pg_db_role_setting WHERE setdatabase IN (TABLE wanted)
	UNION SELECT 10::oid)
SELECT rolname::text, oid IN (TABLE needed), rolname = session_user, rolcanlogin, rolinherit, rolcreatedb, rolcreaterole, rolbypassrls,
	rolconnlimit, to_json(rolvaliduntil) #>> '{}', shobj_description(oid, 'pg_authid'), %s,
	(SELECT setconfig FROM pg_db_role_setting WHERE setrole = r.oid AND setdatabase = 0)
FROM pg_roles r ORDER BY 1`

// Since 16 there is a row for each grantor.
const membershipsQuery = `
SELECT pg_get_userbyid(roleid)::text, pg_get_userbyid(member)::text, bool_or(admin_option),
	bool_or((to_jsonb(m) ->> 'inherit_option')::bool), bool_or((to_jsonb(m) ->> 'set_option')::bool)
FROM pg_auth_members m GROUP BY 1, 2 ORDER BY 1, 2`

func readRoles(ctx context.Context, conn *pgx.Conn, databases []string) (roleSet, error) {
	var all roleSet
	var readable bool
	err := conn.QueryRow(ctx, "SELECT has_table_privilege('pg_authid', 'SELECT')").Scan(&readable)
	if err != nil {
		return all, err
	}
	verifier := "NULL::text"
	if readable {
		verifier = "(SELECT rolpassword FROM pg_authid WHERE oid = r.oid)"
	}
	rows, _ := conn.Query(ctx, fmt.Sprintf(rolesQuery, verifier), databases)
	if all.roles, err = pgx.CollectRows(rows, pgx.RowToStructByPos[role]); err != nil {
		return all, fmt.Errorf("reading the roles: %w", err)
	}
	rows, _ = conn.Query(ctx, membershipsQuery)
	if all.memberships, err = pgx.CollectRows(rows, pgx.RowToStructByPos[membership]); err != nil {
		return all, fmt.Errorf("reading the memberships: %w", err)
	}
	return all.linked(), nil
}

// linked narrows the set to the needed roles, their members, and the groups of both. The
// administrator's groups do not count: it is in those of every other database too.
func (s roleSet) linked() roleSet {
	chosen, administrator := map[string]bool{}, ""
	for _, r := range s.roles {
		chosen[r.Name] = r.Needed && !isPredefined(r.Name)
		if r.Administrator {
			administrator = r.Name
		}
	}
	s.spread(chosen, func(m membership) (string, string) { return m.Group, m.Member }, "")
	s.spread(chosen, func(m membership) (string, string) { return m.Member, m.Group }, administrator)
	return roleSet{
		roles: slices.DeleteFunc(slices.Clone(s.roles), func(r role) bool { return !chosen[r.Name] }),
		memberships: slices.DeleteFunc(slices.Clone(s.memberships), func(m membership) bool {
			harmless := !ownRole.MatchString(m.Group) && !slices.Contains(serverAccess, m.Group)
			return !chosen[m.Member] || !isOrdinary(m.Member) || !harmless || !chosen[m.Group] && !isPredefined(m.Group)
		}),
	}
}

// spread adds the ordinary roles that memberships lead to, in one direction.
func (s roleSet) spread(chosen map[string]bool, ends func(membership) (from, to string), deadEnd string) {
	for grown := true; grown; {
		grown = false
		for _, m := range s.memberships {
			if from, to := ends(m); chosen[from] && !chosen[to] && from != deadEnd && isOrdinary(from) && isOrdinary(to) {
				chosen[to], grown = true, true
			}
		}
	}
}
