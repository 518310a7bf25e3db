package cluster

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ByLabel finds a cluster's objects by their label. Given some kinds, it reads no others.
func ByLabel(reader client.Reader, cluster client.ObjectKey, only ...schema.GroupVersionKind) Lister {
	return labelledLister{reader, cluster, only}
}

type labelledLister struct {
	reader  client.Reader
	cluster client.ObjectKey
	only    []schema.GroupVersionKind
}

func (l labelledLister) List(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	if len(l.only) > 0 && !slices.Contains(l.only, kind) {
		return nil, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	if err := l.reader.List(ctx, list, client.InNamespace(l.cluster.Namespace), client.MatchingLabels{Label: l.cluster.Name}); err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
	}
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	return objects, nil
}
