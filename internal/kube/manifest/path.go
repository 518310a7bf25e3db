package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// follow goes along a field's path as far as an object has it, and returns the keys and indexes on the way. A key
// may have dots, as pg_stat_statements.max does, and an item of a list may go by its name.
func follow(value any, field string) (path []string, last any, isWhole bool) {
	for field != "" {
		step, rest, next := stepInto(value, strings.TrimPrefix(field, "."))
		if step == "" {
			return path, value, false
		}
		path, value, field = append(path, step), next, rest
	}
	return path, value, true
}

func stepInto(value any, field string) (step, rest string, next any) {
	inside, isBracketed := strings.CutPrefix(field, "[")
	name, after, _ := strings.Cut(inside, "]")
	switch container := value.(type) {
	case []any:
		at, err := strconv.Atoi(name)
		if err != nil {
			at = slices.IndexFunc(container, func(item any) bool {
				fields, _ := item.(map[string]any)
				return fields["name"] == name
			})
		}
		if isBracketed && at >= 0 && at < len(container) {
			return strconv.Itoa(at), after, container[at]
		}
	case map[string]any:
		if next, found := container[name]; isBracketed && found {
			return name, after, next
		}
		for end := len(field); end > 0; end = strings.LastIndexAny(field[:end], ".[") {
			if key, found := keyLike(container, field[:end]); found {
				return key, field[end:], container[key]
			}
		}
	}
	return "", "", nil
}

// keyLike falls back on another case, since the rules name each parameter in lower case.
func keyLike(fields map[string]any, name string) (like string, found bool) {
	if _, found := fields[name]; found {
		return name, true
	}
	for key := range fields {
		if strings.EqualFold(key, name) {
			like, found = max(like, key), true
		}
	}
	return like, found
}
