package engine

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/telemetry"
)

const pruned = "Pruned"

// prune looks at what exists, not at what the last render held, so it forgets nothing that was
// dropped while renders failed.
func (p *Pass) prune(ctx context.Context, desired map[identity]bool) error {
	var surplus []*unstructured.Unstructured
	present := map[identity]bool{}
	for _, kind := range p.kinds() {
		cached, err := p.List(ctx, kind)
		if err != nil && !isUnknownKind(err) {
			return err
		}
		for _, live := range cached {
			present[identify(live)] = true
			// A resource that controls pods stops them itself, in its own order.
			if !desired[identify(live)] && p.controls(live) && !isPod(live) {
				surplus = append(surplus, live)
			}
		}
	}
	for at, live := range surplus {
		if p.engine.FinalizeWhenPruned != nil && !isDying(live) && p.engine.FinalizeWhenPruned(live) {
			surplus[at] = live.DeepCopy()
			if err := p.Confirm(ctx); err != nil {
				return err
			}
			if _, err := p.setFinalizerOf(ctx, surplus[at], true); err != nil {
				return err
			}
		}
	}
	if err := p.remove(ctx, pruned, surplus); err != nil {
		return err
	}
	isGone := func(id identity) bool { return !desired[id] && !present[id] }
	for _, entry := range p.inventory {
		if isGone(identityOf(entry)) {
			if err := p.confirmGone(ctx, entry); err != nil {
				return err
			}
		}
	}
	p.forget(isGone)
	return nil
}

// PruneData removes the data of one kind that this resource wrote, and that is not among the objects.
// Apply never does that. What a predecessor left stays.
func (p *Pass) PruneData(ctx context.Context, kind schema.GroupVersionKind, objects []*unstructured.Unstructured) error {
	cached, err := p.List(ctx, kind)
	if err != nil {
		return err
	}
	surplus := slices.DeleteFunc(slices.Clone(cached), func(live *unstructured.Unstructured) bool {
		desired := slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return identify(object) == identify(live) })
		return desired || !isData(live) || p.LastWrite(kind, live.GetName()).UID != live.GetUID()
	})
	return inSpan(ctx, "prune", func(ctx context.Context) error { return p.remove(ctx, pruned, surplus) })
}

// confirmGone guards an entry that may be the only trace of its kind: the cache may not have seen
// the object yet, and once the entry is forgotten, no pass would look for it.
func (p *Pass) confirmGone(ctx context.Context, entry v1.InventoryEntry) error {
	if slices.Contains(p.engine.Children, kindOf(entry)) {
		return nil
	}
	live, err := kube.Get(ctx, p.engine.live, kindOf(entry), client.ObjectKey{Namespace: p.Resource.GetNamespace(), Name: entry.Name})
	switch {
	case err == nil && p.isMarked(live):
		return errStale
	case isUnknownKind(err):
		return nil
	}
	return err
}

func (p *Pass) controls(live *unstructured.Unstructured) bool {
	return metav1.IsControlledBy(live, p.Resource) && !isData(live) && isOriginal(live)
}

func isPod(live *unstructured.Unstructured) bool { return live.GroupVersionKind() == kube.PodKind }

// isUnknownKind is true when a kind was uninstalled, and its objects with it.
func isUnknownKind(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

func (p *Pass) remove(ctx context.Context, verb string, objects []*unstructured.Unstructured) error {
	var names []string
	defer func() {
		p.announce(ctx, verb, names)
		if verb == pruned {
			p.count(ctx, telemetry.Pruned, len(names))
		}
	}()
	for _, live := range objects {
		if isDying(live) {
			continue
		}
		if err := p.Confirm(ctx); err != nil {
			return err
		}
		err := p.engine.client.Delete(ctx, live.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationBackground),
			client.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())})
		if client.IgnoreNotFound(err) != nil {
			return staleIfOvertaken(fmt.Errorf("deleting %s: %w", identify(live), err))
		}
		if err == nil {
			names = append(names, identify(live).String())
		}
	}
	return nil
}
