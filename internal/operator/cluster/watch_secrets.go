package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
)

// userSecrets reads the user's Secrets that a cluster names. One that does not exist is left out.
func (r *Reconciler) userSecrets(ctx context.Context, resource *unstructured.Unstructured) (credentials.UserSecrets, error) {
	found := credentials.UserSecrets{}
	for _, name := range credentials.SecretsNamedBy(resource) {
		secret, err := r.Secrets.Get(ctx, client.ObjectKey{Namespace: resource.GetNamespace(), Name: name})
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		found[name] = secret
	}
	return found, nil
}

// dependsOn indexes clusters by the Secrets that they name.
const dependsOn = "depends on"

func clusterDependencies(object client.Object) (keys []string) {
	resource := object.(*unstructured.Unstructured)
	for _, name := range append(credentials.SecretsNamedBy(resource), credentials.SecretsNamedBy(inEffect(resource))...) {
		keys = append(keys, kube.Key(kube.SecretKind.Kind, object.GetNamespace(), name))
	}
	return keys
}

func (r *Reconciler) watchSecrets(ctx context.Context, informers cache.Informers, clusters controller.Controller) error {
	if err := informers.IndexField(ctx, kube.Blank(v1.PostgresKind), dependsOn, clusterDependencies); err != nil {
		return err
	}
	return clusters.Watch(&source.Informer{
		Informer: r.Secrets.Informer,
		Handler: handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []reconcile.Request {
			return r.clusters(ctx, client.MatchingFields{dependsOn: kube.Key(kube.SecretKind.Kind, secret.GetNamespace(), secret.GetName())})
		}),
	})
}

// clusters asks for a pass over each cluster that matches.
func (r *Reconciler) clusters(ctx context.Context, matching ...client.ListOption) (requests []reconcile.Request) {
	list := kube.BlankList(v1.PostgresKind)
	if err := r.cache.List(ctx, list, append(matching, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Finding clusters")
	}
	for i := range list.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
	}
	return requests
}
