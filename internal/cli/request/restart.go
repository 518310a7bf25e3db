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
	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
)

// Restart gives every member a new pod, as kubectl rollout restart does. That also releases what is held.
func (r Requester) Restart(ctx context.Context) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err == nil {
		err = first.CanRestart()
	}
	if err != nil {
		return "", err
	}
	stamp := map[string]string{rollout.RestartAnnotation: time.Now().UTC().Format(time.RFC3339Nano)}
	asked := new(appsv1.StatefulSetApplyConfiguration).WithUID(first.Members.StatefulSet.UID).
		WithSpec(appsv1.StatefulSetSpec().WithTemplate(corev1.PodTemplateSpec().WithAnnotations(stamp)))
	if err := patch(ctx, r.Client, first.Members.StatefulSet.DeepCopy(), types.MergePatchType, asked, author); err != nil {
		return "", err
	}
	outcome, err := r.follow(ctx, first, func(_ context.Context, now cluster.State) (string, bool, error) {
		return lookAtRestart(first, now)
	})
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("%w; the request stands, and the operator goes on with it", err)
	}
	return outcome, err
}

func lookAtRestart(first, now cluster.State) (text string, done bool, err error) {
	if now.Pins.Move != nil { // It replaces the StatefulSet, and every pod.
		return doing(now.Resource.Status.Progress), false, nil
	}
	if err := now.CanRestart(); err != nil {
		return "", false, err
	}
	if stampOf(now) == stampOf(first) {
		return "", false, errors.New("the request was undone in the StatefulSet")
	}
	var restarted int
	for _, pod := range now.Members.Pods {
		if pod.Annotations[rollout.RestartAnnotation] == stampOf(now) {
			restarted++
		}
	}
	if restarted == len(now.Members.Pods) && now.Rollout.IsUpToDate() && now.Members.AllServe() {
		return "all members have restarted, and " + now.Members.Primary().Name + " is the primary", true, nil
	}
	return fmt.Sprintf("%d of %d pods are new: %s", restarted, len(now.Describe()), doing(now.Resource.Status.Progress)), false, nil
}

func stampOf(state cluster.State) string {
	return state.Members.StatefulSet.Spec.Template.Annotations[rollout.RestartAnnotation]
}
