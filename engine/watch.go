package engine

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// CacheOptions cache every object of the given kinds, and of other kinds only what the engine made.
func CacheOptions(whole ...schema.GroupVersionKind) cache.Options {
	options := cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{managedByLabel: FieldManager}),
		ByObject:             map[client.Object]cache.ByObject{},
	}
	for _, kind := range whole {
		options.ByObject[blank(kind)] = cache.ByObject{Label: labels.Everything()}
	}
	return options
}

// index finds objects by the name of their resource. Each kind of resource has its own.
func (e *engine) index() string { return "resource of kind " + e.Kind.Kind }

func (e *engine) resourceOf(object client.Object) []string {
	if name, ok := strings.CutPrefix(recordOf(object), e.Kind.Kind+"/"); ok {
		return []string{name}
	}
	return nil
}

// watch starts to follow a kind, if that is new, and does not wait for its first list.
func (e *engine) watch(ctx context.Context, kind schema.GroupVersionKind) (cache.Informer, error) {
	e.watchesMutex.Lock()
	defer e.watchesMutex.Unlock()
	if informer, ok := e.watches[kind]; ok {
		return informer, nil
	}
	informer, err := e.cache.GetInformer(ctx, blank(kind), cache.BlockUntilSynced(false))
	if err == nil {
		err = e.cache.IndexField(ctx, blank(kind), e.index(), e.resourceOf)
	}
	if err == nil {
		err = e.controller.Watch(&source.Informer{
			Informer:   informer,
			Handler:    handler.EnqueueRequestsFromMapFunc(e.requestsFor),
			Predicates: []predicate.Predicate{predicate.Funcs{UpdateFunc: contentChanged}},
		})
	}
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", kind.Kind, err)
	}
	e.watches[kind] = informer
	return informer, nil
}

func (e *engine) requestsFor(_ context.Context, object client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, name := range e.resourceOf(object) {
		requests = append(requests, reconcile.Request{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: name}})
	}
	return requests
}

// contentChanged ignores an update that left nothing but bookkeeping changed, as does a heartbeat
// that the cache's transform has dropped.
func contentChanged(update event.UpdateEvent) bool {
	return !reflect.DeepEqual(content(update.ObjectOld), content(update.ObjectNew))
}

func content(object client.Object) any {
	whole, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object
	}
	fields := maps.Clone(whole.Object)
	metadata, _ := fields["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "resourceVersion")
	delete(metadata, "managedFields")
	fields["metadata"] = metadata
	return fields
}
