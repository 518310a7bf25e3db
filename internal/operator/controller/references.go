package controller

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube/secrets"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
)

// referenced reads the user's Secrets that a cluster names. One that does not exist is left out.
func (r *Postgres) referenced(ctx context.Context, resource *unstructured.Unstructured) (cluster.Referenced, error) {
	found := cluster.Referenced{}
	for _, name := range cluster.SecretsNamedBy(resource) {
		secret, err := r.Secrets.Get(ctx, client.ObjectKey{Namespace: resource.GetNamespace(), Name: name})
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		found[name] = secret
	}
	return found, nil
}

// sourceCluster reads the cluster whose backups are to be restored, for as long as that may be needed.
func (r *Postgres) sourceCluster(ctx context.Context, observed *cluster.Observed) (found cluster.SourceCluster, err error) {
	wanted := cmp.Or(observed.Resource.Spec.Source, &v1.Source{}).Backup
	if wanted == nil || wanted.Cluster == "" || !observed.NeedsOrigin() {
		return found, nil
	}
	name := client.ObjectKey{Namespace: cmp.Or(string(wanted.Namespace), observed.Resource.Namespace), Name: string(wanted.Cluster)}
	if len(r.Namespaces) > 0 && !slices.Contains(r.Namespaces, name.Namespace) {
		return found, nil
	}
	var stored *unstructured.Unstructured
	if found.Resource, stored, err = r.cachedCluster(ctx, name); found.Resource == nil {
		return found, err
	}
	asker := blank(servers.NamespaceKind)
	if err := r.cache.Get(ctx, client.ObjectKey{Name: observed.Resource.Namespace}, asker); client.IgnoreNotFound(err) != nil {
		return found, err
	}
	found.AskerLabels = asker.GetLabels()
	found.Referenced, err = r.referenced(ctx, stored)
	return found, err
}

func clusterDependencies(object client.Object) (keys []string) {
	resource := object.(*unstructured.Unstructured)
	for _, name := range append(cluster.SecretsNamedBy(resource), cluster.SecretsNamedBy(inEffect(resource))...) {
		keys = append(keys, key(secrets.Kind.Kind, object.GetNamespace(), name))
	}
	return keys
}

func (r *Postgres) followSecrets(ctx context.Context, clusters controller.Controller) error {
	if err := r.cache.IndexField(ctx, blank(cluster.Kind), dependsOn, clusterDependencies); err != nil {
		return err
	}
	return clusters.Watch(&source.Informer{
		Informer: r.Secrets.Informer,
		Handler: handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []reconcile.Request {
			return r.clusters(ctx, client.MatchingFields{dependsOn: provides(secrets.Kind, secret)})
		}),
	})
}

// clusters asks for a pass over each cluster that matches.
func (r *Postgres) clusters(ctx context.Context, matching ...client.ListOption) (requests []reconcile.Request) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(cluster.Kind)
	if err := r.cache.List(ctx, list, append(matching, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Finding clusters")
	}
	for i := range list.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
	}
	return requests
}
