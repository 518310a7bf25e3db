package cluster

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func (o *Observed) resizing() (engine.Verdict, bool) {
	for ordinal := range o.replicas() {
		claim := o.Claims[ordinal]
		if claim == nil {
			continue
		}
		// A claim goes on asking for a size that the spec has taken back, and may never get it.
		has := claim.Status.Capacity.Storage()
		if has.IsZero() || has.Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 || has.Cmp(o.Resource.Spec.Storage.Size) >= 0 {
			continue
		}
		message := fmt.Sprintf("%s is growing to %s", claim.Name, claim.Spec.Resources.Requests.Storage())
		for _, condition := range claim.Status.Conditions {
			if condition.Type == corev1.PersistentVolumeClaimControllerResizeError || condition.Type == corev1.PersistentVolumeClaimNodeResizeError {
				return engine.Stalled("CannotExpand", "%s cannot grow: %s", claim.Name, condition.Message), true
			}
			if condition.Type == corev1.PersistentVolumeClaimFileSystemResizePending {
				message += "; if its driver grows no volume in use, restart the members with kubectl rollout restart"
			}
		}
		return engine.Reconciling("Resizing", "%s", message), true
	}
	return engine.Verdict{}, false
}

// StorageWarning says what a person should know about the volumes, the most urgent first, or returns "" twice.
func (o *Observed) StorageWarning() (reason, message string) {
	found := map[string][]string{}
	for _, pod := range o.pods() {
		news := protocol.StatusIn(pod.Annotations)
		if news.DiskFull {
			found["DiskFull"] = append(found["DiskFull"], "the volume of "+pod.Name+" is full; raise spec.storage.size")
		}
		if len(news.Overrun) > 0 && pod == o.Primary() {
			found["WALGivenUp"] = []string{strings.Join(news.Overrun, ", ") + " fell behind by more than max_slot_wal_keep_size, " +
				"so the primary gave up that WAL; a member is rebuilt when it is back"}
		}
		if news.Kept != "" {
			found["OldDataKept"] = append(found["OldDataKept"], fmt.Sprintf("%s was rebuilt, and %s may hold commits that the primary lacks; "+
				"remove it when you no longer need it", pod.Name, news.Kept))
		}
		if news.Diverged != "" {
			found["DivergedWALKept"] = append(found["DivergedWALKept"], fmt.Sprintf("%s was rewound, and %s has its WAL with transactions "+
				"that the primary lacks; remove it when you no longer need it", pod.Name, news.Diverged))
		}
	}
	var all []string
	for _, name := range []string{"DiskFull", "WALGivenUp", "OldDataKept", "DivergedWALKept"} {
		if len(found[name]) > 0 {
			reason, all = cmp.Or(reason, name), append(all, found[name]...)
		}
	}
	return reason, strings.Join(all, "; ")
}
