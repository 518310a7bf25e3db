package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Blank returns an empty object of a kind.
func Blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// Find returns the object of a kind and name, or nil.
func Find(objects []*unstructured.Unstructured, kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	at := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind() == kind && object.GetName() == name
	})
	if at < 0 {
		return nil
	}
	return objects[at]
}

// Key names an object in a cache's index.
func Key(kind, namespace, name string) string { return kind + "/" + namespace + "/" + name }

// Get reads an object. With an error, it returns an empty one.
func Get(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, name client.ObjectKey, options ...client.GetOption) (*unstructured.Unstructured, error) {
	object := Blank(kind)
	if err := reader.Get(ctx, name, object, options...); err != nil {
		return object, fmt.Errorf("reading %s %s: %w", kind.Kind, name.Name, err)
	}
	return object, nil
}

// List reads the objects of a kind. Those from a cache must not be changed.
func List(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, options ...client.ListOption) (objects []*unstructured.Unstructured, err error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
	}
	for i := range list.Items {
		objects = append(objects, &list.Items[i])
	}
	return objects, nil
}

// Requests asks for a pass over each resource that matches. It is for a watch's handler, which can only log a failure.
func Requests(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, options ...client.ListOption) (requests []reconcile.Request) {
	resources, err := List(ctx, reader, kind, options...)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Finding dependants", "kind", kind.Kind)
	}
	for _, resource := range resources {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(resource)})
	}
	return requests
}

// Decode returns an object as its Go type.
func Decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return typed, nil
}

// Field reads one field by itself, which works for a resource that no longer decodes. It gives the zero value
// for a field that is absent or of another type, and for no object.
func Field[T any](object *unstructured.Unstructured, path ...string) (value T) {
	found, _, _ := unstructured.NestedFieldNoCopy(cmp.Or(object, &unstructured.Unstructured{}).Object, path...)
	if plain, fits := found.(T); fits {
		return plain
	}
	if fields, isMap := found.(map[string]any); isMap {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &value)
	}
	return value
}
