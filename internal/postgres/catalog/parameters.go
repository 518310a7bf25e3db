package catalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
)

// setting is a parameter of a role, in one database or, for "", in all. Its name is in lower case.
type setting struct {
	Database string
	Name     string
	Value    string
}

// sessionRole is the parameter that SET ROLE sets.
const sessionRole = "role"

// PostgreSQL takes these as lists of names: one string would become a single name.
var listParameters = []string{"search_path", "temp_tablespaces", "session_preload_libraries", "local_preload_libraries"}

var listElement = regexp.MustCompile(`"(?:[^"]|"")*"|[^,\s](?:[^,]*[^,\s])?`)

func (p *pass) ensureParameters(ctx context.Context, conn *pgx.Conn, plan *rolePlan) (err error) {
	var settings []setting
	if plan.live != nil {
		settings, err = postgres.Rows[setting](conn.Query(ctx, `
			SELECT coalesce(datname, ''), lower(split_part(entry, '=', 1)), substr(entry, strpos(entry, '=') + 1)
			FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) entry
			WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = $1) ORDER BY 1, 2`, plan.spec.Name))
		if err != nil {
			return fmt.Errorf("read parameters: %w", err)
		}
	}
	if err := p.apply(ctx, conn, "", append(plan.sessionRoleSteps(settings), plan.actAsSteps(settings)...)...); err != nil {
		return err
	}
	refused, err := refusedParameters(ctx, conn, plan.spec)
	if err != nil {
		return err
	}
	settings = slices.DeleteFunc(settings, func(s setting) bool {
		return !plan.spec.sets(s.Name) && (plan.keeps() || plan.spec.actsAsAnother() && s.Name == sessionRole)
	})
	allowed := plan.spec
	allowed.Parameters = maps.Clone(allowed.Parameters)
	maps.DeleteFunc(allowed.Parameters, func(name, _ string) bool { return slices.Contains(refused, name) })
	err = cmp.Or(p.apply(ctx, conn, "", parameterSteps(allowed, settings)...),
		needsPrivilege(len(refused) > 0, fmt.Sprintf("parameters that are unknown or not for every user to set, here %q", refused)))
	if pgsession.State(err) == pgsession.UndefinedObject {
		return fail(InvalidSpec, err.Error()+": correct the parameter")
	}
	return err
}

func (r Role) sets(parameter string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.Parameters)), func(name string) bool { return strings.EqualFold(name, parameter) })
}

// A tenant gets only what it could SET itself. An unknown name may belong to a library that is yet
// to be loaded, and would then count as set by the administrator.
func refusedParameters(ctx context.Context, conn *pgx.Conn, spec Role) ([]string, error) {
	if spec.Privileged || len(spec.Parameters) == 0 {
		return nil, nil
	}
	refused, err := postgres.Column[string](conn.Query(ctx, `
		SELECT wanted FROM unnest($1::text[]) wanted
		WHERE lower(wanted) NOT IN (SELECT lower(name) FROM pg_settings WHERE context = 'user') ORDER BY 1`,
		slices.Collect(maps.Keys(spec.Parameters))))
	if err != nil {
		return nil, fmt.Errorf("read who may set parameters: %w", err)
	}
	return refused, nil
}

func parameterSteps(spec Role, settings []setting) []step {
	alter := "ALTER ROLE " + postgres.Ident(spec.Name)
	object := func(name string) string { return fmt.Sprintf("parameter %s of role %q", name, spec.Name) }
	have := map[string]string{}
	for _, s := range settings {
		if s.Database == "" {
			have[s.Name] = valueSQL(s.Name, s.Value)
		}
	}
	var steps []step
	for _, given := range slices.Sorted(maps.Keys(spec.Parameters)) {
		name := strings.ToLower(given)
		if want := valueSQL(name, spec.Parameters[given]); have[name] != want {
			steps = append(steps, do(Altered, object(name), alter+" SET "+postgres.Ident(name)+" TO "+want))
		}
		delete(have, name)
	}
	for _, name := range slices.Sorted(maps.Keys(have)) {
		steps = append(steps, do(Altered, object(name), alter+" RESET "+quoteParameter(name)))
	}
	return steps
}

// A role may give itself a dotted name that is longer than one identifier may be.
func quoteParameter(name string) string {
	return pgx.Identifier(strings.Split(name, ".")).Sanitize()
}

// valueSQL gives the same text for a value as described and as the server stores it.
func valueSQL(name, value string) string {
	if !slices.Contains(listParameters, name) {
		return postgres.Literal(value)
	}
	var elements []string
	for _, element := range listElement.FindAllString(value, -1) {
		if len(element) > 1 && strings.HasPrefix(element, `"`) && strings.HasSuffix(element, `"`) {
			element = strings.ReplaceAll(element[1:len(element)-1], `""`, `"`)
		} else if !strings.HasSuffix(name, "_libraries") {
			element = strings.Map(lowerASCII, element)
		}
		elements = append(elements, postgres.Literal(element))
	}
	return cmp.Or(strings.Join(elements, ", "), "''")
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}

// sessionRoleSteps lets an owner's sessions act as the owner group, so that every owner can alter
// what another made. That would hide a role's attributes and other memberships, so such a role
// acts as itself.
func (p *rolePlan) sessionRoleSteps(settings []setting) []step {
	want := maps.Clone(p.owned)
	if len(p.spec.Attributes) > 0 || len(p.spec.MemberOf) > 0 {
		clear(want)
	}
	set := func(database, clause string) step {
		return do(Altered, fmt.Sprintf("session role of %q in database %q", p.spec.Name, database),
			"ALTER ROLE "+postgres.Ident(p.spec.Name)+" IN DATABASE "+postgres.Ident(database)+" "+clause)
	}
	var steps []step
	for _, s := range settings {
		awaited := p.owned[s.Database] == "" && p.asksFor(s.Database, Owner)
		switch {
		case s.Database == "" || s.Name != sessionRole || awaited:
		case want[s.Database] == s.Value:
			delete(want, s.Database)
		case want[s.Database] == "" && (!p.keeps() || slices.Contains(p.mark.Owned, s.Database)):
			steps = append(steps, set(s.Database, `RESET "role"`))
		}
	}
	for _, database := range slices.Sorted(maps.Keys(want)) {
		steps = append(steps, set(database, `SET "role" TO `+postgres.Literal(want[database])))
	}
	return steps
}

func (r Role) actsAsAnother() bool {
	return r.ActAsGroup || r.alternateOf != "" && !r.sets(sessionRole)
}

// actAsSteps leaves the setting as it is while the group is awaited.
func (p *rolePlan) actAsSteps(settings []setting) []step {
	other, ready := p.spec.alternateOf, p.spec.actsAsAnother()
	if p.spec.ActAsGroup {
		other, ready = p.groupFor(p.spec.Access[0])
	}
	if !ready || slices.Contains(settings, setting{Name: sessionRole, Value: other}) {
		return nil
	}
	steps := []step{do(Altered, fmt.Sprintf("session role of %q", p.spec.Name),
		"ALTER ROLE "+postgres.Ident(p.spec.Name)+` SET "role" TO `+postgres.Literal(other))}
	if live := p.roles[other]; !p.spec.ActAsGroup && live != nil && !live.CanActAs {
		return p.admin.borrowing([]string{other}, steps)
	}
	return steps
}
