// Refgen writes the manual's field reference from the CRDs.
package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/deploy"
)

type schema = apiextensionsv1.JSONSchemaProps

const head = `<!-- Generated from api/v1 by "make generate". DO NOT EDIT. -->

# Field reference

Every kind has ` + "`apiVersion: pgsteady.io/v1`" + `. A field in bold is required wherever its parent is given.
Kubernetes' own types are only named; ` + "`kubectl explain`" + ` has their fields.
`

// foreign names the types that are not ours to describe, by their field's path or its last part.
var foreign = map[string]string{
	"conditions":                "list of Condition",
	"imagePullSecrets":          "list of LocalObjectReference",
	"inventory":                 "list",
	"namespaceSelector":         "LabelSelector",
	"podTemplate.spec":          "PodSpec",
	"resources":                 "ResourceRequirements",
	"waves[].selector":          "LabelSelector",
	"sidecars":                  "list of Container",
	"tolerations":               "list of Toleration",
	"topologySpreadConstraints": "list of TopologySpreadConstraint",
}

func main() {
	page, err := reference()
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(page), 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func reference() (string, error) {
	files, err := fs.Glob(deploy.CRDs, "crds/*.yaml")
	if err != nil {
		return "", err
	}
	sections := map[string]string{}
	for _, file := range files {
		text, err := deploy.CRDs.ReadFile(file)
		if err != nil {
			return "", err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		sections[crd.Spec.Names.Kind] = section(crd.Spec)
	}
	var contents, body []string
	for _, kind := range slices.Sorted(maps.Keys(sections)) {
		contents, body = append(contents, fmt.Sprintf("[%s](#%s)", kind, strings.ToLower(kind))), append(body, sections[kind])
	}
	listed, err := reasons("reasons.go") // go generate runs in api/v1.
	return head + "\n" + strings.Join(append(contents, "[Reasons](#reasons)"), " · ") + "\n" + strings.Join(body, "") + listed, err
}

func section(crd apiextensionsv1.CustomResourceDefinitionSpec) string {
	root := crd.Versions[0].Schema.OpenAPIV3Schema
	text := fmt.Sprintf("\n## %s\n\n%s\n", crd.Names.Kind, oneLine(root.Description))
	if crd.Scope == apiextensionsv1.ClusterScoped {
		text += "It has no namespace.\n"
	}
	text += fmt.Sprintf("kubectl also knows it as `%s`.\n", strings.Join(append([]string{crd.Names.Plural}, crd.Names.ShortNames...), "` and `"))
	for _, part := range []string{"spec", "status"} {
		text += fmt.Sprintf("\n| In `%s` | Type | Default | Meaning |\n|---|---|---|---|\n%s", part, rows("", root.Properties[part]))
	}
	return text
}

func rows(prefix string, parent schema) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, path := parent.Properties[name], prefix+name
		label := "`" + path + "`"
		if slices.Contains(parent.Required, name) {
			label = "**" + label + "**"
		}
		named := cmp.Or(foreign[path], foreign[name])
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", label, cmp.Or(named, typeOf(field)), defaultOf(field), oneLine(field.Description))
		switch {
		case named != "":
		case field.Items != nil:
			text.WriteString(rows(path+"[].", *field.Items.Schema))
		default:
			text.WriteString(rows(path+".", field))
		}
	}
	return text.String()
}

func typeOf(field schema) string {
	switch {
	case len(field.Enum) > 0:
		var choices []string
		for _, choice := range field.Enum {
			choices = append(choices, literal(choice))
		}
		return strings.Join(choices, ", ")
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	case field.XIntOrString:
		return "integer or string"
	case field.Minimum != nil && field.Maximum != nil:
		return fmt.Sprintf("%s, %.0f to %.0f", field.Type, *field.Minimum, *field.Maximum)
	case field.Format == "date-time":
		return "time"
	}
	return cmp.Or(field.Type, "scalar")
}

func defaultOf(field schema) string {
	if field.Default == nil || string(field.Default.Raw) == "{}" {
		return ""
	}
	return literal(*field.Default)
}

func literal(value apiextensionsv1.JSON) string {
	return "`" + cmp.Or(strings.Trim(string(value.Raw), `"`), `""`) + "`"
}

var markup = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`)

func oneLine(text string) string { return markup.Replace(strings.Join(strings.Fields(text), " ")) }
