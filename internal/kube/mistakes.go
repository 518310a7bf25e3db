package kube

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Mistake is one thing that is wrong with a resource.
type Mistake struct {
	// Field is a path such as spec.sidecars[0].name. It is empty for the resource as a whole.
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

func (m Mistake) String() string { return strings.TrimPrefix(m.Field+": "+m.Message, ": ") }

// Mistakes read "FIELD: MESSAGE; FIELD: MESSAGE" as an error and in a condition.
type Mistakes []Mistake

// Add appends one.
func (m *Mistakes) Add(field, format string, args ...any) {
	*m = append(*m, Mistake{field, fmt.Sprintf(format, args...)})
}

// Has reports whether one of them is about a field.
func (m Mistakes) Has(field string) bool {
	return slices.ContainsFunc(m, func(mistake Mistake) bool { return mistake.Field == field })
}

// Without returns those that are not among others.
func (m Mistakes) Without(others Mistakes) Mistakes {
	known := make(map[Mistake]bool, len(others))
	for _, other := range others {
		known[other] = true
	}
	return slices.DeleteFunc(slices.Clone(m), func(mistake Mistake) bool { return known[mistake] })
}

// Sorted returns them by field, each once.
func (m Mistakes) Sorted() Mistakes {
	return slices.Compact(slices.SortedFunc(slices.Values(m), func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	}))
}

// Err is nil if there are none.
func (m Mistakes) Err() error {
	if len(m) == 0 {
		return nil
	}
	return m
}

func (m Mistakes) Error() string {
	texts := make([]string, len(m))
	for i, mistake := range m {
		texts[i] = mistake.String()
	}
	return strings.Join(texts, "; ")
}

var leadingField = regexp.MustCompile(`(?:^(?:refused: )?|; )(spec\.[^\s:]+): `)

// MistakesIn splits the message of a condition. The rules, the operator and the members all put a field first where they know it.
func MistakesIn(message string) (found Mistakes) {
	field, from := "", 0
	for _, at := range leadingField.FindAllStringSubmatchIndex(message, -1) {
		if at[0] > 0 {
			found = append(found, Mistake{field, message[from:at[0]]})
		}
		field, from = message[at[2]:at[3]], at[1]
	}
	return append(found, Mistake{field, message[from:]})
}

// Nearest returns the candidate that a word is most likely a slip for, or "" if none is close.
func Nearest(word string, candidates []string) (nearest string) {
	// Two edits cover a transposition, and would turn any short word into another.
	least := min(2, len(word)/2) + 1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// DidYouMean is the end of a message that has a likely fix, or else "".
func DidYouMean(fix string) string {
	if fix == "" {
		return ""
	}
	return "; did you mean " + fix + "?"
}
