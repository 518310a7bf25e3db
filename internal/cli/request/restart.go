package request

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	appsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// Restart gives every member a new pod, as kubectl rollout restart does. That also releases what is held.
func (r Requester) Restart(ctx context.Context) (string, error) {
	first, err := cluster.ObserveMembers(ctx, r.Client, r.Cluster)
	if err == nil {
		err = first.CanRestart()
	}
	if err != nil {
		return "", err
	}
	stamp := map[string]string{cluster.RestartAnnotation: time.Now().UTC().Format(time.RFC3339Nano)}
	asked := new(appsv1.StatefulSetApplyConfiguration).WithUID(first.StatefulSet.UID).
		WithSpec(appsv1.StatefulSetSpec().WithTemplate(corev1.PodTemplateSpec().WithAnnotations(stamp)))
	if err := patch(ctx, r.Client, first.StatefulSet.DeepCopy(), types.MergePatchType, asked); err != nil {
		return "", err
	}
	outcome, err := r.follow(ctx, first, func(_ context.Context, now *cluster.Observed) (string, bool, error) {
		return lookAtRestart(first, now)
	})
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("%w; the request stands, and the operator goes on with it", err)
	}
	return outcome, err
}

func lookAtRestart(first, now *cluster.Observed) (text string, done bool, err error) {
	if err := now.CanRestart(); err != nil {
		return "", false, err
	}
	if stampOf(now) == stampOf(first) {
		return "", false, errors.New("the request was undone in the StatefulSet")
	}
	var restarted int
	for _, pod := range now.Pods {
		if pod.Annotations[cluster.RestartAnnotation] == stampOf(now) {
			restarted++
		}
	}
	if restarted == len(now.Pods) && now.IsUpToDate() && now.AllServe() {
		return "all members have restarted, and " + now.Primary().Name + " is the primary", true, nil
	}
	return fmt.Sprintf("%d of %d pods are new: %s", restarted, len(now.Members()), doing(now.Resource.Status.Progress)), false, nil
}

func stampOf(observed *cluster.Observed) string {
	return observed.StatefulSet.Spec.Template.Annotations[cluster.RestartAnnotation]
}
