package manifest

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/pgsteady/pgsteady/internal/kube"
)

var typeWords = map[string]string{
	"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false", "object": "a map", "array": "a list",
}

// formWords are for the patterns that say more than which characters there may be, by a part of the pattern.
var formWords = [][2]string{
	{"[KMGTPE]i", "a quantity, such as 500m, 2 or 4Gi"},
	{"[dhms]", "a duration, such as 12h or 30d"},
	{"{1,8}/", "a position in the WAL, such as 0/3000060"},
	{`\x0a-\x1f`, "one line of text, a number or a boolean"},
}

// demand says what a field takes.
func (v valueAt) demand(fault *field.Error) string {
	limits := v.limits()
	form := slices.IndexFunc(formWords, func(form [2]string) bool { return strings.Contains(limits.Pattern, form[0]) })
	text, isText := v.value.(string)
	switch {
	case v.ruleSays(fault.Detail):
		return fault.Detail
	case v.schema.XIntOrString && len(v.schema.XValidations) > 0:
		return v.schema.XValidations[0].Message
	case len(limits.Enum) > 0:
		choices := v.choices()
		return strings.Replace("must be "+strings.Join(choices[:len(choices)-1], ", ")+" or "+choices[len(choices)-1], "be  or ", "be ", 1)
	case limits.Format == "date-time":
		return "must be a time with its zone, such as 2026-01-31T12:00:00Z"
	case form >= 0:
		return "must be " + formWords[form][1]
	case fault.Type == field.ErrorTypeTypeInvalid:
		return "must be " + cmp.Or(typeWords[v.schema.Type], "a whole number or text")
	case isText && strings.Contains(fault.Detail, "should match"):
		return formDemand(limits.Pattern, text)
	}
	_, demand, _ := strings.Cut(fault.Detail, " in body should ")
	return "must " + strings.NewReplacer("less than or equal to", "at most", "greater than or equal to", "at least", "chars long", "characters long").Replace(demand)
}

func (v valueAt) limits() *structuralschema.ValueValidation {
	return cmp.Or(v.schema.ValueValidation, &structuralschema.ValueValidation{})
}

func (v valueAt) choices() (choices []string) {
	for _, choice := range v.limits().Enum {
		choices = append(choices, fmt.Sprint(choice.Object))
	}
	return choices
}

// formDemand names the character that a pattern has no place for.
func formDemand(pattern, text string) string {
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // The validator has compiled it.
	for _, character := range text {
		if !mayHave(parsed, character) {
			return fmt.Sprintf("may not contain %q", character)
		}
	}
	if strings.HasPrefix(strings.TrimLeft(pattern, "^("), "/") {
		return "must be a path that starts with a slash"
	}
	return "is too short or too long, or starts or ends with a character that may only stand inside"
}

func mayHave(pattern *syntax.Regexp, character rune) bool {
	for i := 0; pattern.Op == syntax.OpCharClass && i < len(pattern.Rune); i += 2 {
		if pattern.Rune[i] <= character && character <= pattern.Rune[i+1] {
			return true
		}
	}
	return pattern.Op == syntax.OpLiteral && slices.Contains(pattern.Rune, character) ||
		slices.ContainsFunc(pattern.Sub, func(sub *syntax.Regexp) bool { return mayHave(sub, character) })
}

var (
	looseSize    = regexp.MustCompile(`(?i)^([0-9.]+) ?([KMGTP])(?:i?B|i|)$`)
	minorVersion = regexp.MustCompile(`^v?(1[4-9]|[2-9][0-9])(\.[0-9.]*)?$`)
	truths       = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}
)

// likelyFix is nil if there is none.
func (v valueAt) likelyFix() any {
	fix := v.guess()
	text, isText := fix.(string)
	if matches, _ := regexp.MatchString(v.limits().Pattern, text); isText && (text == "" || !matches) || shown(fix) == shown(v.value) {
		return nil
	}
	return fix
}

func (v valueAt) guess() any {
	text := fmt.Sprint(v.value)
	truth, isTruth := truths[strings.ToLower(text)]
	number, notNumber := strconv.ParseInt(text, 10, 32)
	switch v.value.(type) {
	case map[string]any, []any:
		return nil
	}
	switch size, version := looseSize.FindStringSubmatch(text), minorVersion.FindStringSubmatch(text); {
	case v.schema.Type == "array" && v.schema.Items.Type == "string":
		return []any{text}
	case len(v.limits().Enum) > 0:
		return kube.Nearest(text, v.choices())
	case v.schema.Type == "boolean" && isTruth:
		return truth
	case v.schema.Type == "integer" && notNumber == nil:
		return number
	case v.schema.Type == "integer" && isTruth:
		return map[bool]int64{true: 1}[truth]
	case v.schema.Type == "" && version != nil && v.path[len(v.path)-1] == "version":
		major, _ := strconv.ParseInt(version[1], 10, 32)
		return major
	case v.schema.Type == "" && size != nil:
		return size[1] + strings.ToUpper(size[2]) + "i"
	case v.schema.Type == "" && notNumber == nil && v.path[len(v.path)-1] == "size":
		return text + "Gi"
	case v.schema.Type == "string" && v.value != text:
		return text
	case v.schema.Type == "string" && strings.HasPrefix(v.limits().Pattern, "^/"):
		return "/" + text
	case v.schema.Type == "string" && v.limits().Pattern != "":
		return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-")
	}
	return nil
}
