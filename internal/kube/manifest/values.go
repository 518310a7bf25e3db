package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// correctValues makes one sentence of all that the API server's validators say about a field. A value that
// does not fit gets its likely fix, or is removed.
func (d definition) correctValues(resource *unstructured.Unstructured, faults field.ErrorList) (mistakes kube.Mistakes) {
	// The validators walk maps. A count says more than what it causes, and a wrong type more than a wrong form.
	order := []field.ErrorType{field.ErrorTypeInvalid, field.ErrorTypeNotSupported, field.ErrorTypeTypeInvalid, field.ErrorTypeTooLong, field.ErrorTypeTooMany}
	slices.SortFunc(faults, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), slices.Index(order, b.Type)-slices.Index(order, a.Type), cmp.Compare(a.Detail, b.Detail))
	})
	var corrections []func()
	told := map[string]bool{}
	for _, fault := range faults {
		path, value, isThere := follow(resource.Object, fault.Field)
		at := valueAt{path: path, value: value, schema: schemaAt(d.structure, path)}
		switch {
		case told[fault.Field], strings.Contains(fault.Detail, "must validate "): // The latter repeats another fault.
		case !isThere || at.schema == nil || !at.isAtFault(fault):
			mistakes = append(mistakes, Reword(fault.Field, fault.ErrorBody()))
		default:
			fix := at.likelyFix()
			mistakes.Add(fault.Field, "is %s, and %s%s", shown(value), at.demand(fault), kube.DidYouMean(shown(fix)))
			corrections, told[fault.Field] = append(corrections, func() { replace(resource.Object, path, fix) }), true
		}
	}
	for _, correct := range corrections {
		correct()
	}
	return mistakes
}

var (
	// A CEL rule's message is a sentence by itself.
	invalidValue = regexp.MustCompile(`^Invalid value(: "(object|array|string)")?: ([^"\[{\d])`)
	ownField     = regexp.MustCompile(`^(metadata\.name) `)
)

// Reword makes a mistake of what the API server says about a field.
func Reword(field, message string) kube.Mistake {
	message = invalidValue.ReplaceAllString(message, "$3")
	if named := ownField.FindStringSubmatch(message); named != nil {
		field, message = named[1], message[len(named[0]):]
	}
	if message == "Required value" {
		message = "is missing"
	}
	return kube.Mistake{Field: strings.TrimPrefix(field, "<nil>"), Message: message}
}

// valueAt is a value in its place.
type valueAt struct {
	path   []string
	value  any
	schema *structuralschema.Structural
}

// isAtFault is true if a fault is about the form of this value alone.
func (v valueAt) isAtFault(fault *field.Error) bool {
	return fault.Type == field.ErrorTypeTypeInvalid || fault.Type == field.ErrorTypeNotSupported || v.isUntyped() && fault.Type != field.ErrorTypeTooLong ||
		strings.Contains(fault.Detail, " in body should ") || v.isScalar() && strings.HasPrefix(fault.Detail, "must be ") && v.ruleSays(fault.Detail)
}

func (v valueAt) isUntyped() bool { return v.schema.Type == "" && len(v.schema.XValidations) == 0 }

func (v valueAt) isScalar() bool { return v.schema.Type != "object" && v.schema.Type != "array" }

func (v valueAt) ruleSays(message string) bool {
	for _, rule := range v.schema.XValidations {
		if rule.Message == message {
			return true
		}
	}
	return false
}

// schemaAt is nil below a field that has none, such as metadata.
func schemaAt(schema *structuralschema.Structural, path []string) *structuralschema.Structural {
	for _, step := range path {
		property, isProperty := cmp.Or(schema, &structuralschema.Structural{}).Properties[step]
		switch {
		case schema == nil:
		case isProperty:
			schema = &property
		case schema.AdditionalProperties != nil:
			schema = schema.AdditionalProperties.Structural
		default:
			schema = schema.Items
		}
	}
	return schema
}

// replace removes a field for a nil value. An item stays, or those after it would get other paths.
func replace(container any, path []string, value any) {
	switch container := container.(type) {
	case map[string]any:
		if len(path) > 1 {
			replace(container[path[0]], path[1:], value)
		} else if container[path[0]] = value; value == nil {
			delete(container, path[0])
		}
	case []any:
		if at, _ := strconv.Atoi(path[0]); len(path) > 1 {
			replace(container[at], path[1:], value)
		} else if value != nil {
			container[at] = value
		}
	}
}

// shown is a value as one would type it, and "" for nil.
func shown(value any) string {
	const longest = 80
	switch value := value.(type) {
	case nil:
		return ""
	case map[string]any:
		return "a map"
	case []any:
		if len(value) == 1 && isPlain(value[0]) {
			return fmt.Sprint(value)
		}
		return "a list"
	}
	if isPlain(value) {
		return fmt.Sprint(value)
	}
	text, _ := json.Marshal(value) // It came from JSON.
	if characters := []rune(string(text)); len(characters) > longest {
		return string(characters[:longest]) + `..."`
	}
	return string(text)
}

var plainWord = regexp.MustCompile(`^[\w/][-\w./]{0,40}$`)

// isPlain is true for a text that needs no quotes to be read as text.
func isPlain(value any) bool {
	text, _ := value.(string)
	return plainWord.MatchString(text) && !json.Valid([]byte(text))
}
