package members

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// containersCause is what the kubelet says of the first container that fails.
func containersCause(pod *corev1.Pod) (cause Cause) {
	for at, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		isThrough := at < len(pod.Status.InitContainerStatuses) && container.State.Terminated != nil && container.State.Terminated.ExitCode == 0
		if !isThrough && !container.Ready {
			cause = cmp.Or(cause, waitingCause(container), endedCause(pod, container))
		}
	}
	return cause
}

func waitingCause(container corev1.ContainerStatus) Cause {
	switch waiting := cmp.Or(container.State.Waiting, &corev1.ContainerStateWaiting{}); {
	case strings.Contains(waiting.Reason, "Image"):
		// Before Kubernetes 1.32, the message has the registry's answer only between two back-offs. An Event keeps it.
		return Cause{v1.ReasonImageNotPulled, "cannot get the image " + container.Image}
	case waiting.Reason == "CreateContainerConfigError", waiting.Reason == "CreateContainerError":
		return notStarted("its container "+container.Name, waiting.Message)
	}
	return Cause{}
}

// endedCause is the same in each state of a crash loop: ended, waiting, and running again.
func endedCause(pod *corev1.Pod, container corev1.ContainerStatus) Cause {
	ended, running := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated), container.State.Running
	if ended == nil || running != nil && condition(pod, corev1.PodReady).LastTransitionTime.After(running.StartedAt.Time) {
		return Cause{} // The pod has been ready since.
	}
	switch {
	case running != nil && container.Name == Container && protocol.StatusIn(pod.Annotations).Fenced:
		return Cause{} // It is not meant to get ready.
	case ended.Reason == "OOMKilled":
		return Cause{v1.ReasonOutOfMemory, "has too little memory: its container " + container.Name + " was OOM-killed" + memoryLimit(pod, container.Name)}
	case ended.Reason == "StartError", ended.Reason == "ContainerCannotRun":
		return notStarted("its container "+container.Name, ended.Message)
	case running != nil && container.Name == Container && postgresCause(pod).Reason != "":
		return Cause{} // That is the newer failure.
	}
	// Any other message is the end of a log, which differs each time and can hold a secret.
	said := fmt.Sprintf("exit code %d", ended.ExitCode)
	if last, isOfAgent := strings.CutPrefix(ended.Message, protocol.ExitPrefix); isOfAgent {
		said = steady(last)
	}
	return Cause{v1.ReasonContainerCrashed, fmt.Sprintf("has a container that ended (%s; see kubectl logs --previous -n %s %s -c %s)", said, pod.Namespace, pod.Name, container.Name)}
}

func memoryLimit(pod *corev1.Pod, name string) string {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if limit := container.Resources.Limits.Memory(); container.Name == name && !limit.IsZero() {
			return ", with a limit of " + limit.String()
		}
	}
	return ""
}

// tooLittleMemory is how runc and crun say that a limit does not even let them start.
var tooLittleMemory = regexp.MustCompile(`(?i)OOM-killed|memory limit (could be )?too low|cannot allocate memory`)

func notStarted(what, message string) Cause {
	cause := Cause{v1.ReasonContainerNotStarted, "cannot start " + what + " (" + steady(message) + ")"}
	if tooLittleMemory.MatchString(message) {
		cause.Reason = v1.ReasonOutOfMemory
	}
	return cause
}

// passing matches what differs from one attempt to the next, and then the wrappers that say nothing.
var passing = regexp.MustCompile(strings.Join([]string{
	` ?"?\b[0-9a-f]{64}\b"?`,       // a container or a sandbox
	`(?i:,? ?request ?id: [\w-]+)`, // a call of a cloud's API
	` ?\(PID \d+\)`,                // a process
	` ?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.\d]*(Z|[+-][\d:]+)?`, // a time
	` [\d.]+:\d+->[\d.]+:\d+`,                                  // a connection
	`used: \S+ `,                                               // a quota's count
	`\(combined from similar events\): `,
	`rpc error: code = \w+ desc = `,
	`failed to create (containerd|shim) task: `,
}, "|"))

// steady makes another program's message fit for a Cause.
func steady(message string) string {
	const longest = 600
	return strings.TrimSuffix(postgres.OneLine(passing.ReplaceAllString(message, ""), longest), ".")
}
