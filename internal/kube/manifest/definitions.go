package manifest

import (
	"fmt"
	"io/fs"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/deploy"
)

// definition is a CRD, ready for the API server's own code.
type definition struct {
	namespaced bool
	structure  *structuralschema.Structural
	openAPI    validation.SchemaValidator
	rules      func() *cel.Validator
}

type definitions map[schema.GroupVersionKind]definition

var (
	ownDefinitions     = sync.OnceValues(func() (definitions, error) { return loadDefinitions(deploy.CRDs) })
	foreignDefinitions = sync.OnceValues(func() (definitions, error) { return loadDefinitions(deploy.Predecessors) })
)

func loadDefinitions(folder fs.FS) (definitions, error) {
	files, err := fs.Glob(folder, "*/*.yaml")
	all := definitions{}
	for _, file := range files {
		kind, loaded, err := loadDefinition(folder, file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all[kind] = loaded
	}
	return all, err
}

func loadDefinition(folder fs.FS, file string) (kind schema.GroupVersionKind, loaded definition, err error) {
	text, err := fs.ReadFile(folder, file)
	if err != nil {
		return kind, loaded, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return kind, loaded, err
	}
	version := crd.Spec.Versions[0]
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return kind, loaded, err
	}
	structure, err := structuralschema.NewStructural(&props)
	if err != nil {
		return kind, loaded, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	return schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}, definition{
		namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		structure:  structure,
		openAPI:    openAPI,
		rules:      sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structure, true, celconfig.PerCallLimit) }),
	}, err
}
