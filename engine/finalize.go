package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// finalizer holds a resource whose deletion destroys data. Other resources have none to get stuck on.
const finalizer = "pgsteady.io/delete-data"

// Deleting reports whether the resource is being deleted.
func (p *Pass) Deleting() bool { return isDying(p.Resource) }

// HasFinalizer reports whether the resource carries the engine's finalizer.
func (p *Pass) HasFinalizer() bool { return slices.Contains(p.Resource.GetFinalizers(), finalizer) }

// SetFinalizer adds or removes the finalizer. It patches, because an apply would revive a deleted resource.
func (p *Pass) SetFinalizer(ctx context.Context, wanted bool) error {
	changed, err := p.setFinalizerOf(ctx, p.Resource, wanted)
	p.confirmed = p.confirmed || changed
	return err
}

func (p *Pass) setFinalizerOf(ctx context.Context, object *unstructured.Unstructured, wanted bool) (changed bool, err error) {
	finalizers := object.GetFinalizers()
	if wanted == slices.Contains(finalizers, finalizer) {
		return false, nil
	}
	steps := []operation{test("/metadata/resourceVersion", object.GetResourceVersion())}
	if wanted {
		steps = append(steps, set("/metadata/finalizers", append(finalizers, finalizer)))
	} else {
		steps = append(steps, remove("/metadata/finalizers/"+strconv.Itoa(slices.Index(finalizers, finalizer))))
	}
	if err := p.engine.client.Patch(ctx, object, jsonPatch(steps...)); err != nil {
		return false, staleIfTestFailed(fmt.Errorf("changing the finalizer of %s: %w", identify(object), err))
	}
	return true, nil
}

// SetFinalizerAfter applies an object that the resource owns, and only then adds the finalizer. An orphaning
// deletion leaves no trace but such an object without its owner, and Spared may look only afterwards.
func (p *Pass) SetFinalizerAfter(ctx context.Context, witness *unstructured.Unstructured) error {
	if p.HasFinalizer() {
		return nil
	}
	if err := p.ApplySome(ctx, []*unstructured.Unstructured{witness.DeepCopy()}); err != nil {
		return err
	}
	p.witness = identify(witness)
	return p.SetFinalizer(ctx, true)
}

// Spared says why this deletion must destroy nothing, or returns "" if it may.
func (p *Pass) Spared(ctx context.Context) (string, error) {
	const orphaning = "the deletion orphans its objects"
	if err := p.Confirm(ctx); err != nil {
		return "", err
	}
	if slices.Contains(p.Resource.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		return orphaning, nil
	}
	if uninstalling, err := p.isUninstalling(ctx); err != nil || uninstalling {
		return "its CustomResourceDefinition is being deleted", err
	}
	// The garbage collector may have finished orphaning before we looked.
	objects, err := p.everything(ctx)
	if slices.ContainsFunc(objects, func(live *unstructured.Unstructured) bool {
		_, made := p.remembered(identify(live))
		return (made || ownFields(live).Size() > 0) && !isData(live) && len(live.GetOwnerReferences()) == 0
	}) {
		return orphaning, nil
	}
	return "", err
}

// isUninstalling also asks about the kind of the resource's owner: when that is uninstalled, the
// garbage collector deletes all that its resources owned.
func (p *Pass) isUninstalling(ctx context.Context) (bool, error) {
	dying, err := p.isDefinitionDying(ctx, p.engine.Kind.GroupKind())
	owner := metav1.GetControllerOfNoCopy(p.Resource)
	if dying || err != nil || owner == nil {
		return dying, err
	}
	// The operator may not read the definition of any owner that a person has set.
	if isSibling := p.engine.isForeign() && kindOfOwner(owner).Group == p.engine.Kind.Group; recordOf(p.Resource) == "" && !isSibling {
		return false, nil
	}
	for _, kind := range append([]schema.GroupKind{kindOfOwner(owner)}, p.engine.OwnersOfOwners[kindOfOwner(owner)]...) {
		if dying, err = p.isDefinitionDying(ctx, kind); isUnknownKind(err) {
			return true, nil
		}
		if dying || err != nil {
			break
		}
	}
	return dying, err
}

func (p *Pass) isDefinitionDying(ctx context.Context, kind schema.GroupKind) (bool, error) {
	mapping, err := p.engine.client.RESTMapper().RESTMapping(kind)
	if err != nil {
		return false, err
	}
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"})
	if err := p.engine.live.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd); err != nil {
		return false, fmt.Errorf("reading the definition of %s: %w", kind.Kind, err)
	}
	return isDying(crd), nil
}

// DeleteData removes what the resource owns, then, once the pods have gone, its data. It returns a
// Verdict as its error until that is done. It needs no owned object, no valid spec and no render.
// Data for which keep is true stays, unless keep is nil, and an Event names it.
func (p *Pass) DeleteData(ctx context.Context, keep func(*unstructured.Unstructured) bool) error {
	objects, err := p.everything(ctx)
	if err != nil {
		return err
	}
	var kept []string
	var owned, pods, data []*unstructured.Unstructured
	for _, live := range objects {
		switch {
		case p.controls(live) && !isDying(live):
			owned = append(owned, live)
		case isPod(live) && isOriginal(live):
			pods = append(pods, live)
		case !isData(live) || !isOriginal(live):
		case keep != nil && keep(live):
			kept = append(kept, identify(live).String())
		default:
			data = append(data, live)
		}
	}
	if len(owned) > 0 {
		if err := p.remove(ctx, "Deleted", owned); err != nil {
			return err
		}
		return Reconciling(v1.ReasonDeleting, "stopping the pods, before the data is deleted").After(time.Second)
	}
	if len(pods) > 0 {
		return Reconciling(v1.ReasonDeleting, "the data is deleted when %s has gone; set spec.deletionPolicy to Retain to keep it",
			identify(pods[0])).After(10 * time.Second)
	}
	if len(data) == 0 {
		if len(kept) > 0 {
			p.Event(ctx, corev1.EventTypeWarning, "DataKept", "Kept what an earlier resource of this name left, and this one never used: "+strings.Join(kept, ", "))
		}
		return nil
	}
	if err := p.remove(ctx, "Deleted", data); err != nil {
		return err
	}
	// A successor that came before the last of it has gone would take that for kept data.
	return Reconciling(v1.ReasonDeleting, "waiting for %s to go", identify(data[0])).After(10 * time.Second)
}

// everything reads all objects of the resource from the API server, once in a pass.
func (p *Pass) everything(ctx context.Context) ([]*unstructured.Unstructured, error) {
	if p.liveObjects != nil {
		return p.liveObjects, nil
	}
	all := []*unstructured.Unstructured{}
	for _, kind := range p.kinds() {
		objects, err := p.listLive(ctx, kind)
		if err != nil && !isUnknownKind(err) {
			return nil, err
		}
		all = append(all, objects...)
	}
	p.liveObjects = all
	return all, nil
}
