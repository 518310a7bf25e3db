// Package postmaster knows, without a server, which of PostgreSQL's parameters need a restart.
package postmaster

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Setting is a parameter that is read only when the server starts.
type Setting struct {
	Name string

	unit, standard string
	// since and until are the first and the last major version, or zero.
	since, until int
}

// Lookup finds a parameter that needs a restart. That of a module does only while the module is among
// the preloaded libraries. A version that is newer than the table counts as its newest.
func Lookup(major int, name, preloaded string) (Setting, bool) {
	at := slices.IndexFunc(settings, func(s Setting) bool { return s.Name == name && major >= s.since && (s.until == 0 || major <= s.until) })
	if module, _, ofModule := strings.Cut(name, "."); at < 0 || ofModule && !strings.Contains(preloaded, module) {
		return Setting{}, false
	}
	return settings[at], true
}

// IsForeign is true for a parameter of a preloaded library that the table does not cover.
func IsForeign(name, preloaded string) bool {
	module, _, ofModule := strings.Cut(name, ".")
	return ofModule && strings.Contains(preloaded, module) && !slices.Contains([]string{"auto_explain", "pg_prewarm", "pg_stat_statements"}, module)
}

// In returns the setting's value among some parameters, or else its default.
func (s Setting) In(parameters map[string]string) string {
	if value, given := parameters[s.Name]; given {
		return value
	}
	return s.standard
}

// Same reports whether two values mean the same, as 128MB and 16384 do for shared_buffers.
func (s Setting) Same(a, b string) bool { return s.meaning(a) == s.meaning(b) }

var (
	quantity = regexp.MustCompile(`^\s*(-?[0-9.]+)\s*([A-Za-z]*)\s*$`)
	units    = map[string]float64{
		"B": 1, "kB": 1 << 10, "8kB": 8 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40,
		"ms": 1, "s": 1e3, "min": 60e3, "h": 3600e3, "d": 86400e3,
	}
	synonyms = map[string]string{"true": "on", "yes": "on", "1": "on", "false": "off", "no": "off", "0": "off"}
)

func (s Setting) meaning(value string) string {
	if parts := quantity.FindStringSubmatch(value); parts != nil && (parts[2] == "" || units[parts[2]] != 0 && s.unit != "") {
		if number, err := strconv.ParseFloat(parts[1], 64); err == nil {
			if parts[2] != "" {
				number *= units[parts[2]] / units[s.unit]
			}
			value = strconv.FormatFloat(math.RoundToEven(number), 'f', -1, 64)
		}
	}
	// Only a text can have no default, and its case matters.
	if s.standard == "" {
		return value
	}
	value = strings.ToLower(value)
	if synonym, ok := synonyms[value]; ok {
		return synonym
	}
	return value
}
