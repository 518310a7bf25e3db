package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// Backup creates a PostgresBackup of a type. Without a name, it gets a generated one.
func (r Requester) Backup(ctx context.Context, name, kind string, keep bool) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err == nil {
		err = first.CanBackUp()
	}
	if err != nil {
		return "", err
	}
	asked := &v1.PostgresBackup{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Cluster.Namespace, Name: name},
		Spec:       v1.PostgresBackupSpec{Cluster: v1.ObjectName(r.Cluster.Name), Type: kind, Keep: keep},
	}
	if name == "" {
		asked.GenerateName = r.Cluster.Name + "-"
	}
	if err := r.Client.Create(ctx, asked, author); err != nil {
		return "", err
	}
	r.Progress("created PostgresBackup " + asked.Name)
	watch := backupWatch{reader: r.Client, asked: asked, began: time.Now(), gauge: gauge{server: r.Server}}
	outcome, err := r.follow(ctx, first, watch.look)
	if err != nil && !errors.Is(err, errBackupDeleted) {
		return "", fmt.Errorf("%w; it is tried until you delete PostgresBackup %s", err, asked.Name)
	}
	return outcome, err
}

var errBackupDeleted = errors.New("the PostgresBackup has been deleted")

// earlierFailure is ample for the next attempt to begin. A failure that shows for longer stops this backup too.
const earlierFailure = 3 * time.Minute

type backupWatch struct {
	reader client.Reader
	asked  *v1.PostgresBackup
	// wasSound tells a failure of this backup from an earlier one, which shows until the next attempt.
	wasSound bool
	began    time.Time
	gauge    gauge
}

func (w *backupWatch) look(ctx context.Context, now cluster.State) (text string, done bool, err error) {
	var backup v1.PostgresBackup
	err = w.reader.Get(ctx, client.ObjectKeyFromObject(w.asked), &backup)
	if apierrors.IsNotFound(err) || err == nil && backup.UID != w.asked.UID {
		return "", false, errBackupDeleted
	}
	ready := cmp.Or(meta.FindStatusCondition(backup.Status.Conditions, v1.ConditionReady), &metav1.Condition{})
	switch taken := backup.Status.Backup; {
	case err != nil:
		return "", false, err
	case taken != nil:
		return fmt.Sprintf("the %s backup %s is in the repository", taken.Type, taken.Label), true, nil
	case meta.IsStatusConditionTrue(backup.Status.Conditions, v1.ConditionStalled), ready.Reason == v1.ReasonRetrying && (w.wasSound || time.Since(w.began) > earlierFailure):
		return "", false, errors.New(ready.Message)
	}
	w.wasSound = w.wasSound || ready.Reason == v1.ReasonPending || ready.Reason == v1.ReasonRunning
	if text = doing(backup.Status.Progress); ready.Reason == v1.ReasonRunning {
		text += w.gauge.backedUp(ctx, now.Members.Primary())
	}
	return text, false, now.CanBackUp()
}
