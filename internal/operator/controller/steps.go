package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/telemetry"
)

// takeStep acts only if the API server's own state gives the same step: the cache may not show the last one yet.
func (r *Postgres) takeStep(ctx context.Context, pass *engine.Pass, cached *cluster.Observed) error {
	step := cached.Step()
	if step.Action == "" || step.Action == planner.Wait {
		return nil
	}
	live, err := r.observeLive(ctx, pass, cached)
	if err != nil || live.Step() != step {
		return err
	}
	err = r.carryOut(ctx, step, live.Named(step.Subject))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil // It has gone meanwhile, which brings another pass.
	}
	if err != nil {
		return fmt.Errorf("%s of %s: %w", step.Action, step.Subject, err)
	}
	pass.Event(ctx, corev1.EventTypeNormal, string(step.Action), step.Why)
	if r.stepped != nil {
		r.stepped(step)
	}
	if slices.Contains(restarts, step.Action) {
		telemetry.CountRestarts(ctx, string(step.Action), string(step.Goal), 1)
	}
	return nil
}

func (r *Postgres) carryOut(ctx context.Context, step planner.Step, subject client.Object) (err error) {
	ctx, end := telemetry.Start(ctx, "step", attribute.String("pgsteady.action", string(step.Action)),
		attribute.String("pgsteady.goal", string(step.Goal)), attribute.String("pgsteady.subject", step.Subject))
	defer func() { end(err) }()
	if step.Action == planner.ReplacePod || step.Action == planner.DeleteClaim {
		return r.client.Delete(ctx, subject, client.Preconditions{UID: new(subject.GetUID())})
	}
	return r.order(ctx, subject, protocol.Order{Action: protocol.Action(step.Action), Candidate: step.Candidate})
}

// restarts are the actions that end a member's sessions.
var restarts = []planner.Action{planner.ReplacePod, planner.Restart, planner.Switchover, planner.Rebuild}

// ExpectRestarts starts their counters at zero, so that the first restart shows as an increase.
func ExpectRestarts(ctx context.Context) {
	for _, action := range restarts {
		for _, goal := range []planner.Goal{planner.RollingOut, planner.Restarting, planner.ScalingDown, planner.LeavingNode, planner.Rebuilding, planner.SwitchingOver} {
			telemetry.CountRestarts(ctx, string(action), string(goal), 0)
		}
	}
}

// unlabel takes members that have lost the lock out of the primary's Service.
func (r *Postgres) unlabel(ctx context.Context, pass *engine.Pass, cached *cluster.Observed) error {
	if len(cached.FalsePrimaries()) == 0 {
		return nil
	}
	live, err := r.observeLive(ctx, pass, cached)
	if err != nil {
		return err
	}
	for _, pod := range live.FalsePrimaries() {
		patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
		for _, key := range patroni.RoleLabels(pod) {
			delete(pod.Labels, key)
		}
		// A pod that has changed meanwhile is alive, and sees to its own label.
		if err := r.client.Patch(ctx, pod, patch); err == nil {
			pass.Event(ctx, corev1.EventTypeNormal, "Unlabelled", pod.Name+" no longer holds the leader lock, and is taken out of the primary's Service")
		} else if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("taking the label %s from Pod %s: %w", patroni.RoleLabel, pod.Name, err)
		}
	}
	return nil
}

// order lands only on this very pod. Patroni changes its version all the time, so the uid is the condition.
func (r *Postgres) order(ctx context.Context, pod client.Object, order protocol.Order) error {
	text, err := json.Marshal(order)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{
		"metadata": {UID: pod.GetUID(), Annotations: map[string]string{protocol.OrderAnnotation: string(text)}},
	})
	if err != nil {
		return err
	}
	return r.client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, patch))
}

func (r *Postgres) observeLive(ctx context.Context, pass *engine.Pass, cached *cluster.Observed) (*cluster.Observed, error) {
	if err := pass.Confirm(ctx); err != nil {
		return nil, err
	}
	live, err := cluster.Observe(ctx, liveLister{pass, r.live}, cached.Resource, time.Now())
	if err == nil {
		live.Cordoned = cached.Cordoned
	}
	return live, err
}

// liveLister asks the API server for the kinds that a step depends on.
type liveLister struct {
	pass   *engine.Pass
	reader client.Reader
}

func (l liveLister) List(ctx context.Context, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	if !slices.Contains([]string{"StatefulSet", "Pod", "ConfigMap"}, kind.Kind) {
		return l.pass.List(ctx, kind)
	}
	return cluster.ByLabel(l.reader, client.ObjectKeyFromObject(l.pass.Resource)).List(ctx, kind)
}
