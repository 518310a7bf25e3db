package cluster

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

// inline is a database or a role that the cluster declares, as far as the cluster cares.
type inline struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Status v1.Progress `json:"status"`
}

func observeInline(ctx context.Context, lister Lister, resource *v1.Postgres) ([]*inline, error) {
	var all []*inline
	for _, kind := range []schema.GroupVersionKind{v1.DatabaseKind, v1.RoleKind} {
		named, err := byName[inline](ctx, lister, kind)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(named)) {
			if metav1.IsControlledBy(named[name], resource) {
				all = append(all, named[name])
			}
		}
	}
	return all, nil
}

// withInline keeps a cluster from being Ready until its own databases and roles are ready too, so that
// whoever waits for it can then log in. changed says that this pass has just written one of them.
func withInline(verdict engine.Verdict, entries []*inline, changed bool) engine.Verdict {
	if verdict.Condition != v1.ConditionReady {
		return verdict
	}
	if changed {
		verdict = engine.Reconciling(v1.ReasonWaitingForSQL, "waiting for its databases and roles")
	}
	for _, entry := range slices.Backward(entries) {
		ready := meta.FindStatusCondition(entry.Status.Conditions, v1.ConditionReady)
		switch {
		case ready == nil || entry.Status.ObservedGeneration != entry.Generation:
			verdict = engine.Reconciling(v1.ReasonWaitingForSQL, "waiting for %s %s", entry.Kind, entry.Name)
		case meta.IsStatusConditionTrue(entry.Status.Conditions, v1.ConditionStalled) && !changed:
			return engine.Stalled(ready.Reason, "%s %s: %s", entry.Kind, entry.Name, ready.Message)
		case ready.Status != metav1.ConditionTrue:
			verdict = engine.Reconciling(v1.ReasonWaitingForSQL, "%s %s: %s", entry.Kind, entry.Name, ready.Message)
		}
	}
	return verdict
}
