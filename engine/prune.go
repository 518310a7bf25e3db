package engine

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// prune looks at what exists, not at what the last render held, so it forgets nothing that was
// dropped while renders failed.
func (p *Pass) prune(ctx context.Context, objects []*unstructured.Unstructured) error {
	desired := map[identity]bool{}
	for _, object := range objects {
		desired[identify(object)] = true
	}
	var surplus []*unstructured.Unstructured
	present := map[identity]bool{}
	for _, kind := range p.kinds() {
		cached, err := p.List(ctx, kind)
		if err != nil && !isUnknownKind(err) {
			return err
		}
		for _, live := range cached {
			present[identify(live)] = true
			if !desired[identify(live)] && p.controls(live) && !isDying(live) {
				surplus = append(surplus, live)
			}
		}
	}
	if err := p.remove(ctx, "Pruned", surplus); err != nil {
		return err
	}
	p.forget(func(id identity) bool { return !desired[id] && !present[id] })
	return nil
}

func (p *Pass) controls(live *unstructured.Unstructured) bool {
	return metav1.IsControlledBy(live, p.Resource) && !isData(live) && isOriginal(live)
}

// isUnknownKind is true when a kind was uninstalled, and its objects with it.
func isUnknownKind(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

func (p *Pass) remove(ctx context.Context, verb string, objects []*unstructured.Unstructured) error {
	var names []string
	defer func() {
		if len(names) > 0 {
			p.Event(ctx, corev1.EventTypeNormal, verb, verb+" "+strings.Join(names, ", "))
		}
	}()
	for _, live := range objects {
		if err := p.Confirm(ctx); err != nil {
			return err
		}
		err := p.engine.client.Delete(ctx, live, client.PropagationPolicy(metav1.DeletePropagationBackground),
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
