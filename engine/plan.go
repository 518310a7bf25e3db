package engine

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// change is what one desired object needs: a write, or a reason why it cannot have one.
type change struct {
	desired *unstructured.Unstructured
	live    *unstructured.Unstructured // Nil if there is none of ours.
	last    v1.InventoryEntry
	sent    string
	blocker error
}

// plan compares all objects before any is written: if one was read stale, so may be the facts that
// all were rendered from. Data comes first, because its creation is what can reveal that.
func (p *Pass) plan(ctx context.Context, objects []*unstructured.Unstructured) ([]change, error) {
	var data, rest []change
	for _, desired := range objects {
		next, err := p.compare(ctx, desired)
		switch {
		case err != nil:
			return nil, err
		case next == nil:
		case isData(desired):
			data = append(data, *next)
		default:
			rest = append(rest, *next)
		}
	}
	return append(data, rest...), nil
}

// compare returns nil for an object that needs nothing.
func (p *Pass) compare(ctx context.Context, desired *unstructured.Unstructured) (*change, error) {
	if identify(desired) == p.witness {
		return nil, nil
	}
	cached, err := p.List(ctx, desired.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	last, known := p.remembered(identify(desired))
	next := &change{desired: desired, last: last, sent: digestOfDesired(desired)}
	at := slices.IndexFunc(cached, func(live *unstructured.Unstructured) bool { return live.GetName() == desired.GetName() })
	if at < 0 {
		if known {
			next.blocker, err = p.lookBehindCache(ctx, next)
		}
		return next, err
	}
	next.live = cached[at]
	if next.live.GetUID() == last.UID && isOlder(next.live.GetResourceVersion(), last.ResourceVersion) {
		return nil, errStale
	}
	if next.blocker = p.mayWrite(next.live); next.blocker == nil && p.isSettled(next) {
		return nil, nil
	}
	return next, nil
}

func isOlder(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}

// isSettled compares each side with its own past. Comparing one with the other would see drift in
// every default that the server adds, and in all that a webhook rewrites.
func (p *Pass) isSettled(c *change) bool {
	if p.engine.isForeign() {
		return carriesAllOf(c.live, c.desired)
	}
	if c.sent != c.last.Sent || c.live.GetUID() != c.last.UID || !holdsSecretValues(c.live, c.desired) {
		return false
	}
	untouched := c.live.GetResourceVersion() == c.last.ResourceVersion
	return untouched || digestOfStored(c.live) == c.last.Stored && handEdits(c.live).Empty()
}

// mayWrite says why an object that carries this resource's record cannot be written now.
func (p *Pass) mayWrite(live *unstructured.Unstructured) error {
	owner := metav1.GetControllerOfNoCopy(live)
	switch {
	case owner != nil && (kindOfOwner(owner) != p.engine.Kind.GroupKind() || owner.Name != p.Resource.GetName()):
		return nameConflict(live)
	case owner != nil && owner.UID != p.Resource.GetUID(), isDying(live):
		return Reconciling(v1.ReasonWaitingForDeletion, "%s is being deleted, and is made again when it has gone", identify(live))
	}
	return nil
}

// lookBehindCache finds out why an object that the cache lacks may exist all the same. It returns no
// blocker if there is none, and errStale if it is ours.
func (p *Pass) lookBehindCache(ctx context.Context, c *change) (blocker, err error) {
	switch live, err := kube.Get(ctx, p.engine.live, c.desired.GroupVersionKind(), client.ObjectKeyFromObject(c.desired)); {
	case err != nil:
		return nil, client.IgnoreNotFound(err)
	case p.isMarked(live):
		return nil, errStale
	case recordOf(live) == p.record(), recordOf(live) == "" && live.GetUID() == c.last.UID, metav1.IsControlledBy(live, p.Resource):
		return nil, p.restoreMarks(ctx, live)
	default:
		return nameConflict(live), nil
	}
}

// restoreMarks brings back into the cache an object of ours that lost its marks. Applying it instead
// would overwrite what it holds, since the rules were told that it is absent.
func (p *Pass) restoreMarks(ctx context.Context, live *unstructured.Unstructured) error {
	if err := p.Confirm(ctx); err != nil {
		return err
	}
	patch := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
	p.mark(live)
	if err := p.engine.client.Patch(ctx, live, patch); err != nil {
		return staleIfOvertaken(fmt.Errorf("restoring the marks of %s: %w", identify(live), err))
	}
	return errStale
}

func staleIfOvertaken(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errStale
	}
	return err
}

// Unedited reports whether an object is desired just as when Apply last wrote it, whatever has become of it since.
func (p *Pass) Unedited(object *unstructured.Unstructured) bool {
	object = object.DeepCopy()
	last, _ := p.remembered(identify(object))
	return p.stamp(object) == nil && last.Sent == digestOfDesired(object)
}

// Settled reports whether Apply would send nothing for an object.
func (p *Pass) Settled(ctx context.Context, object *unstructured.Unstructured) (bool, error) {
	object = object.DeepCopy()
	if err := p.stamp(object); err != nil {
		return false, err
	}
	next, err := p.compare(ctx, object)
	return next == nil && err == nil, err
}
