package migrate

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
	"unicode/utf8"
)

// movetokube's templates are Go's. Running one on marked values leaves text with placeholders, which is what a
// PostgresRole takes. That is exact as long as nothing looks inside a marked value, so only such functions are
// offered. With no loops, and a limit on lengths, a tenant cannot make it take long.

const longestTemplate = 4096

var (
	// A template can spell any text that it knows, so the mark is one that it cannot know.
	placeholderMark  = "\x00" + rand.Text()[:8]
	placeholders     = regexp.MustCompile(placeholderMark + `([\w |]+)\x00`)
	plainPlaceholder = regexp.MustCompile(`^` + placeholderMark + `(\w+)\x00$`)
	onlyTextVerb     = regexp.MustCompile(`^([^%]|%[sv%])*$`)

	errTooLong = fmt.Errorf("is longer than %d bytes", longestTemplate)
	errUnknown = errors.New("it needs a value that is not known yet")
)

func placeholderFor(name string) string { return placeholderMark + name + "\x00" }

func isPlaceholder(text string) bool { return strings.Contains(text, placeholderMark) }

func translateTemplate(source, uriArgs string) (string, error) {
	if len(source) > longestTemplate {
		return "", errTooLong
	}
	functions := templateFunctions(uriArgs)
	// The parser only asks whether a name is there.
	trees, err := parse.Parse("", source, "", "", functions, map[string]any{"and": true, "or": true, "not": true})
	if err != nil {
		return "", fmt.Errorf("cannot be translated: %w", err)
	}
	tree := trees[""]
	if len(trees) != 1 || tree == nil || repeats(tree.Root) {
		return "", errors.New("uses range, define or template")
	}
	var out strings.Builder
	runnable, err := template.New("").Funcs(functions).Option("missingkey=error").AddParseTree("", tree)
	if err == nil {
		err = runnable.Execute(&out, map[string]string{
			"Host": placeholderFor("Address"), "Hostname": placeholderFor("Host"), "Port": placeholderFor("Port"), "Role": placeholderFor("Username"),
			"Password": placeholderFor("Password"), "Database": placeholderFor("Database"), "UriArgs": uriArgs,
		})
	}
	text := placeholders.ReplaceAllString(out.String(), "{{.$1}}")
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot be translated: %w", err)
	case strings.Contains(out.String(), "{{"), strings.Contains(text, "{{{"):
		return "", errors.New("yields the text {{")
	case !utf8.ValidString(text):
		return "", errors.New("yields bytes that are no UTF-8")
	case len(text) > longestTemplate:
		return "", errTooLong
	}
	return text, nil
}

func repeats(node parse.Node) bool {
	switch node := node.(type) {
	case *parse.ListNode:
		return node != nil && slices.ContainsFunc(node.Nodes, repeats)
	case *parse.IfNode:
		return repeats(node.List) || repeats(node.ElseList)
	case *parse.WithNode:
		return repeats(node.List) || repeats(node.ElseList)
	case *parse.RangeNode, *parse.TemplateNode:
		return true
	}
	return false
}

func templateFunctions(uriArgs string) template.FuncMap {
	return template.FuncMap{
		"mergeUriArgs": func(own string) (string, error) { return mergeURIArgs(own, uriArgs) },
		"urlquery":     escapeForURI,
		"printf":       format,
		"print":        func(parts ...string) (string, error) { return format("%s", strings.Join(parts, "")) },
		"eq":           equal,
		"ne": func(a, b string) (bool, error) {
			same, err := equal(a, b)
			return !same, err
		},
	}
}

// The operator's arguments win over the template's.
func mergeURIArgs(own, operators string) (string, error) {
	if isPlaceholder(own) {
		return "", errUnknown
	}
	merged, err := url.ParseQuery(own)
	if err != nil {
		return "", err
	}
	overrides, err := url.ParseQuery(operators)
	for name := range overrides {
		merged.Set(name, overrides.Get(name))
	}
	return merged.Encode(), err
}

func escapeForURI(text string) (string, error) {
	if parts := plainPlaceholder.FindStringSubmatch(text); parts != nil {
		return placeholderFor(parts[1] + " | uri"), nil
	}
	if isPlaceholder(text) {
		return "", errUnknown
	}
	return format("%s", url.QueryEscape(text))
}

func format(layout string, values ...any) (string, error) {
	if isPlaceholder(layout) {
		return "", errUnknown // A % in the value would be a verb.
	}
	if !onlyTextVerb.MatchString(layout) {
		return "", errors.New("only %s and %v are supported")
	}
	if text := fmt.Sprintf(layout, values...); len(text) <= longestTemplate {
		return text, nil
	}
	return "", errTooLong
}

// No placeholder is for an empty value.
func equal(a, b string) (bool, error) {
	if (isPlaceholder(a) || isPlaceholder(b)) && a != "" && b != "" {
		return false, errUnknown
	}
	return a == b, nil
}
