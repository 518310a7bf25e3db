package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/pgsteady/pgsteady/internal/kube"
)

const onNode = "on node"

// TrimNode leaves of a Node, for the cache, only whether it is about to be drained.
func TrimNode(node *unstructured.Unstructured) *unstructured.Unstructured {
	var typed corev1.Node
	spec, _ := node.Object["spec"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &typed.Spec) // The API server has validated it.
	trimmed := kube.Blank(kube.NodeKind)
	trimmed.SetName(node.GetName())
	trimmed.SetResourceVersion(node.GetResourceVersion())
	trimmed.Object["spec"] = map[string]any{"unschedulable": kube.IsDraining(&typed)}
	return trimmed
}

// isCordoned takes a trimmed Node.
func isCordoned(node client.Object) bool {
	cordoned, _, _ := unstructured.NestedBool(node.(*unstructured.Unstructured).Object, "spec", "unschedulable")
	return cordoned
}

func (r *Reconciler) cordoned(ctx context.Context, pods map[int]*corev1.Pod) (map[string]bool, error) {
	cordoned := map[string]bool{}
	for _, pod := range pods {
		node := kube.Blank(kube.NodeKind)
		if err := r.cache.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		cordoned[pod.Spec.NodeName] = isCordoned(node)
	}
	return cordoned, nil
}

func (r *Reconciler) watchNodes(ctx context.Context, informers cache.Informers, clusters controller.Controller) error {
	err := informers.IndexField(ctx, kube.Blank(kube.PodKind), onNode, func(pod client.Object) []string {
		node, _, _ := unstructured.NestedString(pod.(*unstructured.Unstructured).Object, "spec", "nodeName")
		return []string{node}
	})
	if err != nil {
		return err
	}
	nodes, err := informers.GetInformer(ctx, kube.Blank(kube.NodeKind))
	if err != nil {
		return err
	}
	return clusters.Watch(&source.Informer{
		Informer: nodes,
		Handler:  handler.EnqueueRequestsFromMapFunc(r.clustersOn),
		Predicates: []predicate.Predicate{predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
			return isCordoned(update.ObjectOld) != isCordoned(update.ObjectNew)
		}}},
	})
}

func (r *Reconciler) clustersOn(ctx context.Context, node client.Object) []reconcile.Request {
	pods := kube.BlankList(kube.PodKind)
	if err := r.cache.List(ctx, pods, client.MatchingFields{onNode: node.GetName()}, client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Finding the members on a node", "node", node.GetName())
	}
	var requests []reconcile.Request
	for _, pod := range pods.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[Label]}})
	}
	return requests
}
