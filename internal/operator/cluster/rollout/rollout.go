// Package rollout decides which restarts may go ahead. One that an edit of the spec asked for does. Any
// other is pending until a person or a maintenance window releases it.
package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/patroni"
)

// RestartAnnotation in the StatefulSet's template asks for new pods whenever it changes. kubectl rollout restart sets it.
const RestartAnnotation = "kubectl.kubernetes.io/restartedAt"

// Phase is where a member stands with a new pod, or with a restart for a parameter.
type Phase int

// The phases.
const (
	// UpToDate needs nothing.
	UpToDate Phase = iota
	// Pending needs it, and waits to be released.
	Pending
	// Due gets it when the planner says so.
	Due
)

// Rollout is the state of a cluster's restarts.
type Rollout struct {
	Spec v1.Rollout
	// Status is what the operator remembers from pass to pass.
	Status  v1.RolloutStatus
	Members members.Set
	// EquivalentRevision, unless empty, is an older revision whose pods count as current.
	EquivalentRevision string

	// AwaitsTurnOf names the PostgresUpdate that releases pending restarts in place of the windows, and InTurn is true while it does.
	AwaitsTurnOf string
	InTurn       bool
	// Abandoned are the revisions with an image that such a turn has given up.
	Abandoned []string
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

func (r Rollout) isCurrent(revision string) bool {
	return revision == r.Members.StatefulSet.Status.UpdateRevision || revision != "" && revision == r.EquivalentRevision
}

// IsOutdated trusts the StatefulSet's revision. Kubernetes computes that after defaulting, so spelling cannot matter.
func (r Rollout) IsOutdated(pod *corev1.Pod) bool {
	set := r.Members.StatefulSet
	return set != nil && set.Status.UpdateRevision != "" && !r.isCurrent(revisionOf(pod))
}

// Replacement is the phase of a member's need for a new pod.
func (r Rollout) Replacement(pod *corev1.Pod) Phase {
	switch {
	case !r.Members.IsRevisionKnown() || !r.IsOutdated(pod):
		return UpToDate
	case r.Status.Released || r.InTurn || r.Members.IsOfOldVersion(pod),
		r.IsAutomatic() && slices.Contains(slices.Concat(r.Status.Superseded, r.Abandoned), revisionOf(pod)):
		return Due
	}
	return Pending
}

// Restart is the phase of a member's need to restart PostgreSQL for a parameter.
func (r Rollout) Restart(pod *corev1.Pod) Phase {
	waiting := patroni.StatusOf(pod).PendingParameters()
	isEdited := func(name string) bool { return slices.Contains(r.Status.Edited, strings.ToLower(name)) }
	switch {
	case len(waiting) == 0:
		return UpToDate
	case r.Status.Released || r.InTurn || r.IsAutomatic() && slices.ContainsFunc(waiting, isEdited):
		return Due
	}
	return Pending
}

func (r Rollout) needsRestart(pod *corev1.Pod) bool {
	return r.IsOutdated(pod) || r.Restart(pod) != UpToDate
}

// HoldsAny is true if a member's restart is Pending.
func (r Rollout) HoldsAny() bool {
	return r.Members.Any(func(pod *corev1.Pod) bool { return r.Replacement(pod) == Pending || r.Restart(pod) == Pending })
}

// IsUpToDate is true once no member needs a new pod or a restart.
func (r Rollout) IsUpToDate() bool {
	return r.Members.IsRevisionKnown() && !r.Members.Any(r.needsRestart)
}

// IsAutomatic is true unless the restarts of edits are pending too.
func (r Rollout) IsAutomatic() bool { return r.Spec.Policy != v1.RolloutManual }

// NextWindow returns the time until a window opens, which is zero while one is open.
func (r Rollout) NextWindow() (wait time.Duration, exists bool) {
	for _, text := range r.Spec.Windows {
		if window, err := ParseWindow(text); err == nil && (!exists || window.Until(r.Members.Now) < wait) {
			wait, exists = window.Until(r.Members.Now), true
		}
	}
	return wait, exists
}

// IsInWindow reports whether a window is open.
func (r Rollout) IsInWindow() bool {
	wait, exists := r.NextWindow()
	return exists && wait == 0
}

func (r Rollout) isReleased() bool { return r.InTurn || r.staysReleased() }

// staysReleased leaves out a turn, whose restarts must stop if it fails.
func (r Rollout) staysReleased() bool {
	return r.Status.Released || r.AwaitsTurnOf == "" && r.IsInWindow()
}

// Revisions are those of the pods, and the StatefulSet's newest, of which a pod may be on its way.
func (r Rollout) Revisions() []string {
	revisions := []string{r.Members.StatefulSet.Status.UpdateRevision}
	for _, pod := range r.Members.Pods {
		revisions = append(revisions, revisionOf(pod))
	}
	slices.Sort(revisions)
	return slices.DeleteFunc(slices.Compact(revisions), func(revision string) bool { return revision == "" })
}

// Superseded makes every present pod Due, because an edit has changed the template.
func (r Rollout) Superseded() Rollout {
	if r.Members.StatefulSet == nil {
		return r
	}
	r.Status.Superseded = slices.Compact(slices.Sorted(slices.Values(append(r.Revisions(), r.Status.Superseded...))))
	return r
}

// WithParameters notes which parameters get a new value, and which of those get it from an edit
// rather than from new rules.
func (r Rollout) WithParameters(changed, edited []string) Rollout {
	kept := slices.DeleteFunc(slices.Clone(r.Status.Edited), func(name string) bool { return slices.Contains(changed, name) })
	r.Status.Edited = slices.Compact(slices.Sorted(slices.Values(append(kept, edited...))))
	return r
}

// Reviewed releases pending restarts if it is time, and forgets what is done, so that the next new
// revision is pending again. The StatefulSet must be as it was last applied.
func (r Rollout) Reviewed(hasPausedPooler bool) Rollout {
	if !r.Members.IsRevisionKnown() {
		return r
	}
	set := r.Members.StatefulSet
	r.Status.Superseded = slices.DeleteFunc(slices.Clone(r.Status.Superseded), func(revision string) bool {
		inUse := r.Members.Any(func(pod *corev1.Pod) bool { return revisionOf(pod) == revision })
		return r.isCurrent(revision) || !inUse && len(r.Members.Pods) >= int(*set.Spec.Replicas)
	})
	if r.IsUpToDate() {
		// A member that comes back may yet need a restart for a lowered limit, and the poolers follow the members.
		r.Status.Released = r.Status.Released && (len(r.Members.Troubles()) > 0 || hasPausedPooler)
		return r
	}
	r.Status.Released = r.IsRequested() || r.staysReleased()
	return r
}

// Request is the value of the RestartAnnotation, or "".
func (r Rollout) Request() string {
	return cmp.Or(r.Members.StatefulSet, &appsv1.StatefulSet{}).Spec.Template.Annotations[RestartAnnotation]
}

// IsRequested is true while a pod is older than a person's request for a restart.
func (r Rollout) IsRequested() bool {
	return r.Request() != "" && r.Members.Any(func(pod *corev1.Pod) bool { return pod.Annotations[RestartAnnotation] != r.Request() })
}
