package members

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Trouble says in a few words why a pod does not serve. The words stay the same while the cause does,
// so that a failing pod does not keep the operator writing its status.
func Trouble(pod *corev1.Pod) string {
	if pod == nil {
		return "has no pod yet"
	}
	if pod.DeletionTimestamp != nil {
		return "is stopping"
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			cause, _, _ := strings.Cut(condition.Message, " preemption:")
			return "fits no node (" + strings.TrimSuffix(cause, ".") + ")"
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if cause := containerTrouble(pod, container); cause != "" {
			return cause
		}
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

// Starting is the Trouble of a pod with which nothing is wrong.
const Starting = "is starting"

func containerTrouble(pod *corev1.Pod, container corev1.ContainerStatus) string {
	var waiting corev1.ContainerStateWaiting
	if container.State.Waiting != nil {
		waiting = *container.State.Waiting
	}
	switch {
	case strings.Contains(waiting.Reason, "Image"):
		return "cannot get the image " + container.Image
	case waiting.Reason == "CreateContainerConfigError":
		return "cannot start its container " + container.Name + " (" + waiting.Message + ")"
	case !container.Ready && container.LastTerminationState.Terminated != nil:
		return fmt.Sprintf("has a container that ended (see kubectl logs --previous -n %s %s -c %s)", pod.Namespace, pod.Name, container.Name)
	}
	return ""
}
