package catalog

import (
	"fmt"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// flagOptions names only what differs: NOSUPERUSER needs a superuser even when it changes nothing.
func flagOptions(have, want []string) []string {
	var options []string
	for _, flag := range sortedSet(without(want, have)) {
		options = append(options, strings.ToUpper(flag))
	}
	for _, flag := range without(have, want) {
		options = append(options, "NO"+strings.ToUpper(flag))
	}
	return options
}

func alterRole(name string, options []string) []step {
	if len(options) == 0 {
		return nil
	}
	return []step{do(Altered, describe("role", name), "ALTER ROLE "+postgres.Ident(name)+" "+strings.Join(options, " "))}
}

func describeMembership(role, member string) string {
	return fmt.Sprintf("membership of role %q in %q", member, role)
}

func (a administrator) grant(role, member string) step {
	sql := "GRANT " + postgres.Ident(role) + " TO " + postgres.Ident(member)
	if a.major >= 16 {
		sql += " WITH INHERIT TRUE, SET TRUE"
	}
	return do(Granted, describeMembership(role, member), sql)
}

func (a administrator) revoke(m membership) step {
	sql := "REVOKE " + postgres.Ident(m.Role) + " FROM " + postgres.Ident(m.Member)
	if a.major >= 16 {
		sql += " GRANTED BY " + postgres.Ident(m.Grantor) + " CASCADE"
	}
	return do(Revoked, describeMembership(m.Role, m.Member), sql)
}

// leave ends the administrator's membership in a role. Since PostgreSQL 16, a role's creator also
// gets one that carries no rights, and that only a superuser can revoke.
func (a administrator) leave(role string, memberships []membership) []step {
	var steps []step
	for _, m := range memberships {
		if m.Role == role && m.Member == a.name && (m.Inherit || m.Set) {
			steps = append(steps, a.revoke(m))
		}
	}
	return steps
}
