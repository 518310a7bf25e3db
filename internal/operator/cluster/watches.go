package cluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
)

// The indexes: of clusters by the Secrets that they name, of pods by their node, and of backups and databases by their cluster.
const (
	dependsOn = "depends on"
	onNode    = "on node"
	waitsFor  = "waits for"
	extends   = "extends"
)

func (r *Reconciler) watchSurroundings(ctx context.Context, informers cache.Informers, clusters controller.Controller) error {
	watch := func(kind schema.GroupVersionKind, concerned handler.MapFunc, only ...predicate.Predicate) error {
		informer, err := informers.GetInformer(ctx, kube.Blank(kind))
		if err != nil {
			return err
		}
		return clusters.Watch(&source.Informer{Informer: informer, Handler: handler.EnqueueRequestsFromMapFunc(concerned), Predicates: only})
	}
	return errors.Join(
		informers.IndexField(ctx, kube.Blank(v1.PostgresKind), dependsOn, clusterDependencies),
		informers.IndexField(ctx, kube.Blank(v1.BackupKind), waitsFor, awaitedCluster),
		informers.IndexField(ctx, kube.Blank(kube.PodKind), onNode, func(pod client.Object) []string {
			return []string{kube.Field[string](pod.(*unstructured.Unstructured), "spec", "nodeName")}
		}),
		clusters.Watch(&source.Informer{Informer: r.Secrets.Informer, Handler: handler.EnqueueRequestsFromMapFunc(r.clustersNaming)}),
		watch(v1.BackupKind, inItsNamespace(awaitedCluster)),
		informers.IndexField(ctx, kube.Blank(v1.DatabaseKind), extends, ExtendedCluster),
		watch(v1.DatabaseKind, inItsNamespace(ExtendedCluster), predicate.GenerationChangedPredicate{}),
		watch(definitionKind, r.allClusters),
		watch(kube.StorageClassKind, r.allClusters),
		watch(kube.NodeKind, r.clustersOn, predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
			return isCordoned(update.ObjectOld) != isCordoned(update.ObjectNew)
		}}))
}

func (r *Reconciler) allClusters(ctx context.Context, _ client.Object) []reconcile.Request {
	return kube.Requests(ctx, r.cache, v1.PostgresKind)
}

func (r *Reconciler) clustersNaming(ctx context.Context, secret client.Object) []reconcile.Request {
	return kube.Requests(ctx, r.cache, v1.PostgresKind, client.MatchingFields{dependsOn: kube.Key(kube.SecretKind.Kind, secret.GetNamespace(), secret.GetName())})
}

func (r *Reconciler) clustersOn(ctx context.Context, node client.Object) (requests []reconcile.Request) {
	pods, _ := kube.List(ctx, r.cache, kube.PodKind, client.MatchingFields{onNode: node.GetName()}) // A cache fails only while it stops.
	for _, pod := range pods {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[Label]}})
	}
	return requests
}

// inItsNamespace maps an object to the clusters that an index has it under.
func inItsNamespace(clusters client.IndexerFunc) handler.MapFunc {
	return func(_ context.Context, object client.Object) (requests []reconcile.Request) {
		for _, name := range clusters(object) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}})
		}
		return requests
	}
}

func clusterDependencies(object client.Object) (keys []string) {
	resource := object.(*unstructured.Unstructured)
	for _, name := range append(credentials.SecretsNamedBy(resource), credentials.SecretsNamedBy(inEffect(resource))...) {
		keys = append(keys, kube.Key(kube.SecretKind.Kind, object.GetNamespace(), name))
	}
	return keys
}

// awaitedCluster is none for a backup that has been taken, unless it is to be kept or let go.
func awaitedCluster(object client.Object) []string {
	backup := object.(*unstructured.Unstructured)
	status := kube.Field[v1.PostgresBackupStatus](backup, "status")
	if status.Expired || status.Backup != nil && status.Backup.Keep == kube.Field[bool](backup, "spec", "keep") {
		return nil
	}
	return []string{kube.Field[string](backup, "spec", "cluster")}
}

// TrimNode leaves of a Node, for the cache, only whether it is about to be drained.
func TrimNode(node *unstructured.Unstructured) *unstructured.Unstructured {
	typed := corev1.Node{Spec: kube.Field[corev1.NodeSpec](node, "spec")}
	trimmed := kube.Blank(kube.NodeKind)
	trimmed.SetName(node.GetName())
	trimmed.SetResourceVersion(node.GetResourceVersion())
	trimmed.Object["spec"] = map[string]any{"unschedulable": kube.IsDraining(&typed)}
	return trimmed
}

// isCordoned takes a trimmed Node.
func isCordoned(node client.Object) bool {
	return kube.Field[bool](node.(*unstructured.Unstructured), "spec", "unschedulable")
}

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
