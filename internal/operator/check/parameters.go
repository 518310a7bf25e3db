package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/parameters"
)

// replaced are parameters that had gone before the oldest version of the catalog, and that old guides still set.
var replaced = map[string]string{"wal_keep_segments": "wal_keep_size", "checkpoint_segments": "max_wal_size"}

// setting is a parameter as the spec gives it.
type setting struct{ field, value string }

// settingsIn returns them by their names in lower case.
func settingsIn(field string, given map[string]apiextensionsv1.JSON) map[string]setting {
	settings := map[string]setting{}
	for name, value := range given {
		// Of a name that stands in two cases, always the same one counts.
		if lower := strings.ToLower(name); settings[lower].field < field+"."+name {
			settings[lower] = setting{field + "." + name, parameters.Text(value.Raw)}
		}
	}
	return settings
}

func (s Server) parameters(spec *v1.PostgresSpec) (mistakes kube.Mistakes) {
	settings := settingsIn("spec.parameters", spec.Parameters)
	for name, given := range settings {
		if problem := s.problemWith(name, given.value); problem != "" {
			mistakes.Add(given.field, "%s", problem)
			delete(settings, name)
		}
	}
	return slices.Concat(mistakes, s.together(settings, memoryLimit(spec)), s.libraries(settings)).Sorted()
}

// problemWith lets pass, for an unknown version, what any version takes.
func (s Server) problemWith(name, value string) (problem string) {
	for _, major := range s.versions() {
		if parameter, isKnown := parameters.Lookup(major, name); !isKnown {
			problem = s.unknown(major, name)
		} else if found := parameter.Check(value); found.Demand != "" {
			fix := kube.Nearest(value, found.Candidates)
			if len(found.Candidates) == 1 {
				fix = found.Candidates[0]
			}
			problem = fmt.Sprintf("is %q, and %s%s", postgres.OneLine(value, 80), found.Demand, kube.DidYouMean(fix))
		} else {
			problem = ""
		}
		if problem == "" {
			break
		}
	}
	return problem
}

// versions are those that the server may have. One that is newer than the catalog can have anything.
func (s Server) versions() (majors []int) {
	for major := parameters.Oldest; major <= parameters.Newest; major++ {
		if s.Major == 0 || s.Major == major {
			majors = append(majors, major)
		}
	}
	return majors
}

// unknown is sure of a name that the catalog lacks only if that is a slip, or has been removed, or the image is known.
// Another build may have more parameters, and so may a new minor version.
func (s Server) unknown(major int, name string) string {
	first, last := parameters.Versions(name)
	module, _, ofModule := strings.Cut(name, ".")
	lacks := fmt.Sprintf("PostgreSQL %d has no such parameter", major)
	if s.Major == 0 {
		lacks = "PostgreSQL has no such parameter"
	}
	switch {
	case ofModule && !slices.Contains(parameters.Modules, module), s.Image != nil && slices.Contains(s.Image.Parameters, name):
		return ""
	case last != 0 && last < major:
		return fmt.Sprintf("%s: the last version with it was %d; remove it", lacks, last)
	case first != 0 && s.Image != nil:
		return fmt.Sprintf("%s: it comes with version %d", lacks, first)
	case first != 0:
		return ""
	}
	if fix := cmp.Or(replaced[name], kube.Nearest(name, parameters.Names(major))); fix != "" || s.Image != nil {
		return lacks + kube.DidYouMean(fix)
	}
	return ""
}

// together finds the values that are valid by themselves, and with which no server starts.
func (s Server) together(settings map[string]setting, memory int64) (mistakes kube.Mistakes) {
	amount := func(name string) int64 {
		parameter, _ := parameters.Lookup(cmp.Or(s.Major, parameters.Newest), name)
		return int64(parameter.Amount(settings[name].value))
	}
	if buffers := settings["shared_buffers"]; memory > 0 && amount("shared_buffers") >= memory {
		mistakes.Add(buffers.field, "is %s, which does not fit in the memory limit of %s; remove it to get a quarter of that, or raise the limit",
			buffers.value, resource.NewQuantity(memory, resource.BinarySI))
	}
	for _, name := range []string{"min_wal_size", "max_wal_size"} {
		if bytes := amount(name); bytes > 0 && bytes < 32<<20 {
			mistakes.Add(settings[name].field, "is %s, and must be at least 32MB, which is two segments of WAL", settings[name].value)
		}
	}
	for _, name := range []string{"superuser_reserved_connections", "reserved_connections"} {
		reserved := amount("superuser_reserved_connections") + amount("reserved_connections")
		if most := amount("max_connections"); amount(name) > 0 && most > 0 && reserved >= most {
			mistakes.Add(settings[name].field, "leaves none of the %d of max_connections to clients; lower it, or raise that", most)
		}
	}
	return mistakes
}
