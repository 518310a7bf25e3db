// Package parameters knows PostgreSQL's parameters without a server: their names, types and ranges, and which need a restart.
package parameters

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The major versions of the catalog. A later one counts as the newest.
const (
	Oldest = 14
	Newest = 18
)

// catalogText is pg_settings of each version, with the modules that come with it. Its test writes it.
//
//go:embed catalog.tsv
var catalogText string

// Parameter is one row of pg_settings.
type Parameter struct {
	// Name is in lower case.
	Name string

	// since and until are the first and the last major version with these very properties.
	since, until        int
	kind, context, unit string
	standard            string
	least, most         string
	choices, synonyms   []string
}

var catalog = sync.OnceValue(func() map[string][]Parameter {
	all := map[string][]Parameter{}
	list := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == '|' }) }
	for _, line := range strings.Split(strings.TrimSuffix(catalogText, "\n"), "\n")[1:] {
		column := strings.Split(line, "\t")
		since, _ := strconv.Atoi(column[1])
		until, _ := strconv.Atoi(column[2])
		all[column[0]] = append(all[column[0]], Parameter{
			Name: column[0], since: since, until: until, kind: column[3], context: column[4], unit: column[5],
			standard: column[6], least: column[7], most: column[8], choices: list(column[9]), synonyms: list(column[10]),
		})
	}
	return all
})

// Lookup finds a parameter of a major version, in any case.
func Lookup(major int, name string) (Parameter, bool) {
	major = min(major, Newest)
	for _, p := range catalog()[strings.ToLower(name)] {
		if p.since <= major && major <= p.until {
			return p, true
		}
	}
	return Parameter{}, false
}

// Names are those of a major version that can be set.
func Names(major int) (names []string) {
	for name := range catalog() {
		if p, found := Lookup(major, name); found && p.context != "internal" {
			names = append(names, name)
		}
	}
	return names
}

// Versions are the first and the last that have a parameter, or zero.
func Versions(name string) (first, last int) {
	if rows := catalog()[strings.ToLower(name)]; len(rows) > 0 {
		return rows[0].since, rows[len(rows)-1].until
	}
	return 0, 0
}

// NeedsRestart is true for a parameter that is read only when the server starts. That of a module is
// only while the module is among the preloaded libraries.
func (p Parameter) NeedsRestart(preloaded string) bool {
	module, _, ofModule := strings.Cut(p.Name, ".")
	return p.context == "postmaster" && (!ofModule || strings.Contains(preloaded, module))
}

// IsPerSession is true for a parameter that ALTER ROLE can set.
func (p Parameter) IsPerSession() bool { return p.IsForEveryUser() || p.context == "superuser" }

// IsForEveryUser is true for a parameter that a role can set for itself.
func (p Parameter) IsForEveryUser() bool { return p.context == "user" }

// Modules come with PostgreSQL, and the catalog has their parameters.
var Modules = []string{"auto_explain", "pg_prewarm", "pg_stat_statements"}

// IsForeign is true for a parameter of a preloaded library that the catalog does not cover.
func IsForeign(name, preloaded string) bool {
	module, _, ofModule := strings.Cut(name, ".")
	return ofModule && strings.Contains(preloaded, module) && !slices.Contains(Modules, module)
}

// In returns the parameter's value among some, or else its default.
func (p Parameter) In(values map[string]string) string {
	if value, given := values[p.Name]; given {
		return value
	}
	return p.standard
}
