package members

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// Kubernetes tells some causes only in Events: a pod that was refused, a claim that gets no volume, a
// mount or a sandbox that fails, and a registry's answer.

// EventsPeriod is how long a pod may take before its Events are read, and how often they are read then.
const EventsPeriod = 10 * time.Second

// Inquiry names the object whose Events may say why a member does not start.
type Inquiry struct {
	Member string
	Object types.UID
	// IsDue is false while the pod is new.
	IsDue bool
}

// Inquiries are none once every member's containers have started. claims has each kind of claim, by ordinal.
func (s Set) Inquiries(claims ...map[int]*corev1.PersistentVolumeClaim) (all []Inquiry) {
	if !s.IsRevisionKnown() {
		return nil
	}
	for _, ordinal := range s.Ordinals {
		pod := s.Pods[ordinal]
		unbound := slices.IndexFunc(claims, func(kind map[int]*corev1.PersistentVolumeClaim) bool {
			return pod != nil && awaitsVolume(pod, kind[ordinal])
		})
		inquiry := Inquiry{Member: s.Name(ordinal), IsDue: pod == nil || s.Now.Sub(pod.CreationTimestamp.Time) >= EventsPeriod}
		switch {
		case pod == nil && RangeOf(s.StatefulSet).Has(ordinal):
			inquiry.Object = s.StatefulSet.UID
		case pod == nil, pod.DeletionTimestamp != nil:
			continue
		case unbound >= 0:
			inquiry.Object = claims[unbound][ordinal].UID
		case awaitsKubelet(pod):
			inquiry.Object = pod.UID
		default:
			continue
		}
		all = append(all, inquiry)
	}
	return all
}

// awaitsVolume also covers the minutes in which the scheduler has chosen a node, and says nothing while it waits.
func awaitsVolume(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) bool {
	if claim == nil || claim.Status.Phase == corev1.ClaimBound || pod.Spec.NodeName != "" {
		return false
	}
	return claim.Annotations["volume.kubernetes.io/selected-node"] != "" || schedulingCause(pod).Reason == v1.ReasonClaimNotBound
}

func awaitsKubelet(pod *corev1.Pod) bool {
	if reason := CauseOn(pod).Reason; reason != "" {
		return reason == v1.ReasonImageNotPulled
	}
	// A mount or a sandbox fails before any container runs.
	all := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return len(all) > 0 && !slices.ContainsFunc(all, func(c corev1.ContainerStatus) bool { return c.State.Waiting == nil })
}

// Answer finds the cause among the Events of an inquiry's object. It is empty if they tell none.
func (s Set) Answer(inquiry Inquiry, events []corev1.Event) (cause Cause) {
	// Times are in seconds. Within one, a success is taken to have followed the failure.
	events = slices.SortedStableFunc(slices.Values(events), func(a, b corev1.Event) int {
		return cmp.Or(lastSeen(a).Compare(lastSeen(b)), strings.Compare(b.Type, a.Type), strings.Compare(a.Name, b.Name))
	})
	pod := s.Pods[s.Ordinal(inquiry.Member)]
	for _, event := range events {
		switch {
		case pod == nil:
			cause = afterCreation(cause, event, inquiry.Member)
		case inquiry.Object == pod.UID:
			cause = afterKubelet(cause, event, pod)
		// Beside each failure, Kubernetes goes on saying that it waits.
		case event.Type == corev1.EventTypeWarning, cause.Reason == "" && (event.Reason == "FailedBinding" || event.Reason == "ExternalProvisioning"):
			cause = Cause{v1.ReasonClaimNotBound, "has a claim that is not bound (" + steady(event.Message) + ")"}
		}
	}
	return cause
}

func lastSeen(event corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time)
}

// afterCreation reads "create Pod shop-0 in StatefulSet shop failed error: ...", and forgets that after a success.
func afterCreation(before Cause, event corev1.Event, member string) Cause {
	if !strings.Contains(event.Message, "Pod "+member+" ") {
		return before
	}
	if _, refusal, failed := strings.Cut(event.Message, " failed error: "); failed && event.Reason == "FailedCreate" {
		return Cause{v1.ReasonPodRefused, "gets no pod (" + steady(refusal) + ")"}
	}
	if strings.Contains(event.Message, "Claim ") {
		return before
	}
	return Cause{}
}

func afterKubelet(before Cause, event corev1.Event, pod *corev1.Pod) Cause {
	if known := CauseOn(pod); known.Reason == v1.ReasonImageNotPulled {
		if !strings.HasPrefix(event.Message, "Failed to pull image") {
			return before
		}
		// The answer comes last, after addresses that can differ each time.
		answer := event.Message[strings.LastIndex(event.Message, ": ")+1:]
		return Cause{known.Reason, known.Text + " (" + steady(answer) + ")"}
	}
	switch event.Reason {
	case "FailedMount", "FailedAttachVolume", "FailedMapVolume":
		// Several volumes, and the kubelet's own timeout, take turns in failing. The least text is always the same one.
		now := Cause{v1.ReasonMountFailed, "cannot mount a volume (" + steady(event.Message) + ")"}
		if before.Reason == now.Reason && before.Text < now.Text {
			return before
		}
		return now
	case "FailedCreatePodSandBox":
		return notStarted("its pod", event.Message)
	case "SuccessfulAttachVolume", "Pulling", "Pulled":
		return Cause{}
	}
	return before
}
