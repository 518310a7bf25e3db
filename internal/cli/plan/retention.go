package plan

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/backups"
)

// describeRetention counts backups that an edit lets expire as a loss of data.
func (r *Resource) describeRetention(before, after *unstructured.Unstructured) {
	if r.Action != Change {
		return
	}
	if r.Kind == v1.BackupKind.Kind && kube.Field[bool](before, "spec", "keep") && !kube.Field[bool](after, "spec", "keep") {
		r.DataLoss = append(r.DataLoss, "the backup is no longer kept, and expires like any other")
	}
	was, now := kube.Field[v1.PostgresSpec](before, "spec").Backup, kube.Field[v1.PostgresSpec](after, "spec").Backup
	if was == nil {
		return
	}
	if now == nil {
		r.Warnings = append(r.Warnings, "archiving ends, so no later moment can be restored; the backups stay in the repository")
		return
	}
	old, wanted := backups.RetentionOf(was), backups.RetentionOf(now)
	if wanted.Days < old.Days {
		r.DataLoss = append(r.DataLoss, fmt.Sprintf("the recovery window shrinks from %d days to %d, and older backups expire after the next", old.Days, wanted.Days))
	}
	if wanted.Full < old.Full {
		r.DataLoss = append(r.DataLoss, fmt.Sprintf("the least number of full backups falls from %d to %d, and older ones may expire after the next", old.Full, wanted.Full))
	}
}
