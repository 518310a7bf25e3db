package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// Pass is one look at one resource. It reads each kind from the cache once, and every write is
// conditional on what it read, so a decision never rests on one state and lands on another.
type Pass struct {
	// Resource is the resource as this pass sees it.
	Resource *unstructured.Unstructured

	engine    *engine
	snapshot  map[schema.GroupVersionKind][]*unstructured.Unstructured
	progress  v1.Progress
	inventory []v1.InventoryEntry
	details   map[string]any
	confirmed bool
	changed   []schema.GroupVersionKind
	// witness is the object that SetFinalizerAfter has applied, and that the snapshot may lack.
	witness identity

	liveObjects []*unstructured.Unstructured
}

func (e *engine) begin(resource *unstructured.Unstructured) *Pass {
	pass := &Pass{Resource: resource, engine: e, snapshot: map[schema.GroupVersionKind][]*unstructured.Unstructured{}}
	pass.details, _, _ = unstructured.NestedMap(resource.Object, "status")
	if e.isForeign() || runtime.DefaultUnstructuredConverter.FromUnstructured(pass.details, &pass.progress) != nil {
		// Status is only a memory. Without it, each object is applied once more.
		pass.progress = v1.Progress{}
	}
	pass.inventory = pass.progress.Inventory()
	return pass
}

// List returns the objects of a kind that are recorded for this resource's name, sorted by name.
// They include those of a predecessor, and must not be changed.
func (p *Pass) List(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	if objects, ok := p.snapshot[kind]; ok {
		return objects, nil
	}
	if err := p.awaitWatch(ctx, kind); err != nil {
		return nil, err
	}
	objects, err := kube.List(ctx, p.engine.cache, kind, client.InNamespace(p.Resource.GetNamespace()), client.MatchingFields{p.engine.index(): p.Resource.GetName()})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
	p.snapshot[kind] = objects
	return objects, nil
}

// awaitWatch fails until the cache has a kind, with the API server's reason if there is one.
func (p *Pass) awaitWatch(ctx context.Context, kind schema.GroupVersionKind) error {
	const usualSync = 5 * time.Second
	if p.engine.controller == nil {
		return nil // RunOnce watches nothing.
	}
	watch, err := p.engine.watch(ctx, kind)
	if err != nil || watch.informer.HasSynced() {
		return err
	}
	if _, err := p.listLive(ctx, kind); err != nil {
		return err
	}
	if time.Since(watch.since) > usualSync {
		return Reconciling(v1.ReasonWaitingForWatch, "the operator cannot follow the kind %s yet; it needs the rights to list and watch "+
			"that in every namespace that it serves", kind.Kind).After(usualSync)
	}
	return errStale
}

// listLive is List without the cache, for decisions that cannot be undone.
func (p *Pass) listLive(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	objects, err := kube.List(ctx, p.engine.live, kind, client.InNamespace(p.Resource.GetNamespace()), client.MatchingLabels{managedByLabel: FieldManager})
	return slices.DeleteFunc(objects, func(live *unstructured.Unstructured) bool {
		return !p.isMarked(live) && live.GetAnnotations()[parentAnnotation] != p.record()
	}), err
}

// RequireFree fails with a name conflict if an object of that name exists, and is not this resource's.
// Apply finds that out by itself, but only once it has made the objects that come earlier.
func (p *Pass) RequireFree(ctx context.Context, kind schema.GroupVersionKind, name string) error {
	live := kube.Blank(kind)
	if err := p.engine.live.Get(ctx, client.ObjectKey{Namespace: p.Resource.GetNamespace(), Name: name}, live); err != nil {
		return client.IgnoreNotFound(err)
	}
	if recordOf(live) != p.record() {
		return nameConflict(live)
	}
	return nil
}

// Confirm fails unless the resource is still as this pass saw it. It precedes each write, because
// the cache can show a child's deletion before that of its resource. Only the first call asks the
// API server; later ones fail once the cache shows that a deletion has begun.
func (p *Pass) Confirm(ctx context.Context) error {
	current := kube.Blank(p.engine.Kind)
	if p.confirmed {
		err := p.engine.cache.Get(ctx, client.ObjectKeyFromObject(p.Resource), current)
		if apierrors.IsNotFound(err) || err == nil && (current.GetUID() != p.Resource.GetUID() || isDying(current) && !p.Deleting()) {
			return errStale
		}
		return err
	}
	err := p.engine.live.Get(ctx, client.ObjectKeyFromObject(p.Resource), current)
	if apierrors.IsNotFound(err) || err == nil && current.GetResourceVersion() != p.Resource.GetResourceVersion() {
		return errStale
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", identify(p.Resource), err)
	}
	p.confirmed = true
	return nil
}

// Decode returns the resource of a pass as its Go type, or a verdict that says why it does not fit.
func Decode[Resource any](pass *Pass) (*Resource, error) {
	resource := new(Resource)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(pass.Resource.Object, resource); err != nil {
		return nil, Stalled(v1.ReasonInvalidSpec, "%v", err)
	}
	return resource, nil
}
