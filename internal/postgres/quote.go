package postgres

import "strings"

// MaxNameBytes is the length at which PostgreSQL cuts a name, without an error.
const MaxNameBytes = 63

// Ident quotes a name. It removes nothing, so two names never become one.
func Ident(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Literal quotes a string so that it means the same under any standard_conforming_strings.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// ConfigLine is one setting in a configuration file.
func ConfigLine(name, value string) string {
	return name + " = '" + strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`).Replace(value) + "'\n"
}
