package dryrun

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// Get reads any object.
func (s *Client) Get(ctx context.Context, name client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	found, err := s.existing(ctx, into, name)
	if err != nil {
		return err
	}
	return copyInto(into, found.current.DeepCopy().Object)
}

// List finds what the operator's cache would hold: pgsteady's resources, and the objects made for them.
// Storage classes and volumes, which the operator reads with no cache, are all there.
func (s *Client) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	listKind, err := s.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	wanted := (&client.ListOptions{LabelSelector: labels.Everything(), FieldSelector: fields.Everything()}).ApplyOptions(options)
	place := shelf{listKind.GroupVersion().WithKind(strings.TrimSuffix(listKind.Kind, "List")), wanted.Namespace}
	if err := s.loadShelf(ctx, place); err != nil {
		return err
	}
	objects := slices.DeleteFunc(s.onShelf(place), func(object *unstructured.Unstructured) bool {
		present := labels.Set(object.GetLabels())
		return !cached(place.kind).Matches(present) || !wanted.LabelSelector.Matches(present) || !s.isIndexed(object, wanted.FieldSelector)
	})
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int { return KeyOf(a).Compare(KeyOf(b)) })
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = object.DeepCopy().Object
	}
	return copyInto(into, map[string]any{"apiVersion": listKind.GroupVersion().String(), "kind": place.kind.Kind + "List", "items": items})
}

// IndexField lets List match a field. The index holds for objects of every kind.
func (s *Client) IndexField(_ context.Context, _ client.Object, field string, values client.IndexerFunc) error {
	s.indexes[field] = values
	return nil
}

func (s *Client) isIndexed(object client.Object, selector fields.Selector) bool {
	return !slices.ContainsFunc(selector.Requirements(), func(wanted fields.Requirement) bool {
		values := s.indexes[wanted.Field]
		return values == nil || !slices.Contains(values(object), wanted.Value)
	})
}

func cached(kind schema.GroupVersionKind) labels.Selector {
	if kind.Group == v1.GroupVersion.Group || kind == kube.StorageClassKind || kind == kube.VolumeKind {
		return labels.Everything()
	}
	return engine.CacheOptions().DefaultLabelSelector
}

func (s *Client) loadShelf(ctx context.Context, place shelf) error {
	if s.listed[place] || s.listed[shelf{kind: place.kind}] {
		return nil
	}
	objects, err := kube.List(ctx, s.Client, place.kind, client.InNamespace(place.namespace), client.MatchingLabelsSelector{Selector: cached(place.kind)})
	if err != nil {
		return errors.Unwrap(err) // The caller names the kind.
	}
	for _, object := range objects {
		s.note(KeyOf(object), object)
	}
	s.listed[place] = true
	return nil
}

func (s *Client) load(ctx context.Context, key Key) (*slot, error) {
	if known := s.known(key); known != nil {
		return known, nil
	}
	if key.Name == "" {
		return &slot{}, nil
	}
	live := key.blank()
	if err := s.Client.Get(ctx, key.ObjectKey, live); apierrors.IsNotFound(err) {
		live = nil
	} else if err != nil {
		return nil, err
	}
	return s.note(key, live), nil
}

func (s *Client) existing(ctx context.Context, like client.Object, name client.ObjectKey) (*slot, error) {
	kind, err := s.GroupVersionKindFor(like)
	if err != nil {
		return nil, err
	}
	found, err := s.load(ctx, Key{kind, name})
	if err == nil && found.current == nil {
		err = apierrors.NewNotFound(resourceOf(kind), name.Name)
	}
	return found, err
}

func resourceOf(kind schema.GroupVersionKind) schema.GroupResource {
	return schema.GroupResource{Group: kind.Group, Resource: kind.Kind}
}

func copyInto(target runtime.Object, content map[string]any) error {
	if loose, ok := target.(runtime.Unstructured); ok {
		loose.SetUnstructuredContent(content)
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, target)
}
