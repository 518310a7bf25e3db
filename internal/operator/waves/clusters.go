package waves

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
)

// What a cluster's pass and the waves tell each other. None of it costs a request.

// Assignment is what the PostgresUpdate that a cluster follows tells it. The reconciler may be nil.
func (r *Reconciler) Assignment(ctx context.Context, cluster client.Object) (update.Assignment, error) {
	if r == nil {
		return update.Assignment{}, nil
	}
	all, err := readSelections(ctx, r.cache)
	followed := all.followedBy(cluster)
	if followed == nil {
		return update.Assignment{}, err
	}
	assignment := update.Assignment{By: followed.stored.GetName(), Timeout: followed.spec.Timeout}
	if !followed.spec.Paused && slices.ContainsFunc(turnsIn(followed.stored), func(turn v1.Turn) bool { return turn.UID == cluster.GetUID() }) {
		// A turn that was given for other images, or by another operator, does not count. Nor does one without a target.
		assignment.Target, err = r.target(*followed)
		assignment.HasTurn = err == nil && kube.Field[string](followed.stored, "status", "round") == Round(&followed.spec, assignment.Target)
	}
	return assignment, nil
}

// turnsIn decodes no more of the status, which lists the whole fleet.
func turnsIn(stored *unstructured.Unstructured) (turns []v1.Turn) {
	for _, fields := range kube.Field[[]any](stored, "status", "turns") {
		turns = append(turns, kube.Field[v1.Turn](&unstructured.Unstructured{Object: map[string]any{"turn": fields}}, "turn"))
	}
	return turns
}

// Note takes a cluster's standing, and returns the one before. It takes no first one that is not settled.
func (r *Reconciler) Note(name types.NamespacedName, standing update.Standing, isSettled bool) (former update.Standing, wasKnown bool) {
	if former, wasKnown = r.standing(name, standing.UID); (wasKnown || isSettled) && !reflect.DeepEqual(former, standing) {
		r.standings.Store(name, standing)
		r.wake()
	}
	return former, wasKnown
}

// wake brings a pass over each PostgresUpdate.
func (r *Reconciler) wake() {
	select {
	case r.changed <- event.TypedGenericEvent[struct{}]{}:
	default: // One that has yet to be taken covers this change too.
	}
}

func (r *Reconciler) standing(name types.NamespacedName, uid types.UID) (update.Standing, bool) {
	stored, _ := r.standings.Load(name)
	standing, _ := stored.(update.Standing)
	return standing, standing.UID == uid
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Wakes is the watch of the clusters' controller: a new spec concerns all clusters, and a new status those with a turn.
func (r *Reconciler) Wakes() source.Source {
	all := func(ctx context.Context, clusters queue) {
		for _, request := range kube.Requests(ctx, r.cache, v1.PostgresKind) {
			clusters.Add(request)
		}
	}
	type object = *unstructured.Unstructured
	return source.Kind(r.cache, kube.Blank(v1.UpdateKind), handler.TypedFuncs[object, reconcile.Request]{
		CreateFunc: func(ctx context.Context, _ event.TypedCreateEvent[object], clusters queue) { all(ctx, clusters) },
		DeleteFunc: func(ctx context.Context, _ event.TypedDeleteEvent[object], clusters queue) { all(ctx, clusters) },
		UpdateFunc: func(ctx context.Context, change event.TypedUpdateEvent[object], clusters queue) {
			if change.ObjectOld.GetGeneration() != change.ObjectNew.GetGeneration() {
				all(ctx, clusters)
			}
			for _, turn := range turnsIn(change.ObjectNew) {
				clusters.Add(reconcile.Request{NamespacedName: types.NamespacedName(turn.ClusterName)})
			}
		},
	})
}
