package sql

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// suspendIfExcluded ends the logins of a namespace that is no longer a tenant, and deletes the role's Secret.
// It returns nil only for a role to which that does not apply.
func (r *Reconciler) suspendIfExcluded(ctx context.Context, pass *engine.Pass, status *v1.PostgresRoleStatus) error {
	exclusion, isExcluded := r.Servers.Exclusion(ctx, servers.ReferenceIn(pass.Resource), pass.Resource.GetNamespace())
	if !isExcluded || !desired.HasReachedServer(pass.Resource) {
		return nil
	}
	r.justMet.Delete(waiterFor(pass.Resource))
	server, err := r.visit(ctx, pass, r.Servers.FindToRevoke, pass.Confirm)
	if err == nil {
		defer server.end()
		var changes catalog.Changes
		changes, err = server.SQL.SetSuspended(ctx, server.id, true)
		announce(ctx, pass, corev1.EventTypeWarning, "Suspended", changes)
	}
	if verdict, isVerdict := errors.AsType[engine.Verdict](VerdictOn(pass, err)); isVerdict {
		exclusion.Message += "; its login has yet to be turned off: " + verdict.Message
		return exclusion.After(5 * time.Second)
	}
	if err == nil {
		err = pass.PruneData(ctx, kube.SecretKind, nil)
	}
	if err == nil {
		status.SecretName, status.Rotation = "", nil
	}
	return cmp.Or(err, error(exclusion))
}

// followTenants compares the logins on each server with its tenants. That finds those that have no resource,
// which a tenant could otherwise keep by deleting its roles under Retain.
func (r *Reconciler) followTenants(ctx context.Context, mgr manager.Manager) error {
	tenants, err := controller.New("tenants", mgr, controller.Options{Reconciler: reconcile.Func(r.reconcileTenants), MaxConcurrentReconciles: 16})
	if err != nil {
		return err
	}
	all := func(ctx context.Context, _ client.Object) []reconcile.Request {
		return append(kube.Requests(ctx, mgr.GetCache(), v1.ServerKind), kube.Requests(ctx, mgr.GetCache(), v1.PostgresKind, client.MatchingFields{hasHadTenants: "true"})...)
	}
	watch := func(kind schema.GroupVersionKind, enqueue handler.EventHandler, only predicate.Predicate) error {
		return tenants.Watch(source.Kind[client.Object](mgr.GetCache(), kube.Blank(kind), enqueue, only))
	}
	isShared := predicate.NewPredicateFuncs(func(cluster client.Object) bool { return hadTenants(cluster) != nil })
	return errors.Join(
		mgr.GetCache().IndexField(ctx, kube.Blank(v1.PostgresKind), hasHadTenants, hadTenants),
		watch(v1.PostgresKind, &handler.EnqueueRequestForObject{}, predicate.And(isShared, predicate.Funcs{UpdateFunc: matters})),
		watch(v1.ServerKind, &handler.EnqueueRequestForObject{}, predicate.GenerationChangedPredicate{}),
		watch(kube.NamespaceKind, handler.EnqueueRequestsFromMapFunc(all), predicate.LabelChangedPredicate{}))
}

// hasHadTenants indexes clusters, so that the others cost no connection.
const hasHadTenants = "has had tenants"

func hadTenants(cluster client.Object) []string {
	if kube.Field[bool](cluster.(*unstructured.Unstructured), "status", "hadTenants") {
		return []string{"true"}
	}
	return nil
}

// reconcileTenants leaves it to databases and roles to report a server that cannot be reached.
func (r *Reconciler) reconcileTenants(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	reference := servers.Reference{Kind: v1.PostgresKind.Kind, ObjectKey: request.NamespacedName}
	if request.Namespace == "" {
		reference.Kind = v1.ServerKind.Kind
	}
	if _, err := kube.Get(ctx, r.Servers.Cache, v1.GroupVersion.WithKind(reference.Kind), reference.ObjectKey); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	ctx, cancel := context.WithTimeout(ctx, sqlTimeout)
	defer cancel()
	if err := r.suspendStrangers(ctx, reference); err != nil {
		log.FromContext(ctx).V(1).Info("Cannot compare the logins with the tenants", "error", err)
	}
	return reconcile.Result{RequeueAfter: r.Recheck}, nil
}

func (r *Reconciler) suspendStrangers(ctx context.Context, reference servers.Reference) error {
	server, err := r.Servers.Open(ctx, reference)
	if err != nil {
		return err
	}
	namespaces, err := server.SQL.Namespaces(ctx, server.Installation, server.Name)
	for namespace, anySuspended := range namespaces {
		_, isExcluded := r.Servers.Exclusion(ctx, reference, namespace)
		if !isExcluded && (!anySuspended || !r.Servers.Admits(ctx, reference, namespace)) {
			continue
		}
		changes, failure := server.SQL.SetSuspended(ctx, identityOn(server, &metav1.ObjectMeta{Namespace: namespace, Name: "(tenants)"}), isExcluded)
		if err = errors.Join(err, failure); len(changes) > 0 {
			log.FromContext(ctx).Info("Followed spec.tenants", "tenant", namespace, "suspended", isExcluded, "changes", changes.Summary())
		}
	}
	return err
}
