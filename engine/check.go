package engine

import (
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
)

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(scheme.Scheme)
})

// Check finds unknown fields, wrong types and duplicate list keys in objects of built-in kinds,
// without an API server. Apply calls it before its first write.
func Check(objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if err := check(object); err != nil {
			return fmt.Errorf("%s: %w", identify(object), err)
		}
	}
	return nil
}

func check(object *unstructured.Unstructured) error {
	if _, found := object.Object["stringData"]; found && isSecret(object) {
		return errors.New("use data: apply cannot keep track of stringData")
	}
	if !scheme.Scheme.Recognizes(object.GroupVersionKind()) {
		return nil
	}
	_, err := builtInTypes().ObjectToTyped(object)
	return err
}
