package rollout

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/patroni"
)

// RestartPending says which members and poolers need a restart and why, or returns "" twice. If a window
// is to release that, it also returns the time until then.
func (r Rollout) RestartPending(namespace string, pausedPoolers []string) (reason, message string, wait time.Duration) {
	var outdated, waiting, parameters []string
	for _, pod := range r.Members.Sorted() {
		if r.IsOutdated(pod) {
			outdated = append(outdated, pod.Name)
		}
		if pending := patroni.StatusOf(pod).PendingParameters(); len(pending) > 0 {
			waiting, parameters = append(waiting, pod.Name), append(parameters, pending...)
		}
	}
	release := "kubectl rollout restart -n " + namespace + " statefulset/" + r.Members.Cluster
	if len(outdated)+len(waiting) == 0 {
		release = "kubectl rollout resume -n " + namespace + " deployment " + strings.Join(pausedPoolers, " ")
	}
	switch outdated = append(outdated, pausedPoolers...); {
	case len(outdated) > 0:
		reason, message = v1.ReasonPodOutdated, "the pod template has changed for "+strings.Join(outdated, ", ")
	case len(waiting) > 0:
		parameters = slices.Compact(slices.Sorted(slices.Values(parameters)))
		reason, message = v1.ReasonParameterChanged, strings.Join(parameters, ", ")+" changed for "+strings.Join(waiting, ", ")
	}
	isPending := r.Members.Any(func(pod *corev1.Pod) bool { return r.Replacement(pod) == Pending || r.Restart(pod) == Pending })
	if !isPending && (len(pausedPoolers) == 0 || r.isReleased()) {
		return reason, message, 0
	}
	if r.IsAutomatic() {
		message += "; the spec did not ask for that, so it is held until "
	} else {
		message += "; that is held by spec.rollout.policy until "
	}
	if r.AwaitsTurnOf != "" {
		message += "its turn in PostgresUpdate " + r.AwaitsTurnOf + ", or "
	} else if wait, _ = r.NextWindow(); wait > 0 {
		message += "the window at " + r.Members.Now.Add(wait).UTC().Format("Mon 15:04 MST") + ", or "
	}
	return reason, message + "you run: " + release, wait
}
