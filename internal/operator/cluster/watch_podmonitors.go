package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/pgsteady/pgsteady/internal/kube"
)

const podMonitors = "podmonitors.monitoring.coreos.com"

var definitionKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// CachePodMonitorDefinition limits the cache to the one definition that clusters depend on, less its large schema.
func CachePodMonitorDefinition(options cache.Options) {
	options.ByObject[kube.Blank(definitionKind)] = cache.ByObject{
		Label: labels.Everything(), Field: fields.OneTermEqualSelector("metadata.name", podMonitors),
		Transform: func(definition any) (any, error) {
			if object, isUnstructured := definition.(*unstructured.Unstructured); isUnstructured {
				delete(object.Object, "spec")
			}
			return definition, nil
		},
	}
}

// hasPodMonitors is true while the API server takes PodMonitors.
func (r *Reconciler) hasPodMonitors(ctx context.Context) (bool, error) {
	definition := kube.Blank(definitionKind)
	if err := r.cache.Get(ctx, client.ObjectKey{Name: podMonitors}, definition, client.UnsafeDisableDeepCopy); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	conditions, _, _ := unstructured.NestedSlice(definition.Object, "status", "conditions")
	return definition.GetDeletionTimestamp() == nil && slices.ContainsFunc(conditions, func(condition any) bool {
		entries, _ := condition.(map[string]any)
		return entries["type"] == "Established" && entries["status"] == "True"
	}), nil
}

func (r *Reconciler) watchPodMonitors(ctx context.Context, informers cache.Informers, clusters controller.Controller) error {
	definitions, err := informers.GetInformer(ctx, kube.Blank(definitionKind))
	if err != nil {
		return err
	}
	all := func(ctx context.Context, _ client.Object) []reconcile.Request { return r.clusters(ctx) }
	return clusters.Watch(&source.Informer{Informer: definitions, Handler: handler.EnqueueRequestsFromMapFunc(all)})
}
