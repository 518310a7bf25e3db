package controller

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// BackupKind is the kind that asks for one backup.
var BackupKind = v1.GroupVersion.WithKind("PostgresBackup")

// A pass over a backup reads only the cache, so one that waits looks again and needs no watch.
const backupRecheck = time.Second

const waitsFor = "waits for"

func (r *Postgres) followBackups(ctx context.Context, mgr manager.Manager, clusters controller.Controller) error {
	if _, err := engine.Register(ctx, mgr, engine.Options{Kind: BackupKind, Reconcile: r.reconcileBackup}); err != nil {
		return err
	}
	if err := r.cache.IndexField(ctx, blank(BackupKind), waitsFor, awaitedCluster); err != nil {
		return err
	}
	backups, err := r.cache.GetInformer(ctx, blank(BackupKind))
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

// requests are the backups that a cluster has yet to take, oldest first.
func (r *Postgres) requests(ctx context.Context, resource *v1.Postgres) (requests []protocol.BackupRequest, err error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(BackupKind)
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

// reconcileBackup only reports. The cluster's pass tells the members, and their primary does the work.
func (r *Postgres) reconcileBackup(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	backup, err := decode[v1.PostgresBackup](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	if backup.Status.Backup == nil {
		var verdict engine.Verdict
		if backup.Status.Backup, verdict, err = r.outcomeOf(ctx, backup); backup.Status.Backup == nil {
			return verdict.After(backupRecheck), err
		}
	}
	return engine.Ready("Completed", "the backup has the label %s", backup.Status.Backup.Label), engine.SetStatus(pass, &backup.Status)
}

func (r *Postgres) outcomeOf(ctx context.Context, backup *v1.PostgresBackup) (*v1.StoredBackup, engine.Verdict, error) {
	name := client.ObjectKey{Namespace: backup.Namespace, Name: string(backup.Spec.Cluster)}
	resource, _, err := r.cachedCluster(ctx, name)
	if resource == nil {
		return nil, engine.Reconciling("WaitingForCluster", "waiting for Postgres %s, which does not exist", name.Name), err
	}
	observed, err := cluster.Observe(ctx, cluster.ByLabel(r.cache, name), resource, time.Now())
	if err != nil {
		return nil, engine.Verdict{}, err
	}
	taken, verdict := observed.RequestVerdict(string(backup.UID))
	return taken, verdict, nil
}

// cachedCluster returns a cluster with the spec that is in effect, or nil for one that does not exist.
func (r *Postgres) cachedCluster(ctx context.Context, name client.ObjectKey) (*v1.Postgres, *unstructured.Unstructured, error) {
	stored, resource := blank(cluster.Kind), &v1.Postgres{}
	err := r.cache.Get(ctx, name, stored)
	if err == nil {
		stored = inEffect(stored)
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, resource)
	}
	if err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	return resource, stored, nil
}
