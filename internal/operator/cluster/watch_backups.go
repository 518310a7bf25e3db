package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const waitsFor = "waits for"

func (r *Reconciler) watchBackups(ctx context.Context, informers cache.Informers, clusters controller.Controller) error {
	if err := informers.IndexField(ctx, kube.Blank(v1.BackupKind), waitsFor, awaitedCluster); err != nil {
		return err
	}
	backups, err := informers.GetInformer(ctx, kube.Blank(v1.BackupKind))
	if err != nil {
		return err
	}
	return clusters.Watch(&source.Informer{Informer: backups, Handler: handler.EnqueueRequestsFromMapFunc(
		func(_ context.Context, backup client.Object) (requests []reconcile.Request) {
			for _, name := range awaitedCluster(backup) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: backup.GetNamespace(), Name: name}})
			}
			return requests
		})})
}

// awaitedCluster is none for a backup that has been taken.
func awaitedCluster(object client.Object) []string {
	backup := object.(*unstructured.Unstructured).Object
	if label, _, _ := unstructured.NestedString(backup, "status", "backup", "label"); label != "" {
		return nil
	}
	name, _, _ := unstructured.NestedString(backup, "spec", "cluster")
	return []string{name}
}

// backupRequests are the backups that a cluster has yet to take, oldest first.
func (r *Reconciler) backupRequests(ctx context.Context, resource *v1.Postgres) (requests []protocol.BackupRequest, err error) {
	list := kube.BlankList(v1.BackupKind)
	err = r.cache.List(ctx, list, client.InNamespace(resource.Namespace), client.MatchingFields{waitsFor: resource.Name}, client.UnsafeDisableDeepCopy)
	slices.SortFunc(list.Items, func(a, b unstructured.Unstructured) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), strings.Compare(a.GetName(), b.GetName()))
	})
	for _, backup := range list.Items {
		kind, _, _ := unstructured.NestedString(backup.Object, "spec", "type")
		requests = append(requests, protocol.BackupRequest{ID: string(backup.GetUID()), Name: backup.GetName(), Type: kind})
	}
	return requests, err
}
