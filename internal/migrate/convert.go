package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pgsteady/pgsteady/rules"
)

// Conversion translates manifests, for a person to commit.
type Conversion struct {
	Rules        *rules.Rules
	Predecessors Predecessors
	// Input is all that is being converted. A resource can refer to another.
	Input []*unstructured.Unstructured
}

// Convert returns what is to stand in an object's place. That is the object itself, unless it is a predecessor's.
func (c Conversion) Convert(ctx context.Context, object *unstructured.Unstructured) (rules.Translation, error) {
	kind := object.GroupVersionKind()
	from := c.Predecessors.Of(kind.Group)
	if from == nil || !slices.ContainsFunc(from.Kinds(), func(known schema.GroupVersionKind) bool { return known.Kind == kind.Kind }) {
		return rules.Translation{Objects: []*unstructured.Unstructured{object}, Warnings: c.unconverted(object)}, nil
	}
	translation, err := Resource(ctx, c.Rules, from, object, Surroundings{Find: c.finder(object.GetNamespace()), All: c.all})
	for _, resource := range translation.Objects {
		inherit(resource, object)
	}
	return translation, err
}

func (c Conversion) finder(namespace string) func(context.Context, schema.GroupVersionKind, string) (*unstructured.Unstructured, error) {
	return func(_ context.Context, kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		for _, object := range c.Input {
			if object.GroupVersionKind() == kind && object.GetNamespace() == namespace && object.GetName() == name {
				return object, nil
			}
		}
		return nil, nil
	}
}

func (c Conversion) all(_ context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	return slices.DeleteFunc(slices.Clone(c.Input), func(object *unstructured.Unstructured) bool { return object.GroupVersionKind() != kind }), nil
}

// inherit gives a resource its source's place in a repository. Tools such as Argo CD read those annotations.
func inherit(resource, source *unstructured.Unstructured) {
	resource.SetNamespace(source.GetNamespace())
	resource.SetLabels(source.GetLabels())
	annotations := source.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return slices.Contains([]string{corev1.LastAppliedConfigAnnotation, specAnnotation, controllerAnnotation, instanceAnnotation, originAnnotation, adoptAnnotation}, key)
	})
	if len(annotations) > 0 {
		resource.SetAnnotations(annotations)
	}
}

// unconverted finds what concerns a predecessor in an object that passes through, such as the values of a chart.
func (c Conversion) unconverted(object *unstructured.Unstructured) map[string]string {
	if c.Predecessors.Of(object.GroupVersionKind().Group) != nil {
		return map[string]string{"kind": "has no equivalent, and passes through unchanged; remove it along with its operator"}
	}
	warnings := map[string]string{}
	var search func(path string, node any)
	search = func(path string, node any) {
		switch node := node.(type) {
		case []any:
			for index, item := range node {
				search(fmt.Sprintf("%s[%d]", path, index), item)
			}
		case map[string]any:
			if nested := (unstructured.Unstructured{Object: node}); c.Predecessors.Of(nested.GroupVersionKind().Group) != nil {
				warnings[path[1:]] = "names a " + nested.GetKind() + " inside another kind, and is left unchanged; convert that by itself"
			}
			for key, value := range node {
				search(path+"."+key, value)
			}
		}
	}
	search("", object.Object)
	return warnings
}
