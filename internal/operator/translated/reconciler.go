// Package translated reconciles the resources of other operators, by turning them into pgsteady's.
package translated

import (
	"cmp"
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/render"
	"github.com/pgsteady/pgsteady/internal/operator/sql"
	"github.com/pgsteady/pgsteady/rules"
)

var translatedKinds = []schema.GroupVersionKind{v1.PostgresKind, v1.DatabaseKind, v1.RoleKind}

// Reconciler keeps another operator's resources translated. The other reconcilers do all the rest.
type Reconciler struct {
	Rules       *rules.Rules
	Predecessor migrate.Predecessor
	// SQL drops what was deleted before it could be adopted.
	SQL *sql.Reconciler

	cache  cache.Cache
	client client.Client
}

// Register adds a reconciler for each of the predecessor's kinds to a manager.
func (r *Reconciler) Register(ctx context.Context, mgr manager.Manager) error {
	r.cache, r.client = mgr.GetCache(), client.WithFieldOwner(mgr.GetClient(), engine.FieldManager)
	for _, kind := range r.Predecessor.Kinds() {
		registered, err := engine.Register(ctx, mgr, engine.Options{Kind: kind, Children: translatedKinds, Reconcile: r.reconcile, Report: r.report})
		if referrer, refers := r.Predecessor.(migrate.Referrer); err == nil && refers {
			err = registered.Watch(source.Kind(r.cache, kube.Blank(referrer.Referent()), handler.TypedEnqueueRequestsFromMapFunc(r.referrers(referrer, kind))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Reconciler) referrers(referrer migrate.Referrer, kind schema.GroupVersionKind) handler.TypedMapFunc[*unstructured.Unstructured, reconcile.Request] {
	return func(ctx context.Context, referent *unstructured.Unstructured) (requests []reconcile.Request) {
		resources, err := r.all(ctx, kind)
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Finding dependants", "kind", kind.Kind)
		}
		for _, resource := range resources {
			if referrer.Refers(resource, referent) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(resource)})
			}
		}
		return requests
	}
}

func (r *Reconciler) reconcile(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	children, err := childrenOf(ctx, pass)
	if err == nil {
		err = r.retain(ctx, pass, children)
	}
	if err != nil || !r.Predecessor.Chooses(pass.Resource) {
		return engine.Verdict{}, cmp.Or(err, engine.ErrPostponed) // A new annotation brings a pass.
	}
	if err := r.Predecessor.Prepare(ctx, pass, r.client, children); err != nil {
		return engine.Verdict{}, err
	}
	if pass.Deleting() {
		return engine.Verdict{}, r.finalize(ctx, pass, children)
	}
	translation, err := migrate.Resource(ctx, r.Rules, r.Predecessor, pass.Resource, r.surroundings(pass, children))
	if verdict, ok := errors.AsType[engine.Verdict](err); ok {
		return verdict, nil
	}
	if err != nil {
		return engine.Verdict{}, render.Verdict(err)
	}
	if err := pass.Apply(ctx, translation.Objects); err != nil {
		return engine.Verdict{}, err
	}
	if pass.Changed(translatedKinds...) || len(children) < len(translation.Objects) {
		if len(translation.Warnings) > 0 {
			pass.Event(ctx, corev1.EventTypeWarning, "Differences", strings.Join(migrate.Lines(translation.Warnings), "\n"))
		}
		return engine.Reconciling(v1.ReasonUpdating, "the translation has been applied, and has yet to take effect"), nil
	}
	return cmp.Or(engine.Worst(children), engine.Ready(v1.ReasonReady, "all that it was translated into is ready")), nil
}

// retain lets the wish to keep data reach a translation by itself: the rest of the resource may be
// invalid, or have passed to another controller.
func (r *Reconciler) retain(ctx context.Context, pass *engine.Pass, children []*unstructured.Unstructured) error {
	if predecessor, drops := r.Predecessor.(migrate.Finalizing); r.Predecessor.Chooses(pass.Resource) && (!drops || !predecessor.Keeps(pass.Resource)) {
		return nil
	}
	for _, child := range children {
		if cluster.WantsDeletion(child) && metav1.IsControlledBy(child, pass.Resource) {
			edited := child.DeepCopy()
			err := unstructured.SetNestedField(edited.Object, string(v1.Retain), "spec", "deletionPolicy")
			return cmp.Or(err, migrate.Amend(ctx, r.client, child, edited))
		}
	}
	return nil
}

func (r *Reconciler) report(ctx context.Context, pass *engine.Pass, verdict engine.Verdict) error {
	children, err := childrenOf(ctx, pass)
	if err != nil {
		return err
	}
	return r.Predecessor.Report(pass, children, verdict)
}

func (r *Reconciler) surroundings(pass *engine.Pass, children []*unstructured.Unstructured) migrate.Surroundings {
	return migrate.Surroundings{Served: true, Find: r.finder(pass.Resource.GetNamespace()), All: r.all, Children: children}
}

func (r *Reconciler) all(ctx context.Context, kind schema.GroupVersionKind) (resources []*unstructured.Unstructured, err error) {
	return kube.List(ctx, r.cache, kind)
}

func (r *Reconciler) finder(namespace string) func(context.Context, schema.GroupVersionKind, string) (*unstructured.Unstructured, error) {
	return func(ctx context.Context, kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		found, err := kube.Get(ctx, r.cache, kind, client.ObjectKey{Namespace: namespace, Name: name})
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return found, err
	}
}

// childrenOf leaves out those of an earlier resource of the same name, which are about to go.
func childrenOf(ctx context.Context, pass *engine.Pass) (children []*unstructured.Unstructured, err error) {
	for _, kind := range translatedKinds {
		recorded, err := pass.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, child := range recorded {
			if owner := metav1.GetControllerOfNoCopy(child); owner == nil || owner.UID == pass.Resource.GetUID() {
				children = append(children, child)
			}
		}
	}
	return children, nil
}
