package manifest

import (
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

	"github.com/pgsteady/pgsteady/deploy"
)

// definition is one of our CRDs, ready for the API server's own code.
type definition struct {
	namespaced bool
	structure  *structuralschema.Structural
	openAPI    validation.SchemaValidator
	rules      func() *cel.Validator
}

var definitions = sync.OnceValues(func() (map[schema.GroupVersionKind]definition, error) {
	files, err := fs.Glob(deploy.CRDs, "crds/*.yaml")
	all := map[schema.GroupVersionKind]definition{}
	for _, file := range files {
		kind, loaded, err := loadDefinition(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all[kind] = loaded
	}
	return all, err
})

func loadDefinition(file string) (kind schema.GroupVersionKind, loaded definition, err error) {
	text, err := deploy.CRDs.ReadFile(file)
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
	all, err := definitions()
	if err != nil {
		return err
	}
	crd, ok := all[resource.GroupVersionKind()]
	if !ok {
		return fmt.Errorf("%s has no kind %q", resource.GetAPIVersion(), resource.GetKind())
	}
	delete(resource.Object, "status")
	if err := crd.decode(resource); err != nil {
		return err
	}
	if !crd.namespaced {
		resource.SetNamespace("")
	} else if resource.GetNamespace() == "" {
		resource.SetNamespace(defaultNamespace)
	}
	var faults []string
	for _, fault := range crd.validate(ctx, resource) {
		faults = append(faults, strings.TrimPrefix(fault.Error(), "<nil>: "))
	}
	if len(faults) > 0 {
		slices.Sort(faults) // The validators walk maps.
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}

func (d definition) decode(resource *unstructured.Unstructured) error {
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(resource.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return fmt.Errorf("metadata: %w", err)
	}
	unknown = append(unknown, pruning.PruneWithOptions(resource.Object, d.structure, true,
		structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	if len(unknown) > 0 {
		return fmt.Errorf(`unknown field "%s"`, strings.Join(unknown, `", unknown field "`))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(resource.Object, d.structure)
	defaulting.Default(resource.Object, d.structure)
	return nil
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
