// Package backup reconciles PostgresBackups. It only reports: the cluster's pass tells the members, and
// their primary takes the backup.
package backup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
)

// A pass reads only the cache, so a backup that waits looks again and needs no watch.
const recheck = time.Second

type reconciler struct{ cache client.Reader }

// Register adds the reconciler to a manager.
func Register(ctx context.Context, mgr manager.Manager) error {
	r := reconciler{mgr.GetCache()}
	controller, err := engine.Register(ctx, mgr, engine.Options{Kind: v1.BackupKind, Reconcile: r.reconcile})
	if err != nil {
		return err
	}
	hasExpiredAny := func(update event.TypedUpdateEvent[*unstructured.Unstructured]) bool {
		before, after := kube.Field[v1.BackupStatus](update.ObjectOld, "status", "backup"), kube.Field[v1.BackupStatus](update.ObjectNew, "status", "backup")
		return before.Oldest != after.Oldest || !slices.Equal(before.Kept, after.Kept)
	}
	beside := func(ctx context.Context, cluster *unstructured.Unstructured) []reconcile.Request {
		return kube.Requests(ctx, r.cache, v1.BackupKind, client.InNamespace(cluster.GetNamespace()))
	}
	return controller.Watch(source.Kind(mgr.GetCache(), kube.Blank(v1.PostgresKind), handler.TypedEnqueueRequestsFromMapFunc(beside),
		predicate.TypedFuncs[*unstructured.Unstructured]{UpdateFunc: hasExpiredAny}))
}

func (r reconciler) reconcile(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	backup, err := engine.Decode[v1.PostgresBackup](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	status, name := &backup.Status, client.ObjectKey{Namespace: backup.Namespace, Name: string(backup.Spec.Cluster)}
	resource, _, err := cluster.ReadInEffect(ctx, r.cache, name)
	if err != nil {
		return engine.Verdict{}, err
	}
	if resource != nil && status.Backup != nil && resource.Status.Backup != nil && resource.Status.Backup.Oldest != "" {
		status.Expired = backups.HasExpired(status.Backup.Label, resource.Status.Backup)
	}
	if status.Expired {
		return engine.Ready(v1.ReasonExpired, "the backup %s is no longer in the cluster's repository, and cannot be restored", status.Backup.Label), engine.SetStatus(pass, status)
	}
	if status.Backup == nil || status.Backup.Keep != backup.Spec.Keep {
		taken, verdict, err := r.outcomeOf(ctx, backup, resource)
		if taken == nil || taken.Keep != backup.Spec.Keep {
			verdict = cmp.Or(verdict, engine.Reconciling(v1.ReasonPending, "waiting for the primary to record spec.keep in the repository"))
			status.Backup = cmp.Or(status.Backup, taken)
			return verdict.After(recheck), cmp.Or(err, engine.SetStatus(pass, status))
		}
		status.Backup = taken
	}
	return engine.Ready(v1.ReasonCompleted, "the backup has the label %s", status.Backup.Label), engine.SetStatus(pass, status)
}

// outcomeOf takes the backup's cluster, or nil.
func (r reconciler) outcomeOf(ctx context.Context, backup *v1.PostgresBackup, resource *v1.Postgres) (*v1.StoredBackup, engine.Verdict, error) {
	if resource == nil {
		return nil, engine.Reconciling(v1.ReasonWaitingForCluster, "waiting for Postgres %s, which does not exist", backup.Spec.Cluster), nil
	}
	name := client.ObjectKeyFromObject(resource)
	observed, err := cluster.Observe(ctx, cluster.ByLabel(r.cache, name, kube.StatefulSetKind, kube.PodKind, kube.ConfigMapKind), resource, time.Now())
	if err != nil {
		return nil, engine.Verdict{}, err
	}
	taken, verdict := cluster.StateOf(observed).Backups.RequestVerdict(string(backup.UID))
	return taken, verdict, nil
}
