// Package waves reconciles PostgresUpdates. It writes only their status, where it gives clusters their turns.
// What a cluster does in its turn is in cluster/update.
package waves

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/check"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/extending"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
	"github.com/pgsteady/pgsteady/rules"
)

// firstPasses is how long a new operator waits for its clusters' standings, before it takes the rest for not ready.
const firstPasses = 10 * time.Minute

// Reconciler reconciles PostgresUpdates.
type Reconciler struct {
	cache cache.Cache
	// operator names this operator's build and settings.
	operator      string
	defaultImages func() (map[string]string, error)
	// leadingSince is the time of the first pass.
	leadingSince func() time.Time

	// standings has each cluster's update.Standing by name, as its last pass found it. Its status would not do:
	// that of a cluster which a new operator has yet to see shows no pending restart, and its wave would pass.
	standings sync.Map
	changed   chan event.TypedGenericEvent[struct{}]
}

// Register adds a reconciler to a manager. operator changes whenever the operator may render other pods.
func Register(ctx context.Context, mgr manager.Manager, compiled *rules.Rules, operator string) (*Reconciler, error) {
	r := &Reconciler{
		cache: mgr.GetCache(), operator: operator, defaultImages: sync.OnceValues(compiled.DefaultImages),
		changed: make(chan event.TypedGenericEvent[struct{}], 1),
	}
	r.leadingSince = sync.OnceValue(func() time.Time {
		now := time.Now()
		time.AfterFunc(firstPasses, r.wake)
		return now
	})
	controller, err := engine.Register(ctx, mgr, engine.Options{Kind: v1.UpdateKind, Reconcile: r.reconcile, Workers: 1})
	if err != nil {
		return nil, err
	}
	type object = *unstructured.Unstructured
	all := handler.TypedEnqueueRequestsFromMapFunc(func(ctx context.Context, _ object) []reconcile.Request { return r.all(ctx, struct{}{}) })
	forget := predicate.TypedFuncs[object]{DeleteFunc: func(deletion event.TypedDeleteEvent[object]) bool {
		name := client.ObjectKeyFromObject(deletion.Object)
		if _, isKnown := r.standing(name, deletion.Object.GetUID()); isKnown {
			r.standings.Delete(name)
		}
		return true
	}}
	return r, errors.Join(
		controller.Watch(source.Channel(r.changed, handler.TypedEnqueueRequestsFromMapFunc(r.all))),
		controller.Watch(source.Kind(r.cache, kube.Blank(v1.PostgresKind), all, forget, predicate.TypedLabelChangedPredicate[object]{})),
		controller.Watch(source.Kind(r.cache, kube.Blank(v1.UpdateKind), all, predicate.TypedGenerationChangedPredicate[object]{})))
}

func (r *Reconciler) all(ctx context.Context, _ struct{}) []reconcile.Request {
	return kube.Requests(ctx, r.cache, v1.UpdateKind)
}

func (r *Reconciler) reconcile(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	resource, err := engine.Decode[v1.PostgresUpdate](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	if mistakes := check.Update(resource); len(mistakes) > 0 {
		pass.SetCondition(v1.ConditionComplete, false, v1.ReasonInvalidSpec, "")
		return engine.Stalled(v1.ReasonInvalidSpec, "%v", mistakes), nil
	}
	own := selectionOf(pass.Resource)
	fleet := Fleet{Now: time.Now(), Update: resource}
	if fleet.Target, err = r.target(own); err != nil {
		return engine.Stalled(v1.ReasonRenderFailed, "%v", err), nil
	}
	if fleet.Clusters, err = r.observe(ctx, own); err != nil {
		return engine.Verdict{}, err
	}
	next := Next(fleet)
	pass.SetCondition(v1.ConditionComplete, next.IsComplete, next.Verdict.Reason, "")
	return next.Verdict, engine.SetStatus(pass, &next.Status)
}

func (r *Reconciler) target(s selection) (update.Target, error) {
	defaults, err := r.defaultImages()
	target := update.Target{Images: map[string]string{}, Operator: r.operator, Retry: s.stored.GetAnnotations()[v1.RetryAnnotation]}
	// The pins have the plain name of a cluster that runs the extended image.
	for version, image := range defaults {
		target.Images[version] = extending.Plain(image)
	}
	for version, image := range s.spec.Images {
		target.Images[version] = extending.Plain(string(image))
	}
	return target, err
}

// observe postpones the pass until each cluster that was there before this operator has had one.
func (r *Reconciler) observe(ctx context.Context, own selection) (clusters []Cluster, err error) {
	all, allErr := readSelections(ctx, r.cache)
	resources, err := kube.List(ctx, r.cache, v1.PostgresKind)
	if err := cmp.Or(err, allErr); err != nil {
		return nil, err
	}
	for _, resource := range resources {
		name, wave := client.ObjectKeyFromObject(resource), own.waveOf(resource)
		if wave < 0 || resource.GetDeletionTimestamp() != nil {
			continue
		}
		standing, isKnown := r.standing(name, resource.GetUID())
		switch created := resource.GetCreationTimestamp().Time; {
		case isKnown:
		case created.After(r.leadingSince()):
			continue
		case time.Since(r.leadingSince()) < firstPasses && decodes(resource):
			return nil, engine.ErrPostponed
		default:
			standing = update.Standing{UID: resource.GetUID(), IsPending: true, UnreadySince: created}
		}
		followed := all.followedBy(resource)
		clusters = append(clusters, Cluster{
			ClusterName: v1.ClusterName(name), Standing: standing, Wave: wave, IsOfOther: followed == nil || followed.stored.GetName() != own.stored.GetName(),
		})
	}
	slices.SortFunc(clusters, func(a, b Cluster) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return clusters, nil
}

// decodes is false for a cluster whose pass ends before it has a standing.
func decodes(resource *unstructured.Unstructured) bool {
	_, err := kube.Decode[v1.Postgres](resource)
	return err == nil
}
