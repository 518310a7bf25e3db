// Crdgen adds to the CRDs in a directory what controller-gen's markers cannot say: limits inside
// Kubernetes' own types, and a schema for values of mixed type.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	paths, err := filepath.Glob(filepath.Join(os.Args[1], "pgsteady.io_*.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range paths {
		if err := rewrite(path); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func rewrite(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		walk("", version.Schema.OpenAPIV3Schema, amend)
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
	if err != nil {
		return err
	}
	delete(object, "status")
	if text, err = yaml.Marshal(object); err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, "# Generated from api/v1 by `make generate`. DO NOT EDIT.\n%s", text), 0o600)
}

// walk visits a schema and all below it, with paths such as ".spec.sidecars[].name".
func walk(path string, node *schema, visit func(path string, node *schema)) {
	visit(path, node)
	for name, property := range node.Properties {
		walk(path+"."+name, &property, visit)
		node.Properties[name] = property
	}
	if node.Items != nil {
		walk(path+"[]", node.Items.Schema, visit)
	}
	if node.AdditionalProperties != nil && node.AdditionalProperties.Schema != nil {
		walk(path+"{}", node.AdditionalProperties.Schema, visit)
	}
}

func amend(path string, node *schema) {
	amendValue(path, node)
	switch {
	case strings.HasSuffix(path, ".podTemplate.spec"):
		// The template is partial.
		node.Required = slices.DeleteFunc(node.Required, func(name string) bool { return name == "containers" })
	case strings.HasSuffix(path, ".ephemeralContainers"):
		// A rule refuses the field, and needs no more of it than its name.
		*node = schema{Type: "array", Description: "Refused, as in a StatefulSet", Items: &apiextensionsv1.JSONSchemaPropsOrArray{
			Schema: &schema{Type: "object", XPreserveUnknownFields: new(true)},
		}}
	case strings.Contains(path, ".sidecars[].") || strings.Contains(path, ".podTemplate.spec."):
		amendPodField(path, node)
	case strings.Contains(path, "Selector.") || strings.Contains(path, ".ipBlock."):
		node.Description = "" // Everybody knows these, and they would stand here a dozen times.
	case strings.Contains(path, ".resources.") || strings.Contains(path, ".networkPolicy.") && strings.Contains(path, "[]"):
		shorten(node)
	}
}

// The API server accepts a CEL rule only over lists and strings of bounded size.
var (
	maxItems = map[string]int64{
		"containers": 16, "initContainers": 16, "volumes": 128, "volumeMounts": 128, "ports": 16, "env": 256,
	}
	maxLength = map[string]int64{"name": 253, "mountPath": 1024, "protocol": 8}
)

func amendPodField(path string, node *schema) {
	name := path[strings.LastIndex(path, ".")+1:]
	if limit, ok := maxItems[name]; ok && node.Type == "array" {
		node.MaxItems = &limit
	}
	if limit, ok := maxLength[name]; ok && node.Type == "string" {
		node.MaxLength = &limit
	}
	// The pod gets its defaults later anyway, and the plain CUE preview could not know these. Only
	// the keys of lists must keep theirs.
	if name != "protocol" && !strings.HasSuffix(path, ".imagePullSecrets[].name") {
		node.Default = nil
	}
	// kubectl explain pod has these, and they would be a third of the CRD.
	if parent := path[:strings.LastIndex(path, ".")]; !strings.HasSuffix(parent, ".sidecars[]") && !strings.HasSuffix(parent, ".podTemplate.spec") {
		node.Description = ""
	}
	shorten(node)
}

// In full, Kubernetes' descriptions make the CRD too large for a client-side apply.
func shorten(node *schema) {
	sentence, _, _ := strings.Cut(strings.Join(strings.Fields(node.Description), " "), ". ")
	node.Description = sentence
}
