package pgimport

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// statements create the role. One that is not ordinary gets only its name, for owners and grants to refer to.
func (r role) statements() []string {
	name := postgres.Ident(r.Name)
	if !isOrdinary(r.Name) {
		return []string{"CREATE ROLE " + name}
	}
	statements := []string{"CREATE ROLE " + name + r.attributes()}
	if r.Comment != nil {
		statements = append(statements, "COMMENT ON ROLE "+name+" IS "+postgres.Literal(*r.Comment))
	}
	for _, setting := range r.Settings {
		parameter, value, _ := strings.Cut(setting, "=")
		statements = append(statements, "ALTER ROLE "+name+" SET "+postgres.Ident(parameter)+" TO "+settingValue(parameter, value))
	}
	return statements
}

func (r role) attributes() string {
	text := flag("LOGIN", r.Login) + flag("INHERIT", r.Inherit) + flag("CREATEDB", r.CreateDB) + flag("CREATEROLE", r.CreateRole) +
		flag("BYPASSRLS", r.BypassRLS) + fmt.Sprintf(" CONNECTION LIMIT %d", r.ConnectionLimit)
	if r.ValidUntil != nil {
		text += " VALID UNTIL " + postgres.Literal(*r.ValidUntil)
	}
	if r.Verifier != nil {
		text += " PASSWORD " + postgres.Literal(*r.Verifier)
	}
	return text
}

func flag(name string, on bool) string {
	if on {
		return " " + name
	}
	return " NO" + name
}

var (
	// SET quotes each element of these, so a whole list in one literal would become one element.
	listParameters = []string{"search_path", "temp_tablespaces", "session_preload_libraries", "local_preload_libraries"}
	listElement    = regexp.MustCompile(`"(?:[^"]|"")*"|[^,\s]+`)
)

func settingValue(parameter, value string) string {
	elements := listElement.FindAllString(value, -1)
	if len(elements) == 0 || !slices.Contains(listParameters, strings.ToLower(parameter)) {
		return postgres.Literal(value)
	}
	for i, element := range elements {
		if quoted, is := strings.CutPrefix(element, `"`); is {
			element = strings.ReplaceAll(strings.TrimSuffix(quoted, `"`), `""`, `"`)
		}
		elements[i] = postgres.Literal(element)
	}
	return strings.Join(elements, ", ")
}

func (m membership) statement() string {
	grant := "GRANT " + postgres.Ident(m.Group) + " TO " + postgres.Ident(m.Member)
	switch {
	case m.Inherit != nil && m.Set != nil:
		return grant + fmt.Sprintf(" WITH ADMIN %t, INHERIT %t, SET %t", m.Admin, *m.Inherit, *m.Set)
	case m.Admin:
		return grant + " WITH ADMIN OPTION"
	}
	return grant
}
