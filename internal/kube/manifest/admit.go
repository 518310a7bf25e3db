package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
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

// Admit gives a new resource its defaults, and refuses it if the API server would.
func Admit(ctx context.Context, resource *unstructured.Unstructured, defaultNamespace string) error {
	delete(resource.Object, "status")
	crd, unknown, err := decode(ownDefinitions, resource)
	if err != nil {
		return err
	}
	if len(unknown) > 0 {
		return fmt.Errorf(`unknown field "%s"`, strings.Join(unknown, `", unknown field "`))
	}
	return crd.admit(ctx, resource, defaultNamespace)
}

// AdmitForeign is Admit for a resource of another operator. It keeps the status. Unknown fields are
// removed and returned, since some versions of those CRDs let them pass.
func AdmitForeign(ctx context.Context, resource *unstructured.Unstructured, defaultNamespace string) (unknown []string, err error) {
	if status, found := resource.Object["status"]; found {
		delete(resource.Object, "status")
		defer func() { resource.Object["status"] = status }()
	}
	crd, unknown, err := decode(foreignDefinitions, resource)
	if err != nil {
		return nil, err
	}
	return unknown, crd.admit(ctx, resource, defaultNamespace)
}

func (d definition) admit(ctx context.Context, resource *unstructured.Unstructured, defaultNamespace string) error {
	if !d.namespaced {
		resource.SetNamespace("")
	} else if resource.GetNamespace() == "" {
		resource.SetNamespace(defaultNamespace)
	}
	var faults []string
	for _, fault := range d.validate(ctx, resource) {
		faults = append(faults, strings.TrimPrefix(fault.Error(), "<nil>: "))
	}
	if len(faults) > 0 {
		slices.Sort(faults) // The validators walk maps.
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}

// decode finds a resource's definition, and leaves the resource with the fields and defaults of that.
func decode(among func() (definitions, error), resource *unstructured.Unstructured) (crd definition, unknown []string, err error) {
	all, err := among()
	if err != nil {
		return crd, nil, err
	}
	crd, ok := all[resource.GroupVersionKind()]
	if !ok {
		return crd, nil, fmt.Errorf("%s has no kind %q", resource.GetAPIVersion(), resource.GetKind())
	}
	if err := cmp.Or(checkSize(resource), v1.CheckSize(resource.Object)); err != nil {
		return crd, nil, err
	}
	_, _, unknown, err = objectmeta.GetObjectMetaWithOptions(resource.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return crd, nil, fmt.Errorf("metadata: %w", err)
	}
	unknown = append(unknown, pruning.PruneWithOptions(resource.Object, crd.structure, true,
		structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(resource.Object, crd.structure)
	defaulting.Default(resource.Object, crd.structure)
	return crd, unknown, nil
}

func (d definition) validate(ctx context.Context, resource *unstructured.Unstructured) field.ErrorList {
	faults := metavalidation.ValidateObjectMetaAccessor(resource, d.namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	faults = append(faults, validation.ValidateCustomResource(nil, resource.Object, d.openAPI)...)
	faults = append(faults, listtype.ValidateListSetsAndMaps(nil, d.structure, resource.Object)...)
	if len(faults) > 0 {
		// The rules assume the right shape.
		return faults
	}
	faults, _ = d.rules().Validate(ctx, nil, d.structure, resource.Object, nil, celconfig.RuntimeCELCostBudget)
	return faults
}
