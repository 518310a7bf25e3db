package engine

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// CacheOptions cache every object of the given kinds, and of other kinds only what the engine made.
func CacheOptions(whole ...schema.GroupVersionKind) cache.Options {
	options := cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{managedByLabel: FieldManager}),
		ByObject:             map[client.Object]cache.ByObject{},
	}
	for _, kind := range whole {
		options.ByObject[kube.Blank(kind)] = cache.ByObject{Label: labels.Everything()}
	}
	return options
}

// index finds objects by the name of their resource. Each kind of resource has its own.
func (e *engine) index() string { return "resource of kind " + e.kindName() }

func (e *engine) resourceOf(object client.Object) []string {
	if name, ok := strings.CutPrefix(recordOf(object), e.kindName()+"/"); ok {
		return []string{name}
	}
	return nil
}

type watched struct {
	informer cache.Informer
	since    time.Time
}

// watch starts to follow a kind, if that is new, and does not wait for its first list.
func (e *engine) watch(ctx context.Context, kind schema.GroupVersionKind) (watched, error) {
	e.watchesMutex.Lock()
	defer e.watchesMutex.Unlock()
	if existing, ok := e.watches[kind]; ok {
		return existing, nil
	}
	informer, err := e.cache.GetInformer(ctx, kube.Blank(kind), cache.BlockUntilSynced(false))
	if err == nil {
		err = e.cache.IndexField(ctx, kube.Blank(kind), e.index(), e.resourceOf)
	}
	if err == nil {
		err = e.controller.Watch(&source.Informer{
			Informer:   informer,
			Handler:    childHandler{handler.EnqueueRequestsFromMapFunc(e.requestsFor), e},
			Predicates: []predicate.Predicate{predicate.Funcs{UpdateFunc: contentChanged}},
		})
	}
	if err != nil {
		return watched{}, fmt.Errorf("watching %s: %w", kind.Kind, err)
	}
	e.watches[kind] = watched{informer, time.Now()}
	return e.watches[kind], nil
}

func (e *engine) requestsFor(_ context.Context, object client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, name := range e.resourceOf(object) {
		requests = append(requests, reconcile.Request{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: name}})
	}
	return requests
}

// childHandler lets a resource that has lost an object go before all that only want to be created or changed.
type childHandler struct {
	handler.EventHandler

	engine *engine
}

const repairPriority = 100

func (h childHandler) Delete(ctx context.Context, deletion event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	if ordered, hasPriorities := queue.(priorityqueue.PriorityQueue[reconcile.Request]); hasPriorities {
		ordered.AddWithOpts(priorityqueue.AddOpts{Priority: new(repairPriority)}, h.engine.requestsFor(ctx, deletion.Object)...)
		return
	}
	h.EventHandler.Delete(ctx, deletion, queue)
}

// resourceHandler keeps a failing resource to its backoff. An error whose text varies changes the
// status in each pass, and that would bring the next pass at once.
type resourceHandler struct {
	handler.EnqueueRequestForObject
}

func (h *resourceHandler) Update(ctx context.Context, update event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(update.ObjectNew)}
	before, after := content(update.ObjectOld), content(update.ObjectNew)
	delete(before, "status")
	delete(after, "status")
	if queue.NumRequeues(request) > 0 && reflect.DeepEqual(before, after) {
		// Not dropped: the retry may already be running, on the status before this one.
		queue.AddAfter(request, longestBackoff)
		return
	}
	h.EnqueueRequestForObject.Update(ctx, update, queue)
}

// contentChanged ignores an update that left nothing but bookkeeping changed, as does a heartbeat
// that the cache's transform has dropped.
func contentChanged(update event.UpdateEvent) bool {
	return !reflect.DeepEqual(content(update.ObjectOld), content(update.ObjectNew))
}

// content takes what the engine's informers hold, which is unstructured.
func content(object client.Object) map[string]any {
	fields := maps.Clone(object.(*unstructured.Unstructured).Object)
	metadata, _ := fields["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "resourceVersion")
	delete(metadata, "managedFields")
	fields["metadata"] = metadata
	return fields
}
