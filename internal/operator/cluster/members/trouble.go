package members

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Cause is why a member does not serve.
type Cause struct {
	// Reason is that of a condition. It is empty unless something has failed.
	Reason string
	// Text follows the member's name. It stays the same while the cause does, so that a failing pod
	// does not keep the operator writing its status.
	Text string
}

// Starting is the Trouble of a pod with which nothing is wrong.
const Starting = "is starting"

const fenced = "is fenced"

// Trouble says in a few words why a pod, which may be nil, does not serve.
func Trouble(pod *corev1.Pod) string { return CauseOn(pod).Text }

// Cause also knows what only Events tell.
func (s Set) Cause(name string) Cause {
	pod := s.Pods[s.Ordinal(name)]
	cause := cmp.Or(s.FromEvents[name], CauseOn(pod))
	if s.IsFenced(name) && cause.Reason == "" && pod != nil && pod.DeletionTimestamp == nil && cause.Text != fenced {
		return Cause{Text: "is stopping for a fence"}
	}
	return cause
}

// Failure is the reason of the first of these members in which something has failed, or "".
func (s Set) Failure(names ...string) (reason string) {
	for _, name := range names {
		reason = cmp.Or(reason, s.Cause(name).Reason)
	}
	return reason
}

// ofTheImage are the failures of a member that its image can cause, as opposed to its node or its volume.
var ofTheImage = []string{v1.ReasonImageNotPulled, v1.ReasonContainerNotStarted, v1.ReasonContainerCrashed, v1.ReasonOutOfMemory, v1.ReasonPostgresFailed}

// ImageFailure says how a member fails in one of those ways, once that has lasted too long for a hiccup of the registry or of a sidecar.
func (s Set) ImageFailure(pod *corev1.Pod) string {
	if cause := s.Cause(pod.Name); s.UntilFailing(pod) < 0 && slices.Contains(ofTheImage, cause.Reason) {
		return pod.Name + " " + cause.Text
	}
	return ""
}

// CauseOn is what a pod itself tells, which may be nil.
func CauseOn(pod *corev1.Pod) Cause {
	switch {
	case pod == nil:
		return Cause{Text: "has no pod yet"}
	case pod.DeletionTimestamp != nil:
		return Cause{Text: "is stopping"}
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return Cause{v1.ReasonPodRefused, "was turned away by its node (" + pod.Status.Reason + ")"}
	}
	return cmp.Or(schedulingCause(pod), containersCause(pod), postgresCause(pod), Cause{Text: progress(pod)})
}

func schedulingCause(pod *corev1.Pod) Cause {
	scheduled := condition(pod, corev1.PodScheduled)
	if scheduled.Status != corev1.ConditionFalse {
		return Cause{}
	}
	said, _, _ := strings.Cut(scheduled.Message, " preemption:")
	// The scheduler has one reason for all that it finds, so only its words tell a claim from a node.
	for _, words := range []string{"unbound immediate PersistentVolumeClaims", "available persistent volumes to bind", "binding volumes:", "persistentvolumeclaim \""} {
		if strings.Contains(said, words) {
			return Cause{v1.ReasonClaimNotBound, "has a claim that is not bound (" + steady(said) + ")"}
		}
	}
	return Cause{v1.ReasonUnschedulable, "fits no node (" + steady(said) + ")"}
}

func postgresCause(pod *corev1.Pod) Cause {
	if failure := protocol.StatusIn(pod.Annotations).PostgresError; failure != "" {
		return Cause{v1.ReasonPostgresFailed, "cannot start PostgreSQL (" + steady(failure) + ")"}
	}
	return Cause{}
}

func progress(pod *corev1.Pod) string {
	if protocol.StatusIn(pod.Annotations).Fenced {
		return fenced
	}
	if report := protocol.VolumeReportIn(pod.Annotations); report != nil && report.Problem != "" {
		return "cannot use its volume (" + report.Problem + ")"
	}
	switch status := patroni.StatusOf(pod); {
	case protocol.StatusIn(pod.Annotations).Stuck:
		return "cannot follow the primary"
	case status.State != "" && !status.Running():
		return "is in the state " + status.State
	case status.Running() && status.Role == patroni.StandbyLeader && !status.Streaming():
		return "does not stream from the source"
	case status.Running() && status.Role != patroni.Primary && !status.Streaming():
		return "does not stream from the primary"
	case status.Running() && isOnSilentNode(pod):
		return "is on the node " + pod.Spec.NodeName + ", which does not answer"
	}
	return Starting
}

// isOnSilentNode recognises the node controller's work: it takes a pod's readiness, and leaves that of its containers.
func isOnSilentNode(pod *corev1.Pod) bool {
	return !IsReady(pod) && !slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready })
}

// condition is empty if the pod has none of that type.
func condition(pod *corev1.Pod, name corev1.PodConditionType) corev1.PodCondition {
	for _, found := range pod.Status.Conditions {
		if found.Type == name {
			return found
		}
	}
	return corev1.PodCondition{}
}
