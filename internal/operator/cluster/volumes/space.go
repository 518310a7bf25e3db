package volumes

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Resizing reports the first of so many claims that has yet to reach the wanted size.
func (c Claims) Resizing(count int, wanted resource.Quantity) engine.Verdict {
	for ordinal := range count {
		claim := c[ordinal]
		if claim == nil {
			continue
		}
		// A claim goes on asking for a size that the spec has taken back, and may never get it.
		has := claim.Status.Capacity.Storage()
		if has.IsZero() || has.Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 || has.Cmp(wanted) >= 0 {
			continue
		}
		message := fmt.Sprintf("%s is growing to %s", claim.Name, claim.Spec.Resources.Requests.Storage())
		for _, condition := range claim.Status.Conditions {
			if condition.Type == corev1.PersistentVolumeClaimControllerResizeError || condition.Type == corev1.PersistentVolumeClaimNodeResizeError {
				return engine.Stalled(v1.ReasonCannotExpand, "%s cannot grow: %s", claim.Name, condition.Message)
			}
			if condition.Type == corev1.PersistentVolumeClaimFileSystemResizePending {
				message += "; if its driver grows no volume in use, restart the members with kubectl rollout restart"
			}
		}
		return engine.Reconciling(v1.ReasonResizing, "%s", message)
	}
	return engine.Verdict{}
}

// Warning says what a person should know about the volumes, the most urgent first, or returns "" twice.
func Warning(set members.Set) (reason, message string) {
	found := map[string][]string{}
	for _, pod := range set.Sorted() {
		status := protocol.StatusIn(pod.Annotations)
		if status.DiskFull {
			found[v1.ReasonDiskFull] = append(found[v1.ReasonDiskFull], "the volume of "+pod.Name+" is full; raise spec.storage.size")
		}
		if len(status.Overrun) > 0 && pod == set.Primary() {
			found[v1.ReasonWALGivenUp] = []string{strings.Join(status.Overrun, ", ") + " fell behind by more than max_slot_wal_keep_size, " +
				"so the primary gave up that WAL; a member is rebuilt when it is back"}
		}
		if status.Kept != "" {
			found[v1.ReasonOldDataKept] = append(found[v1.ReasonOldDataKept], fmt.Sprintf("%s was rebuilt or restored, and %s may hold commits that the primary lacks; "+
				"remove it when you no longer need it", pod.Name, status.Kept))
		}
		if status.Diverged != "" {
			found[v1.ReasonDivergedWALKept] = append(found[v1.ReasonDivergedWALKept], fmt.Sprintf("%s was rewound, and %s has its WAL with transactions "+
				"that the primary lacks; remove it when you no longer need it", pod.Name, status.Diverged))
		}
	}
	var all []string
	for _, name := range []string{v1.ReasonDiskFull, v1.ReasonWALGivenUp, v1.ReasonOldDataKept, v1.ReasonDivergedWALKept} {
		if len(found[name]) > 0 {
			reason, all = cmp.Or(reason, name), append(all, found[name]...)
		}
	}
	return reason, strings.Join(all, "; ")
}
