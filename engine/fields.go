package engine

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// fieldsOf reads an entry that the API server wrote. One in an unknown format owns nothing.
func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil || fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

func fieldsWhere(object metav1.Object, matches func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	fields := fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		if matches(entry) {
			fields = fields.Union(fieldsOf(entry))
		}
	}
	return fields
}

// Owners returns the managed fields entries that own the field at a path.
func Owners(object *unstructured.Unstructured, field fieldpath.Path) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return !fieldsOf(entry).Has(field) })
}

func isOurApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

func ownFields(object metav1.Object) *fieldpath.Set { return fieldsWhere(object, isOurApply) }

// follow returns the value at a path, or nil, and the place of each list item on the way.
func follow(node any, path fieldpath.Path) (any, []int) {
	var places []int
	for _, step := range path {
		if step.FieldName != nil {
			fields, _ := node.(map[string]any)
			node = fields[*step.FieldName]
			continue
		}
		items, _ := node.([]any)
		place := slices.IndexFunc(items, func(item any) bool { return selects(step, item) })
		if place < 0 {
			return nil, places
		}
		node, places = items[place], append(places, place)
	}
	return node, places
}

func selects(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	return step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		// A key that an item leaves out has its default, such as a port's protocol.
		field, given := fields[key.Name]
		return given && !value.Equals(key.Value, value.NewValueInterface(field))
	})
}

func hasPrefix(path, prefix fieldpath.Path) bool {
	return len(path) >= len(prefix) && path[:len(prefix)].Equals(prefix)
}
