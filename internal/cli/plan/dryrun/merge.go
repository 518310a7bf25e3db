package dryrun

import (
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
)

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// merge is a forced server-side apply by the API server's own code, less defaults and admission.
func merge(current, desired *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	kind, types := desired.GroupVersionKind(), managedfields.NewDeducedTypeConverter()
	if scheme.Scheme.Recognizes(kind) {
		types = builtInTypes()
	}
	fields, err := managedfields.NewDefaultFieldManager(types, oneVersion{}, oneVersion{}, oneVersion{}, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	if current == nil {
		current = KeyOf(desired).blank()
	}
	result, err := fields.Apply(current.DeepCopy(), desired.DeepCopy(), manager, true)
	if err != nil {
		return nil, fmt.Errorf("merging %s %s: %w", kind.Kind, desired.GetName(), err)
	}
	return result.(*unstructured.Unstructured), nil
}

// oneVersion is a scheme with no conversions and no defaults.
type oneVersion struct{}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	return Key{Kind: kind}.blank(), nil
}

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}

func (oneVersion) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (oneVersion) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
