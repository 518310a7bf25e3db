package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// provision gives a volume to each claim that is new, and grows those that were enlarged.
func (c *Cluster) provision(ctx context.Context) error {
	var claims corev1.PersistentVolumeClaimList
	failures := []error{c.list(ctx, &claims)}
	for _, claim := range claims.Items {
		live, written := c.history(kube.ClaimKind, claim.Name)
		if !written || live != nil && claim.Status.Phase != corev1.ClaimBound {
			continue
		}
		failures = append(failures, c.client.Edit(ctx, &claim, func() {
			if live == nil {
				claim.Spec.VolumeName, claim.Status.Phase = claim.Name, corev1.ClaimBound
			}
			if claim.Status.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) < 0 {
				claim.Status.Capacity = claim.Spec.Resources.Requests
			}
		}))
	}
	return errors.Join(failures...)
}

// rollPoolers replaces the pods of each pooler that has another template and is not paused.
func (c *Cluster) rollPoolers(ctx context.Context) error {
	var poolers appsv1.DeploymentList
	failures := []error{c.list(ctx, &poolers)}
	for _, pooler := range poolers.Items {
		stored, written := c.history(kube.DeploymentKind, pooler.Name)
		if !written {
			continue
		}
		var live appsv1.Deployment
		if stored != nil {
			failures = append(failures, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &live))
		}
		wanted := *cmp.Or(pooler.Spec.Replicas, new(int32(1)))
		status := appsv1.DeploymentStatus{ObservedGeneration: pooler.Generation, Replicas: wanted, ReadyReplicas: wanted, UpdatedReplicas: wanted}
		step := Step{Action: ReplacePoolers, Subject: pooler.Name, Why: "they are outdated"}
		wasHeld := live.Spec.Paused && live.Status.UpdatedReplicas < live.Status.Replicas
		switch isOutdated := wasHeld || !equality.Semantic.DeepEqual(live.Spec.Template, pooler.Spec.Template); {
		case !isOutdated || live.Status.Replicas == 0 || wanted == 0:
		case pooler.Spec.Paused:
			status.UpdatedReplicas = 0
		case !slices.ContainsFunc(c.Steps, func(noted Step) bool { return noted.Action == step.Action && noted.Subject == step.Subject }):
			c.Steps = append(c.Steps, step)
		}
		failures = append(failures, c.client.Edit(ctx, &pooler, func() { pooler.Status = status }))
	}
	return errors.Join(failures...)
}

// finishJobs lets the Jobs of an upgrade succeed.
func (c *Cluster) finishJobs(ctx context.Context) error {
	var jobs batchv1.JobList
	failures := []error{c.list(ctx, &jobs)}
	for _, job := range jobs.Items {
		if live, _ := c.history(batchv1.SchemeGroupVersion.WithKind("Job"), job.Name); live == nil {
			failures = append(failures, c.client.Edit(ctx, &job, func() {
				job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
			}))
		}
	}
	return errors.Join(failures...)
}
