package catalog

import (
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// everyone is PUBLIC. No role has an empty name.
const everyone = ""

// acl holds what an object's owner has granted. What others passed on is theirs to revoke.
type acl []struct {
	Grantee   string `json:"grantee"`
	Privilege string `json:"privilege"`
}

func selectACL(items, owner string) string {
	return `(SELECT coalesce(jsonb_agg(jsonb_build_object('privilege', privilege_type,
		'grantee', CASE grantee WHEN 0 THEN '' ELSE pg_get_userbyid(grantee) END)), '[]')
		FROM aclexplode(` + items + `) WHERE grantor = ` + owner + `)`
}

func (a acl) of(grantee string) []string {
	var privileges []string
	for _, item := range a {
		if item.Grantee == grantee {
			privileges = append(privileges, item.Privilege)
		}
	}
	return privileges
}

func (a acl) with(grantee string, privileges ...string) acl {
	a = slices.Clone(a)
	for _, privilege := range privileges {
		a = append(a, acl{{grantee, privilege}}...)
	}
	return a
}

// privileges says what each level may do, by the keyword of the object's kind. Owner applies to
// what another role owns, and lacks TRIGGER, which would run its code as that role.
var privileges = map[string]map[Level][]string{
	"DATABASE": {Read: {"CONNECT"}, Write: {"CONNECT", "TEMPORARY"}, Owner: {"CONNECT", "CREATE", "TEMPORARY"}},
	"SCHEMA":   {Read: {"USAGE"}, Write: {"USAGE"}, Owner: {"USAGE", "CREATE"}},
	"SEQUENCE": {Read: {"SELECT"}, Write: {"SELECT", "USAGE", "UPDATE"}, Owner: {"SELECT", "USAGE", "UPDATE"}},
	"TABLE": {
		Read:  {"SELECT"},
		Write: {"SELECT", "INSERT", "UPDATE", "DELETE"},
		Owner: {"SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES"},
	},
}

// securable is what GRANT applies to: some objects, or a role's future objects.
type securable struct {
	kind string
	// object is for people; prefix and target go before the verb and after ON.
	object, prefix, target string
	acl                    acl
	// grantOnly leaves what is beyond a level, and forWriters is added to theirs.
	grantOnly  bool
	forWriters []string
}

// plan gives a group the privileges of its level. Only an owner may keep more.
func (s securable) plan(group string, level Level) []step {
	have, want := s.acl.of(group), privileges[s.kind][level]
	switch level {
	case Owner:
		s.grantOnly = true
	case Write:
		want = slices.Concat(want, s.forWriters)
	}
	return s.change(group, have, want)
}

func (s securable) change(grantee string, have, want []string) []step {
	return append(s.grant(grantee, without(want, have)), s.revoke(grantee, without(have, want))...)
}

func (s securable) grant(grantee string, missing []string) []step {
	if len(missing) == 0 {
		return nil
	}
	list := strings.Join(missing, ", ")
	return []step{do(Granted, list+" on "+s.object+" to "+describeGrantee(grantee),
		s.prefix+"GRANT "+list+" ON "+s.target+" TO "+quoteGrantee(grantee))}
}

func (s securable) revoke(grantee string, excess []string) []step {
	if len(excess) == 0 || s.grantOnly {
		return nil
	}
	list := strings.Join(excess, ", ")
	return []step{do(Revoked, list+" on "+s.object+" from "+describeGrantee(grantee),
		s.prefix+"REVOKE "+list+" ON "+s.target+" FROM "+quoteGrantee(grantee)+" CASCADE")}
}

func quoteGrantee(grantee string) string {
	if grantee == everyone {
		return "PUBLIC"
	}
	return postgres.Ident(grantee)
}

func describeGrantee(grantee string) string {
	if grantee == everyone {
		return "PUBLIC"
	}
	return describe("role", grantee)
}
