package cluster

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// The writes of steps that change one field, which is not the rules'.

// setOrder removes the order for nil.
func (r *Reconciler) setOrder(ctx context.Context, pod client.Object, order *string) error {
	return r.patchPod(ctx, pod, "annotations", map[string]*string{protocol.OrderAnnotation: order})
}

// setController takes one owner, or none.
func (r *Reconciler) setController(ctx context.Context, pod client.Object, owner ...metav1.OwnerReference) error {
	return r.patchPod(ctx, pod, "ownerReferences", owner)
}

// patchPod lands only on this very pod. Patroni changes its version all the time, so the uid is the condition.
func (r *Reconciler) patchPod(ctx context.Context, pod client.Object, field string, value any) error {
	patch, err := json.Marshal(map[string]map[string]any{"metadata": {"uid": pod.GetUID(), field: value}})
	if err != nil {
		return err
	}
	return r.client.Patch(ctx, pod.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch))
}

// requestRestart writes under another name than the engine's, which would take the annotation away again.
func (r *Reconciler) requestRestart(ctx context.Context, set *appsv1.StatefulSet, at string) error {
	asked := set.DeepCopy()
	metav1.SetMetaDataAnnotation(&asked.Spec.Template.ObjectMeta, rollout.RestartAnnotation, at)
	return r.client.Patch(ctx, asked, client.MergeFromWithOptions(set, client.MergeFromWithOptimisticLock{}), client.FieldOwner("pgsteady-move"))
}
