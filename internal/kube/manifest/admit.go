package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// Admit gives a new resource its defaults, and refuses it with kube.Mistakes if the API server would.
func Admit(ctx context.Context, resource *unstructured.Unstructured, defaultNamespace string) error {
	mistakes, _ := Correct(ctx, resource, defaultNamespace)
	return mistakes.Err()
}

// Correct is Admit for a caller that goes on to look for more mistakes. It gives each field with the wrong name
// or form its likely fix, or else removes it. fits is true if the resource then fits its schema.
func Correct(ctx context.Context, resource *unstructured.Unstructured, defaultNamespace string) (mistakes kube.Mistakes, fits bool) {
	delete(resource.Object, "status")
	crd, err := definitionOf(ownDefinitions, resource)
	if err != nil {
		return MistakesOf(err), false
	}
	fixes := map[string]string{}
	correctNames("", resource.Object, crd.structure, nil, fixes)
	unknown, err := crd.prune(resource)
	if err != nil {
		return MistakesOf(err), false
	}
	for _, field := range unknown {
		fixes[field] += ""
	}
	for field, fix := range fixes {
		mistakes.Add(field, "unknown field%s", kube.DidYouMean(fix))
	}
	more, fits := crd.admit(ctx, resource, defaultNamespace)
	// That a value does not suit a guessed name says little.
	for field, fix := range fixes {
		guessed := field[:strings.LastIndex(field, ".")+1] + fix
		more = slices.DeleteFunc(more, func(m kube.Mistake) bool { return m.Field == guessed })
	}
	return append(mistakes, more...).Sorted(), fits
}

// MistakesOf takes any other error for one mistake, or for those that it names in their usual form.
func MistakesOf(err error) kube.Mistakes {
	if mistakes, ok := errors.AsType[kube.Mistakes](err); ok || err == nil {
		return mistakes
	}
	return kube.MistakesIn(err.Error())
}

// AdmitForeign is Admit for a resource of another operator. It keeps the status. Unknown fields are
// removed and returned, since some versions of those CRDs let them pass.
func AdmitForeign(ctx context.Context, resource *unstructured.Unstructured, defaultNamespace string) (unknown []string, err error) {
	if status, found := resource.Object["status"]; found {
		delete(resource.Object, "status")
		defer func() { resource.Object["status"] = status }()
	}
	crd, err := definitionOf(foreignDefinitions, resource)
	if err == nil {
		unknown, err = crd.prune(resource)
	}
	if err != nil {
		return nil, err
	}
	mistakes, _ := crd.admit(ctx, resource, defaultNamespace)
	return unknown, mistakes.Sorted().Err()
}

// definitionOf refuses a resource that is too large to be looked at.
func definitionOf(among func() (definitions, error), resource *unstructured.Unstructured) (definition, error) {
	all, err := among()
	if err != nil {
		return definition{}, err
	}
	crd, ok := all[resource.GroupVersionKind()]
	if !ok {
		return crd, cmp.Or(Misnamed(resource).Err(), fmt.Errorf("%s has no kind %q", resource.GetAPIVersion(), resource.GetKind()))
	}
	return crd, cmp.Or(checkSize(resource), v1.CheckSize(resource.Object))
}

// prune removes the fields that a definition lacks, and returns their paths.
func (d definition) prune(resource *unstructured.Unstructured) ([]string, error) {
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(resource.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, kube.Mistakes{{Field: "metadata", Message: err.Error()}}
	}
	if err := objectmeta.Coerce(nil, resource.Object, d.structure, true, false); err != nil {
		return nil, err
	}
	return append(unknown, pruning.PruneWithOptions(resource.Object, d.structure, true,
		structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...), nil
}

func (d definition) admit(ctx context.Context, resource *unstructured.Unstructured, defaultNamespace string) (mistakes kube.Mistakes, fits bool) {
	if !d.namespaced {
		resource.SetNamespace("")
	} else if resource.GetNamespace() == "" {
		resource.SetNamespace(defaultNamespace)
	}
	faults := d.misfits(resource)
	if mistakes = d.correctValues(resource, faults); len(faults) > 0 && len(d.misfits(resource)) > 0 {
		return mistakes, false // The rules assume the right shape.
	}
	faults, _ = d.rules().Validate(ctx, nil, d.structure, resource.Object, nil, celconfig.RuntimeCELCostBudget)
	// A rule may miss a field that has been removed.
	faults = slices.DeleteFunc(faults, func(fault *field.Error) bool { return mistakes.Has(fault.Field) })
	return append(mistakes, d.correctValues(resource, faults)...), true
}

// misfits fills in the defaults, and checks all but the CEL rules.
func (d definition) misfits(resource *unstructured.Unstructured) field.ErrorList {
	defaulting.PruneNonNullableNullsWithoutDefaults(resource.Object, d.structure)
	defaulting.Default(resource.Object, d.structure)
	return slices.Concat(
		metavalidation.ValidateObjectMetaAccessor(resource, d.namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, resource.Object, d.openAPI),
		listtype.ValidateListSetsAndMaps(nil, d.structure, resource.Object))
}

// Misnamed names the slip in an object's apiVersion or kind, if it is meant to be a resource of ours. Such an object
// must not pass for another program's.
func Misnamed(object *unstructured.Unstructured) (mistakes kube.Mistakes) {
	var kinds []string
	for _, kind := range v1.Kinds {
		kinds = append(kinds, kind.Kind)
	}
	group, _, _ := strings.Cut(object.GetAPIVersion(), "/")
	isKnown := slices.Contains(kinds, object.GetKind())
	if kube.Nearest(group, []string{v1.GroupVersion.Group, "pgsteady"}) == "" && (!isKnown || group != "v1") {
		return nil
	}
	if object.GetAPIVersion() != v1.GroupVersion.String() {
		mistakes.Add("apiVersion", "is %q%s", object.GetAPIVersion(), kube.DidYouMean(v1.GroupVersion.String()))
	}
	if !isKnown {
		fix := cmp.Or(kube.Nearest(object.GetKind(), kinds), kube.Nearest("Postgres"+object.GetKind(), kinds))
		mistakes.Add("kind", "%s has no kind %q%s", v1.GroupVersion, object.GetKind(), kube.DidYouMean(fix))
	}
	return mistakes
}
