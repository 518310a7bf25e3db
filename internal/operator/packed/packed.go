// Package packed keeps cached objects small. As nested maps, the objects of one cluster take 370 kB,
// and they are read only when one of them changes. So the cache holds them encoded and compressed.
package packed

import (
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"
)

// contentKey has all of a packed object but its version and its managed fields. Those keep their places
// under metadata, so that packed objects can be compared without them, as others can.
const contentKey = "pgsteady.io/packed"

// bookkeeping are the long lists, by their parents, that no event handler reads.
var bookkeeping = map[string]string{"metadata": "managedFields", "status": "inventory"}

// Fold packs only an object's bookkeeping, in place.
func Fold(object *unstructured.Unstructured) (err error) {
	for parent, key := range bookkeeping {
		fields, _ := object.Object[parent].(map[string]any)
		if list, isList := fields[key].([]any); isList && err == nil {
			fields[key], err = encode(object.GetKind()+"."+key, list)
		}
	}
	return err
}

// Pack uses up an object. What it returns shows event handlers and indexes only the kind, the name,
// the version, the labels, and the strings at these paths.
func Pack(object *unstructured.Unstructured, shown ...[]string) (*unstructured.Unstructured, error) {
	metadata, _ := object.Object["metadata"].(map[string]any)
	if _, isPacked := object.Object[contentKey]; isPacked || metadata == nil {
		return object, nil
	}
	failure, outline := Fold(object), map[string]any{}
	copyFields(outline, metadata, "namespace", "name", "labels", "resourceVersion", "managedFields")
	packed := map[string]any{"apiVersion": object.Object["apiVersion"], "kind": object.Object["kind"], "metadata": outline}
	for _, path := range shown {
		if text, exists, _ := unstructured.NestedString(object.Object, path...); exists {
			failure = errors.Join(failure, unstructured.SetNestedField(packed, text, path...))
		}
	}
	share(outline, "labels", "annotations")
	delete(metadata, "resourceVersion")
	delete(metadata, "managedFields")
	content, err := encode(object.GetKind(), object.Object)
	if err := errors.Join(failure, err); err != nil {
		return nil, fmt.Errorf("packing %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	packed[contentKey] = content
	return &unstructured.Unstructured{Object: packed}, nil
}

func copyFields(into, from map[string]any, keys ...string) {
	for _, key := range keys {
		if value, exists := from[key]; exists {
			into[key] = value
		}
	}
}

var recentValues = lru.New(16384)

// share replaces values with equal ones that other objects have: those of one cluster carry the same marks.
func share(fields map[string]any, keys ...string) {
	for _, key := range keys {
		text, err := encode(key, fields[key])
		if fields[key] == nil || err != nil {
			continue
		}
		if equal, found := recentValues.Get(text); found {
			fields[key] = equal
		} else {
			recentValues.Add(text, fields[key])
		}
	}
}

// unpack undoes Pack and Fold. It changes no map of the object, as the cache may have the same.
func unpack(object *unstructured.Unstructured) error {
	whole := maps.Clone(object.Object)
	if content, isPacked := whole[contentKey].(string); isPacked {
		var err error
		if whole, err = decode[map[string]any](content); err != nil {
			return fmt.Errorf("unpacking %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		copyFields(whole["metadata"].(map[string]any), object.Object["metadata"].(map[string]any), "resourceVersion", "managedFields")
	}
	for parent, key := range bookkeeping {
		fields, _ := whole[parent].(map[string]any)
		if text, _ := fields[key].(string); isEncoded(text) {
			list, err := decode[[]any](text)
			if err != nil {
				return fmt.Errorf("unpacking %s.%s of %s %s: %w", parent, key, object.GetKind(), object.GetName(), err)
			}
			fields = maps.Clone(fields)
			whole[parent], fields[key] = fields, list
		}
	}
	object.Object = whole
	return nil
}
