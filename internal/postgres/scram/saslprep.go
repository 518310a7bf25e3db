package scram

import (
	"slices"
	"unicode/utf8"

	"github.com/xdg-go/stringprep"
	"golang.org/x/text/unicode/norm"
)

// RFC 3454 lists this in table B.1, but the library's copy of that table lacks it.
const mongolianSoftHyphen = '\u1806'

// Prepare applies SASLprep as PostgreSQL and libpq do, and like them returns the raw bytes of a
// password that SASLprep refuses.
//
// Only the library's tables are used, because PostgreSQL departs from its profile: it maps spaces
// first, and looks for forbidden characters before normalizing. See src/common/saslprep.c.
func Prepare(password string) string {
	if !utf8.ValidString(password) {
		return password
	}
	mapped := mapCharacters(password)
	if len(mapped) == 0 || slices.ContainsFunc(mapped, prohibited) || mixesDirections(mapped) {
		return password
	}
	return norm.NFKC.String(string(mapped))
}

func mapCharacters(password string) []rune {
	var mapped []rune
	for _, r := range password {
		_, ignored := stringprep.TableB1.Map(r)
		switch {
		case stringprep.TableC1_2.Contains(r):
			mapped = append(mapped, ' ')
		case !ignored && r != mongolianSoftHyphen:
			mapped = append(mapped, r)
		}
	}
	return mapped
}

func prohibited(r rune) bool {
	return slices.ContainsFunc(stringprep.SASLprep.Prohibits, func(set stringprep.Set) bool { return set.Contains(r) })
}

func mixesDirections(text []rune) bool {
	rightToLeft, leftToRight := stringprep.TableD1.Contains, stringprep.TableD2.Contains
	if !slices.ContainsFunc(text, rightToLeft) {
		return false
	}
	return slices.ContainsFunc(text, leftToRight) || !rightToLeft(text[0]) || !rightToLeft(text[len(text)-1])
}
