package packed

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cache gives whole objects to the readers of a cache whose transform calls Pack or Fold.
type Cache struct{ cache.Cache }

// Get reads one object.
func (c Cache) Get(ctx context.Context, name client.ObjectKey, into client.Object, options ...client.GetOption) error {
	err := c.Cache.Get(ctx, name, into, options...)
	if object, isUnstructured := into.(*unstructured.Unstructured); isUnstructured && err == nil {
		return unpack(object)
	}
	return err
}

// List reads the objects that match.
func (c Cache) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	err := c.Cache.List(ctx, into, options...)
	if list, isUnstructured := into.(*unstructured.UnstructuredList); isUnstructured {
		for i := 0; i < len(list.Items) && err == nil; i++ {
			err = unpack(&list.Items[i])
		}
	}
	return err
}
