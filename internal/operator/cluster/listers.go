package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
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
	return kube.List(ctx, l.reader, kind, client.InNamespace(l.cluster.Namespace), client.MatchingLabels{Label: l.cluster.Name})
}

// liveLister asks the API server for the kinds that a step depends on.
type liveLister struct {
	pass   *engine.Pass
	reader client.Reader
}

func (l liveLister) List(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	if !slices.Contains([]string{"StatefulSet", "Pod", "ConfigMap"}, kind.Kind) {
		return l.pass.List(ctx, kind)
	}
	return ByLabel(l.reader, client.ObjectKeyFromObject(l.pass.Resource)).List(ctx, kind)
}
