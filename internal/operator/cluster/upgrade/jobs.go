package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
)

// jobState is how far one of an upgrade's Jobs is. It is empty if there is none.
type jobState struct {
	name, image       string
	succeeded, failed bool
	// refused is true if it failed on purpose, and left all as it was.
	refused bool
	// problem is what its last pod ended with, and waiting why its pod does not run.
	problem, waiting string
	// node is where it succeeded, while that pod is there.
	node string
}

// AttemptLabel, on a Job, holds the Attempt that it belongs to.
const AttemptLabel = "pgsteady.io/attempt"

// Jobs are a cluster's Jobs, by name, and pods among which theirs are.
type Jobs struct {
	Live map[string]*batchv1.Job
	Pods []*corev1.Pod
}

func (j Jobs) find(component, attempt string) (state jobState) {
	for _, name := range slices.Sorted(maps.Keys(j.Live)) {
		job := j.Live[name]
		if job.Labels["pgsteady.io/component"] == component && job.Labels[AttemptLabel] == attempt && job.DeletionTimestamp == nil {
			state = j.stateOf(job)
		}
	}
	return state
}

func (j Jobs) stateOf(job *batchv1.Job) jobState {
	state := jobState{name: job.Name, image: job.Annotations["pgsteady.io/image"]}
	pods := slices.DeleteFunc(slices.Clone(j.Pods), func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, job) })
	if len(pods) == 0 && len(job.Status.Conditions) == 0 {
		state.waiting = "; the Job " + job.Name + " has no pod yet, and its events say if a quota refuses one"
	}
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodSucceeded {
			state.node = pod.Spec.NodeName
		}
		if cause := members.Trouble(pod); pod.Status.Phase == corev1.PodPending && cause != members.Starting {
			state.waiting = "; " + pod.Name + " " + cause
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
				state.problem = cmp.Or(strings.Join(strings.Fields(ended.Message), " "), "its pod ended with "+ended.Reason)
			}
		}
	}
	for _, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobFailed {
			state.failed, state.refused = true, condition.Reason == batchv1.JobReasonPodFailurePolicy
			state.problem = cmp.Or(state.problem, condition.Message)
		}
		state.succeeded = state.succeeded || condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobComplete
	}
	return state
}
