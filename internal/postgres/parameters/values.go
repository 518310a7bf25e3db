package parameters

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file reads values as PostgreSQL does: https://www.postgresql.org/docs/current/config-setting.html

// Text is a JSON string, number or boolean as the value of a parameter.
func Text(value []byte) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return cmp.Or(map[string]string{"true": "on", "false": "off"}[string(value)], string(value))
}

type unit struct {
	name   string
	factor float64
}

var (
	memoryUnits = []unit{{"B", 1}, {"kB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}, {"TB", 1 << 40}}
	timeUnits   = []unit{{"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}}

	// otherSpellings are those of Kubernetes and of plain English, in lower case.
	otherSpellings = map[string]string{
		"k": "kB", "ki": "kB", "kib": "kB", "m": "MB", "mi": "MB", "mib": "MB", "g": "GB", "gi": "GB", "gib": "GB", "t": "TB", "ti": "TB", "tib": "TB",
		"sec": "s", "second": "s", "seconds": "s", "mins": "min", "minute": "min", "minutes": "min", "hr": "h", "hour": "h", "hours": "h", "day": "d", "days": "d",
	}

	numberAndUnit = regexp.MustCompile(`^\s*([-+]?(?:0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?))\s*(\S*)\s*$`)
)

// units are those that a value may have, and base is the factor of the parameter's own.
func (p Parameter) units() (units []unit, base float64) {
	count, name := 1.0, strings.TrimPrefix(p.unit, "8")
	if name != p.unit {
		count = 8 // A page.
	}
	for _, units := range [][]unit{memoryUnits, timeUnits} {
		if factor := factorOf(units, name); factor != 0 {
			return units, count * factor
		}
	}
	return nil, 1
}

func factorOf(units []unit, name string) float64 {
	if at := slices.IndexFunc(units, func(u unit) bool { return u.name == name }); at >= 0 {
		return units[at].factor
	}
	return 0
}

// number reads a value in the parameter's own unit.
func (p Parameter) number(value string) (float64, bool) {
	parts := numberAndUnit.FindStringSubmatch(value)
	if parts == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	// A whole number may be hexadecimal, and with a leading zero it is octal.
	if isWhole := !strings.ContainsAny(parts[1], ".eE") || strings.ContainsAny(parts[1], "xX"); isWhole && (p.kind == "integer" || err != nil) {
		var whole int64
		whole, err = strconv.ParseInt(parts[1], 0, 64)
		number = float64(whole)
	}
	units, base := p.units()
	if parts[2] != "" {
		number *= factorOf(units, parts[2]) / base
	}
	if p.kind == "integer" {
		number = math.RoundToEven(number)
	}
	return number, err == nil && (parts[2] == "" || factorOf(units, parts[2]) != 0)
}

// Amount is a value in bytes, in milliseconds or as a plain number, and zero if it cannot be read.
func (p Parameter) Amount(value string) float64 {
	_, base := p.units()
	if number, isValid := p.number(value); isValid {
		return number * base
	}
	return 0
}

// truth takes any start of a word that tells it from the others.
func truth(value string) (meaning string, isValid bool) {
	value = strings.ToLower(value)
	for word, meaning := range map[string]string{"on": "on", "true": "on", "yes": "on", "1": "on", "off": "off", "false": "off", "no": "off", "0": "off"} {
		if value != "" && value != "o" && strings.HasPrefix(word, value) {
			return meaning, true
		}
	}
	return value, false
}

// Same reports whether two values mean the same, as 128MB and 16384 do for shared_buffers.
func (p Parameter) Same(a, b string) bool { return p.meaning(a) == p.meaning(b) }

func (p Parameter) meaning(value string) string {
	switch number, isNumber := p.number(value); {
	case p.kind == "bool", p.kind == "enum":
		value, _ = truth(value)
	case isNumber && p.kind != "string":
		value = strconv.FormatFloat(number, 'f', -1, 64)
	}
	return value
}

// Problem is what PostgreSQL has against a value. The zero Problem is none.
type Problem struct {
	// Demand follows the value in a sentence, as in "must be on or off".
	Demand string
	// Candidates are values that may have been meant.
	Candidates []string
}

// Check goes by the type and the range. Only a server can judge a text.
func (p Parameter) Check(value string) Problem {
	isValue := func(choice string) bool { return strings.EqualFold(choice, value) }
	switch _, isTruth := truth(value); {
	case p.context == "internal":
		return Problem{Demand: "cannot be set, since PostgreSQL only reports it"}
	case p.kind == "bool" && !isTruth:
		return Problem{"must be on or off", []string{"on", "off", "true", "false"}}
	case p.kind == "enum" && !slices.ContainsFunc(p.choices, isValue) && !slices.ContainsFunc(p.synonyms, isValue):
		return Problem{"must be one of " + strings.Join(p.choices, ", "), p.choices}
	case p.kind == "integer", p.kind == "real":
		return p.checkNumber(value)
	}
	return Problem{}
}

func (p Parameter) checkNumber(value string) Problem {
	number, isValid := p.number(value)
	least, _ := strconv.ParseFloat(p.least, 64)
	most, _ := strconv.ParseFloat(p.most, 64)
	units, _ := p.units()
	switch {
	case isValid && number < least:
		return Problem{Demand: "must be at least " + p.shown(least)}
	case isValid && number > most:
		return Problem{Demand: "must be at most " + p.shown(most)}
	case isValid:
		return Problem{}
	case units == nil:
		return Problem{Demand: "must be a number with no unit"}
	}
	var names, fixes []string
	parts := numberAndUnit.FindStringSubmatch(value)
	for _, u := range units {
		names = append(names, u.name)
		if parts != nil && (strings.EqualFold(parts[2], u.name) || otherSpellings[strings.ToLower(parts[2])] == u.name || parts[2] == "m" && u.name == "min") {
			fixes = []string{parts[1] + u.name}
		}
	}
	return Problem{"must be a number with one of the units " + strings.Join(names, ", "), fixes}
}

// shown gives a bound the largest unit in which it is whole.
func (p Parameter) shown(number float64) string {
	units, base := p.units()
	for _, u := range slices.Backward(units) {
		if amount := number * base / u.factor; number > 0 && amount == math.Trunc(amount) {
			return fmt.Sprintf("%.0f%s", amount, u.name)
		}
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}
