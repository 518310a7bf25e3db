package check

import (
	"cmp"
	"slices"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/postgres/parameters"
)

// database takes the path of the resource's spec, or of its entry in a cluster's list.
func (s Server) database(field string, resource *v1.PostgresDatabase) (mistakes kube.Mistakes) {
	database := desired.Database(resource, !s.IsRestricted)
	database.Supply = s.supply
	if err := database.Validate(catalog.Reserved{Major: s.Major}); err != nil {
		mistakes.Add(field, "%v", err)
	}
	if !s.IsTenant {
		s = s.With(resource.Spec.Extensions...)
	}
	mistakes = append(mistakes, s.slotsOf(field, database.Streams.Slots)...)
	// One that is adopted may have them from elsewhere.
	if s.Image == nil || database.Adopt {
		return mistakes
	}
	if cmp.Or(database.LocaleProvider, "libc") == "libc" {
		mistakes = append(mistakes, s.Locale(field+".locale", database.Locale)...)
	}
	return append(mistakes, s.extensionsOf(field, database)...)
}

func (s Server) role(field string, resource *v1.PostgresRole) (mistakes kube.Mistakes) {
	if err := desired.Role(resource, !s.IsRestricted).Validate(catalog.Reserved{Major: s.Major}); err != nil {
		mistakes.Add(field, "%v", err)
	}
	for name, given := range settingsIn(field+".parameters", resource.Spec.Parameters) {
		parameter, isKnown := parameters.Lookup(cmp.Or(s.Major, parameters.Newest), name)
		switch problem := s.problemWith(name, given.value); {
		case problem != "":
			mistakes.Add(given.field, "%s", problem)
		case isKnown && slices.Contains(s.versions(), cmp.Or(s.Major, parameters.Newest)) && !parameter.IsPerSession():
			mistakes.Add(given.field, "holds for a whole server, and cannot be set for a role; move it to the cluster's spec.parameters")
		case s.IsRestricted && s.Image != nil && !parameter.IsForEveryUser():
			mistakes.Add(given.field, "only a privileged tenant may set it; remove it, or ask the server's administrator")
		}
	}
	return mistakes
}
