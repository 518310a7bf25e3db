package faulttest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	serverQuery = `
		SELECT format('role %s oid=%s %s %s %s', rolname, oid, (rolcanlogin, rolinherit, rolconnlimit), rolconfig, shobj_description(oid, 'pg_authid'))
		  FROM pg_roles WHERE starts_with(rolname, '@')
		UNION SELECT format('member %s of %s %s', regexp_replace(pg_get_userbyid(member), '^admin_.*', 'admin'), roleid::regrole, (admin_option, inherit_option, set_option))
		  FROM pg_auth_members WHERE starts_with(pg_get_userbyid(roleid), '@')
		UNION SELECT format('setting of %s %s', setrole::regrole, setconfig) FROM pg_db_role_setting WHERE starts_with(pg_get_userbyid(setrole), '@')
		UNION SELECT format('database %s oid=%s %s %s', datname, oid, datdba::regrole, datacl) FROM pg_database WHERE starts_with(datname, '@')
		ORDER BY 1`
	databaseQuery = `
		SELECT format('schema %s %s %s', nspname, nspowner::regrole, nspacl) FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)'
		UNION SELECT format('default %s %s %s %s', defaclrole::regrole, defaclnamespace::regnamespace, defaclobjtype, defaclacl) FROM pg_default_acl
		ORDER BY 1`
)

var (
	oid = regexp.MustCompile(`oid"?[=:]"?\d+`)
	// A role's mark has the uid and the version of its Secret.
	secretVersion = regexp.MustCompile(`("secret":"[-0-9a-f]{36})[^"]*`)
)

// describeServer has the site's databases and roles, and whether each Secret logs in.
func (s *site) describeServer(all objects, known names, phase string) string {
	lines := s.pg.Query("postgres", serverQuery)
	if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "database @orders ") }) {
		lines = append(lines, s.pg.Query("@orders", databaseQuery)...)
	}
	for i, line := range lines {
		lines[i] = oid.ReplaceAllStringFunc(secretVersion.ReplaceAllString(line, "$1"), func(number string) string {
			known.add(number, "oid", phase)
			return known[number]
		})
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if strings.HasPrefix(all[name].GetAnnotations()["pgsteady.io/resource"], "PostgresRole/") && all[name].GetKind() == "Secret" {
			lines = append(lines, fmt.Sprintf("login with %s: %v", name, s.logIn(s.secretValues(all[name])["uri"])))
		}
	}
	return strings.Join(lines, "\n")
}

func (s *site) logIn(uri string) error {
	conn, err := pgx.Connect(s.T.Context(), uri)
	if err != nil {
		return err
	}
	return conn.Close(s.T.Context())
}
