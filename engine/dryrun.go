package engine

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// IndexedClient is a client that lists by the indexes that it is given, as a cache does.
type IndexedClient interface {
	client.Client
	client.FieldIndexer
}

// RunOnce runs one pass over a resource, with no manager, no watch and no Events. It reads and writes
// only through api, so a client that stores nothing makes it a preview. A pass that has to be repeated
// gives the zero Verdict.
func RunOnce(ctx context.Context, api IndexedClient, options Options, name client.ObjectKey) (Verdict, error) {
	options.Timeout = cmp.Or(options.Timeout, passTimeout)
	e := &engine{
		Options: options,
		cache:   unwatched{Reader: api},
		client:  client.WithFieldOwner(api, FieldManager),
		live:    api,
	}
	resource := kube.Blank(e.Kind)
	// The index is the same for objects of every kind.
	if err := cmp.Or(api.IndexField(ctx, resource, e.index(), e.resourceOf), api.Get(ctx, name, resource)); err != nil {
		return Verdict{}, err
	}
	verdict, err := e.runAndReport(ctx, e.begin(resource))
	if isDeferral(err) {
		return Verdict{}, nil
	}
	return verdict, err
}

// unwatched is a cache that only reads.
type unwatched struct {
	client.Reader
	cache.Informers
}

// Try returns the refusal that Apply would meet, as far as dry runs can tell. It leaves a failure
// that may pass by itself for Apply to report, since Apply still repairs what it can.
func (p *Pass) Try(ctx context.Context, objects []*unstructured.Unstructured) error {
	copies := make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		copies[i] = object.DeepCopy()
	}
	changes, err := p.prepare(ctx, copies)
	if err != nil {
		return err
	}
	var first error
	for _, c := range changes {
		err := p.try(ctx, &c)
		if isDeferral(err) || isNameConflict(err) {
			return err
		}
		if _, isRefusal := Refusal(err); isRefusal {
			first = cmp.Or(first, err)
		}
	}
	return first
}

func (p *Pass) try(ctx context.Context, c *change) error {
	// A hand edit could make the dry run fail, and Apply takes that away first.
	if c.blocker != nil || c.live != nil && !c.editsToUndo().Empty() {
		return c.blocker
	}
	if err := p.Confirm(ctx); err != nil {
		return err
	}
	if c.live != nil {
		_, err := p.send(ctx, c.desired, &metav1.ObjectMeta{UID: c.live.GetUID()}, client.DryRunAll)
		return err
	}
	_, err := p.send(ctx, c.desired, absent, client.DryRunAll)
	if !apierrors.IsConflict(err) {
		return err
	}
	blocker, err := p.lookBehindCache(ctx, c)
	return cmp.Or(blocker, err, errStale)
}
