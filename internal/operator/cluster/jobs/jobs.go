// Package jobs says how far the Jobs of upgrades, checks and drills are.
package jobs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
)

// State is how far a Job is. It is empty if there is none.
type State struct {
	Name, Image       string
	Succeeded, Failed bool
	// Refused is true if it failed on purpose, and left all as it was.
	Refused bool
	// Problem is what its last pod ended with, and Waiting why its pod does not run.
	Problem, Waiting string
	// UnpulledSince is zero unless that is for want of an image.
	UnpulledSince time.Time
	// Node is where it succeeded and Outcome what it said then, while that pod is there.
	Node, Outcome string
	// Started is when the Job was made.
	Started metav1.Time
}

// AttemptLabel, on a Job, names the attempt that it belongs to.
const AttemptLabel = "pgsteady.io/attempt"

// Jobs are a cluster's Jobs, by name, and pods among which theirs are.
type Jobs struct {
	Live map[string]*batchv1.Job
	Pods []*corev1.Pod
}

// Find returns the state of the Job of an attempt.
func (j Jobs) Find(component, attempt string) (state State) {
	for _, name := range slices.Sorted(maps.Keys(j.Live)) {
		job := j.Live[name]
		if job.Labels["pgsteady.io/component"] == component && job.Labels[AttemptLabel] == attempt && job.DeletionTimestamp == nil {
			state = j.stateOf(job)
		}
	}
	return state
}

func (j Jobs) stateOf(job *batchv1.Job) State {
	state := State{Name: job.Name, Image: job.Annotations["pgsteady.io/image"], Started: job.CreationTimestamp}
	pods := slices.DeleteFunc(slices.Clone(j.Pods), func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, job) })
	if len(pods) == 0 && len(job.Status.Conditions) == 0 {
		state.Waiting = "; the Job " + job.Name + " has no pod yet, and its events say if a quota refuses one"
	}
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodSucceeded {
			state.Node = pod.Spec.NodeName
		}
		if cause := members.CauseOn(pod); pod.Status.Phase == corev1.PodPending && cause.Text != members.Starting {
			state.Waiting = "; " + pod.Name + " " + cause.Text
			if cause.Reason == v1.ReasonImageNotPulled {
				state.UnpulledSince = lastChange(pod)
			}
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
				state.Problem = cmp.Or(strings.Join(strings.Fields(ended.Message), " "), "its pod ended with "+ended.Reason)
			} else if ended != nil && pod.Status.Phase == corev1.PodSucceeded {
				state.Outcome = ended.Message
			}
		}
	}
	for _, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobFailed {
			state.Failed, state.Refused = true, condition.Reason == batchv1.JobReasonPodFailurePolicy
			state.Problem = cmp.Or(state.Problem, condition.Message)
		}
		state.Succeeded = state.Succeeded || condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobComplete
	}
	return state
}

// lastChange is when a pod was made, scheduled or initialized, whichever was last.
func lastChange(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		if condition.LastTransitionTime.After(last) {
			last = condition.LastTransitionTime.Time
		}
	}
	return last
}
