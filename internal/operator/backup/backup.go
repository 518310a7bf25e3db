// Package backup reconciles PostgresBackups. It only reports: the cluster's pass tells the members, and
// their primary takes the backup.
package backup

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// A pass reads only the cache, so a backup that waits looks again and needs no watch.
const recheck = time.Second

type reconciler struct{ cache client.Reader }

// Register adds the reconciler to a manager.
func Register(ctx context.Context, mgr manager.Manager) error {
	_, err := engine.Register(ctx, mgr, engine.Options{Kind: v1.BackupKind, Reconcile: reconciler{mgr.GetCache()}.reconcile})
	return err
}

func (r reconciler) reconcile(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	backup, err := engine.Decode[v1.PostgresBackup](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	if backup.Status.Backup == nil {
		var verdict engine.Verdict
		if backup.Status.Backup, verdict, err = r.outcomeOf(ctx, backup); backup.Status.Backup == nil {
			return verdict.After(recheck), err
		}
	}
	return engine.Ready(v1.ReasonCompleted, "the backup has the label %s", backup.Status.Backup.Label), engine.SetStatus(pass, &backup.Status)
}

func (r reconciler) outcomeOf(ctx context.Context, backup *v1.PostgresBackup) (*v1.StoredBackup, engine.Verdict, error) {
	name := client.ObjectKey{Namespace: backup.Namespace, Name: string(backup.Spec.Cluster)}
	resource, _, err := cluster.ReadInEffect(ctx, r.cache, name)
	if resource == nil {
		return nil, engine.Reconciling(v1.ReasonWaitingForCluster, "waiting for Postgres %s, which does not exist", name.Name), err
	}
	observed, err := cluster.Observe(ctx, cluster.ByLabel(r.cache, name, kube.StatefulSetKind, kube.PodKind, kube.ConfigMapKind), resource, time.Now())
	if err != nil {
		return nil, engine.Verdict{}, err
	}
	taken, verdict := cluster.StateOf(observed).Backups.RequestVerdict(string(backup.UID))
	return taken, verdict, nil
}
