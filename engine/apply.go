package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/telemetry"
)

// Apply makes these the objects of the resource. It sends only those that differ, and once all are
// in place, prunes the others. After a failure it still repairs what it had made, but makes nothing
// new except data. It stops if data cannot be created, since a workload would use whatever has that
// name, and if a credential cannot be stored, since other objects may hold copies of it.
func (p *Pass) Apply(ctx context.Context, objects []*unstructured.Unstructured) error {
	if err := p.ApplySome(ctx, objects); err != nil {
		return err
	}
	desired := map[identity]bool{}
	for _, object := range objects {
		desired[identify(object)] = true
	}
	return inSpan(ctx, "prune", func(ctx context.Context) error { return p.prune(ctx, desired) })
}

// ApplySome is Apply for a part of the resource's objects. It prunes nothing.
func (p *Pass) ApplySome(ctx context.Context, objects []*unstructured.Unstructured) error {
	return inSpan(ctx, "apply", func(ctx context.Context) error { return p.apply(ctx, objects) })
}

func (p *Pass) apply(ctx context.Context, objects []*unstructured.Unstructured) error {
	changes, err := p.prepare(ctx, objects)
	if err != nil {
		return err
	}
	p.count(ctx, telemetry.Skipped, len(objects)-len(changes))
	return p.carryOut(ctx, changes)
}

// prepare stamps the objects, and returns the changes that they need, unless one fails a check.
func (p *Pass) prepare(ctx context.Context, objects []*unstructured.Unstructured) ([]change, error) {
	if isDying(p.Resource) {
		return nil, fmt.Errorf("%s is being deleted, and gets no objects", identify(p.Resource))
	}
	desired := map[identity]bool{}
	for _, object := range objects {
		if desired[identify(object)] {
			return nil, Stalled(v1.ReasonInvalidObject, "%s is described twice", identify(object))
		}
		desired[identify(object)] = true
		if err := p.stamp(object); err != nil {
			return nil, err
		}
	}
	changes, err := p.plan(ctx, objects)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if err := check(c.desired); err != nil {
			return nil, Stalled(v1.ReasonInvalidObject, "%s: %v", identify(c.desired), err)
		}
	}
	return changes, nil
}

// Changed reports whether Apply has created or changed an object of one of these kinds in this pass.
func (p *Pass) Changed(kinds ...schema.GroupVersionKind) bool {
	return slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool { return slices.Contains(p.changed, kind) })
}

func (p *Pass) stamp(object *unstructured.Unstructured) error {
	namespaced, err := p.engine.client.IsObjectNamespaced(object)
	if err != nil {
		return fmt.Errorf("%s: %w", identify(object), err)
	}
	if !namespaced || cmp.Or(object.GetNamespace(), p.Resource.GetNamespace()) != p.Resource.GetNamespace() {
		return Stalled(v1.ReasonInvalidObject, "%s is outside the namespace of its resource, which therefore cannot own it", identify(object))
	}
	object.SetNamespace(p.Resource.GetNamespace())
	p.mark(object)
	if p.engine.isForeign() {
		noteDigest(object)
	}
	object.SetOwnerReferences(nil)
	if !isData(object) {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(p.Resource, p.engine.Kind)})
	} else if parent := recordOf(p.Resource); parent != "" && metav1.GetControllerOfNoCopy(p.Resource) != nil {
		object.SetAnnotations(with(object.GetAnnotations(), parentAnnotation, parent))
	}
	return nil
}

func (p *Pass) carryOut(ctx context.Context, changes []change) error {
	done, applied := map[string][]string{}, 0
	defer func() {
		p.count(ctx, telemetry.Applied, applied)
		for _, verb := range slices.Sorted(maps.Keys(done)) {
			p.announce(ctx, verb, done[verb])
		}
	}()
	var failure error
	for _, c := range changes {
		if failure != nil && c.blocker == nil && c.live == nil && c.last.UID == "" && !isData(c.desired) {
			continue
		}
		wrote, err := p.write(ctx, &c)
		if err == nil {
			applied++
		}
		if wrote {
			p.changed = append(p.changed, c.desired.GroupVersionKind())
			done[c.verb()] = append(done[c.verb()], identify(c.desired).String())
		}
		if errors.Is(err, errStale) || err != nil && c.endsPass(err) {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (c *change) endsPass(failure error) bool {
	return isData(c.desired) && (c.live == nil || isNameConflict(failure) || isSecret(c.desired) && c.blocker == nil)
}

func (c *change) verb() string {
	switch {
	case c.last.UID != "" && c.sent == c.last.Sent && (c.live == nil || !isSecret(c.live)):
		return "Repaired"
	case c.live == nil:
		return "Created"
	}
	return "Updated"
}

// write reports whether the stored object changed.
func (p *Pass) write(ctx context.Context, c *change) (bool, error) {
	if c.blocker != nil {
		return false, c.blocker
	}
	if err := p.Confirm(ctx); err != nil {
		return false, err
	}
	send := p.update
	if c.live == nil {
		send = p.create
	}
	stored, err := send(ctx, c)
	if err != nil {
		return false, err
	}
	entry := entryFor(stored)
	entry.UID, entry.ResourceVersion = stored.GetUID(), stored.GetResourceVersion()
	entry.Sent, entry.Stored = c.sent, digestOfStored(stored)
	p.remember(entry)
	return c.live == nil || stored.GetResourceVersion() != c.live.GetResourceVersion(), nil
}

// With a version that no object has, an apply creates a missing object and fails on an existing one.
var absent = &metav1.ObjectMeta{ResourceVersion: "1"}

func (p *Pass) create(ctx context.Context, c *change) (*unstructured.Unstructured, error) {
	if !slices.Contains(p.kinds(), c.desired.GroupVersionKind()) {
		// A successor of this process would not know where to look for this object.
		p.remember(entryFor(c.desired))
		if err := p.saveInventory(ctx); err != nil {
			return nil, err
		}
	}
	stored, err := p.send(ctx, c.desired, absent)
	if !apierrors.IsConflict(err) {
		return stored, err
	}
	p.remember(entryFor(c.desired))
	blocker, err := p.lookBehindCache(ctx, c)
	return nil, cmp.Or(blocker, err, errStale)
}

func (p *Pass) update(ctx context.Context, c *change) (*unstructured.Unstructured, error) {
	live, err := p.takeOver(ctx, c.live, c.editsToUndo())
	if err != nil {
		return nil, err
	}
	stored, err := p.send(ctx, c.desired, live)
	if apierrors.IsConflict(err) {
		return nil, errStale
	}
	return stored, err
}

// send applies desired on the condition that the stored object is still the given one.
func (p *Pass) send(ctx context.Context, desired *unstructured.Unstructured, expected metav1.Object, options ...client.ApplyOption) (*unstructured.Unstructured, error) {
	object := desired.DeepCopy()
	object.SetUID(expected.GetUID())
	object.SetResourceVersion(expected.GetResourceVersion())
	if err := p.engine.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), append(options, client.ForceOwnership)...); err != nil {
		return nil, fmt.Errorf("applying %s: %w%s", identify(desired), err, adviceOn(desired, err))
	}
	return object, nil
}
