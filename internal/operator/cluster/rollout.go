package cluster

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/window"
	"github.com/pgsteady/pgsteady/internal/patroni"
)

// restartedAt is what kubectl rollout restart puts into a template.
const restartedAt = "kubectl.kubernetes.io/restartedAt"

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

// isRevisionKnown is false until Kubernetes has seen the StatefulSet's newest template.
func (o *Observed) isRevisionKnown() bool {
	set := o.StatefulSet
	return set != nil && set.Status.UpdateRevision != "" && set.Status.ObservedGeneration == set.Generation
}

// isOutdated trusts the StatefulSet's revision, which is computed after defaulting: spelling cannot matter.
func (o *Observed) isOutdated(pod *corev1.Pod) bool {
	set := o.StatefulSet
	return set != nil && set.Status.UpdateRevision != "" && !o.isCurrent(revisionOf(pod))
}

func (o *Observed) isCurrent(revision string) bool {
	return revision == o.StatefulSet.Status.UpdateRevision || o.lacksOnlyTheDigest(revision)
}

func (o *Observed) needsRestart(pod *corev1.Pod) bool {
	return o.isOutdated(pod) || len(patroni.StatusOf(pod).PendingRestart) > 0
}

// Supersede lets every present pod be replaced, because the spec has changed the template.
func (o *Observed) Supersede() {
	if o.StatefulSet == nil {
		return
	}
	rollout := &o.Resource.Status.Rollout
	// A pod of the last template may be on its way.
	revisions := append(slices.Clone(rollout.Superseded), o.StatefulSet.Status.UpdateRevision)
	for _, pod := range o.Pods {
		revisions = append(revisions, revisionOf(pod))
	}
	slices.Sort(revisions)
	rollout.Superseded = slices.DeleteFunc(slices.Compact(revisions), func(revision string) bool { return revision == "" })
}

// ReviewRollout releases held restarts if it is time, and forgets what is done, so that the next
// new revision is held again. The StatefulSet must be as it was last applied.
func (o *Observed) ReviewRollout() {
	if !o.isRevisionKnown() {
		return
	}
	rollout, pods := &o.Resource.Status.Rollout, o.pods()
	rollout.Superseded = slices.DeleteFunc(slices.Clone(rollout.Superseded), func(revision string) bool {
		inUse := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return revisionOf(pod) == revision })
		return o.isCurrent(revision) || !inUse && len(pods) >= int(*o.StatefulSet.Spec.Replicas)
	})
	if !slices.ContainsFunc(pods, o.needsRestart) {
		// A member that comes back may yet need a restart for a lowered limit, and the poolers follow the members.
		rollout.Released = rollout.Released && (len(o.troubles()) > 0 || o.hasPausedPooler())
		return
	}
	request := o.StatefulSet.Spec.Template.Annotations[restartedAt]
	requested := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return request != "" && pod.Annotations[restartedAt] != request })
	rollout.Released = requested || o.isReleased()
}

func (o *Observed) isReleased() bool {
	wait, hasWindow := o.nextWindow()
	return o.Resource.Status.Rollout.Released || hasWindow && wait == 0
}

func (o *Observed) nextWindow() (wait time.Duration, exists bool) {
	for _, text := range o.Resource.Spec.Rollout.Windows {
		if parsed, err := window.Parse(text); err == nil && (!exists || parsed.Until(o.Now) < wait) {
			wait, exists = parsed.Until(o.Now), true
		}
	}
	return wait, exists
}

func (o *Observed) isAutomatic() bool { return o.Resource.Spec.Rollout.Policy != v1.RolloutManual }

func (o *Observed) mayReplace(pod *corev1.Pod) bool {
	rollout := o.Resource.Status.Rollout
	return o.isRevisionKnown() && o.isOutdated(pod) &&
		(rollout.Released || o.isOfOldVersion(pod) || o.isAutomatic() && slices.Contains(rollout.Superseded, revisionOf(pod)))
}

// RestartPending says which members need a restart and why, or returns "" twice. If a window is to
// release that, it also gives the time until then.
func (o *Observed) RestartPending() (reason, message string, wait time.Duration) {
	var outdated, waiting, parameters []string
	var held bool
	for _, pod := range o.pods() {
		if o.isOutdated(pod) {
			outdated, held = append(outdated, pod.Name), held || o.isRevisionKnown() && !o.mayReplace(pod)
		}
		if pending := patroni.StatusOf(pod).PendingParameters(); len(pending) > 0 {
			waiting, parameters, held = append(waiting, pod.Name), append(parameters, pending...), held || !o.mayRestart(pod)
		}
	}
	release := "kubectl rollout restart -n " + o.Resource.Namespace + " statefulset/" + o.Resource.Name
	if poolers := o.heldPoolers(); len(poolers) > 0 {
		if len(outdated)+len(waiting) == 0 {
			release = "kubectl rollout resume -n " + o.Resource.Namespace + " deployment " + strings.Join(poolers, " ")
		}
		outdated, held = append(outdated, poolers...), held || !o.isReleased()
	}
	parameters = slices.Compact(slices.Sorted(slices.Values(parameters)))
	switch {
	case len(outdated) > 0:
		reason, message = "PodOutdated", "the pod template has changed for "+strings.Join(outdated, ", ")
	case len(waiting) > 0:
		reason, message = "ParameterChanged", strings.Join(parameters, ", ")+" changed for "+strings.Join(waiting, ", ")
	}
	if !held {
		return reason, message, 0
	}
	if o.isAutomatic() {
		message += "; the spec did not ask for that, so it is held until "
	} else {
		message += "; that is held by spec.rollout.policy until "
	}
	wait, hasWindow := o.nextWindow()
	if hasWindow && wait > 0 {
		message += "the window at " + o.Now.Add(wait).UTC().Format("Mon 15:04 MST") + ", or "
	}
	return reason, message + "you run: " + release, wait
}
