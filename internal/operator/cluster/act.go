package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/telemetry"
)

// result is how far a pass got.
type result struct {
	// state is nil if the cluster could not be observed.
	state *State
	// version is the major version that this pass has pinned, or zero.
	version int
	// applyErr is why the objects may not be in place, and stepErr any other failure.
	applyErr, stepErr error
}

// act applies the objects, and then takes at most one step.
func (r *Reconciler) act(ctx context.Context, pass *engine.Pass, d decision, spec whichSpec, unlabelErr error) result {
	done := result{state: &d.before, stepErr: unlabelErr}
	if d.err == nil {
		d.err = r.apply(ctx, pass, d, spec)
	}
	if done.applyErr = explainRefusal(d.err, d.before); done.applyErr == nil {
		done.state, done.version = &d.after, d.version
	}
	if done.applyErr == nil && pass.Changed(kube.ConfigMapKind) {
		for _, news := range d.news {
			pass.Event(ctx, news.kind, news.reason, news.message)
		}
	}
	switch _, isRefused := spec.refusal(pass, done.applyErr); {
	case isRefused: // The pass runs again, on the last applied spec.
	case done.applyErr != nil || unlabelErr != nil:
		if slices.Contains(specIndependent, done.state.Step().Goal) {
			done.stepErr = cmp.Or(r.takeStep(ctx, pass, *done.state), unlabelErr)
		}
	case !pass.Changed(kube.StatefulSetKind, kube.ConfigMapKind):
		// Otherwise what was observed is out of date, and the writes bring another pass.
		done.state.Rollout = done.state.Rollout.Reviewed(done.state.poolers().AnyPaused())
		done.stepErr = r.takeStep(ctx, pass, *done.state)
	}
	done.stepErr = cmp.Or(done.stepErr, r.handOver(ctx, pass, d.before))
	done.state.Members.FromEvents = r.causesInEvents(ctx, *done.state)
	return done
}

// specIndependent are the goals that are pursued even while the objects cannot be applied.
var specIndependent = []string{v1.ReasonLeavingNode, v1.ReasonRebuilding, v1.ReasonSwitchingOver, v1.ReasonMovingVolumes}

func (r *Reconciler) apply(ctx context.Context, pass *engine.Pass, d decision, spec whichSpec) error {
	if WantsDeletion(pass.Resource) {
		// Every cluster has this object, and it depends on no fact.
		if err := pass.SetFinalizerAfter(ctx, kube.Find(d.objects, kube.ServiceAccountKind, pass.Resource.GetName()+"-members")); err != nil {
			return err
		}
	}
	if spec == lastAppliedSpec {
		return applyUnedited(ctx, pass, d.objects)
	}
	return r.applyEdit(ctx, pass, d.before, d.objects)
}

// takeStep acts only if the API server's own state gives the same step: the cache may not show the last one yet.
func (r *Reconciler) takeStep(ctx context.Context, pass *engine.Pass, cached State) error {
	for _, pod := range cached.withdrawnOrders() {
		if err := r.setOrder(ctx, pod, nil); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("withdrawing the order of Pod %s: %w", pod.Name, err)
		}
	}
	step := cached.Step()
	if step.Action == "" || step.Action == planner.Wait {
		return nil
	}
	live, err := r.observeLive(ctx, pass, cached)
	if err != nil || live.Step() != step {
		return err
	}
	err = r.carryOut(ctx, step, live)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil // It has gone or come meanwhile, which brings another pass.
	}
	if err != nil {
		return fmt.Errorf("%s of %s: %w", step.Action, step.Subject, err)
	}
	pass.Event(ctx, corev1.EventTypeNormal, string(step.Action), step.Why)
	if r.stepped != nil {
		r.stepped(step)
	}
	if slices.Contains(restarts, step.Action) {
		telemetry.CountRestarts(ctx, string(step.Action), step.Goal, 1)
	}
	return nil
}

func (r *Reconciler) carryOut(ctx context.Context, step planner.Step, live State) (err error) {
	ctx, end := telemetry.Start(ctx, "step", attribute.String("pgsteady.action", string(step.Action)),
		attribute.String("pgsteady.goal", step.Goal), attribute.String("pgsteady.subject", step.Subject))
	defer func() { end(err) }()
	subject := live.subject(step)
	isThisOne := client.Preconditions{UID: new(subject.GetUID())}
	switch step.Action {
	case planner.ReplacePod, planner.RemovePod:
		return r.client.Delete(ctx, subject, isThisOne)
	case planner.DeleteClaim, planner.DeleteConfigMap:
		isThisOne.ResourceVersion = new(subject.GetResourceVersion()) // It may have got a volume, or the record of a cutover, since it was read.
		return r.client.Delete(ctx, subject, isThisOne)
	case planner.ReplaceStatefulSet:
		return r.client.Delete(ctx, subject, isThisOne, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	case planner.CreatePod:
		return r.client.Create(ctx, subject)
	case planner.LabelPod:
		return r.patchPod(ctx, subject, "labels", live.online().Labels(subject))
	case planner.DetachPod:
		return r.setController(ctx, subject, *metav1.NewControllerRef(live.Resource, v1.PostgresKind))
	case planner.AttachPod:
		return r.setController(ctx, subject) // The StatefulSet adopts it.
	case planner.RepeatRestartRequest:
		return r.requestRestart(ctx, live.Members.StatefulSet, live.Pins.Move.RestartedAt)
	default:
		return r.setOrder(ctx, subject, new(protocol.Encode(new(live.orderFor(step)))))
	}
}

// restarts are the actions that end a member's sessions.
var restarts = []planner.Action{planner.ReplacePod, planner.Restart, planner.Switchover, planner.Rebuild}

// ExpectRestarts starts their counters at zero, so that the first restart shows as an increase.
func ExpectRestarts(ctx context.Context) {
	for _, action := range restarts {
		for _, goal := range []string{v1.ReasonRollingOut, v1.ReasonRestarting, v1.ReasonScalingDown, v1.ReasonLeavingNode, v1.ReasonRebuilding, v1.ReasonSwitchingOver, v1.ReasonMovingVolumes} {
			telemetry.CountRestarts(ctx, string(action), goal, 0)
		}
	}
}

// unlabel takes members that have lost the lock out of the primary's Service.
func (r *Reconciler) unlabel(ctx context.Context, pass *engine.Pass, cached State) error {
	if len(cached.Members.FalsePrimaries()) == 0 {
		return nil
	}
	live, err := r.observeLive(ctx, pass, cached)
	if err != nil {
		return err
	}
	for _, pod := range live.Members.FalsePrimaries() {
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

func (r *Reconciler) observeLive(ctx context.Context, pass *engine.Pass, cached State) (State, error) {
	if err := pass.Confirm(ctx); err != nil {
		return State{}, err
	}
	observed, err := Observe(ctx, liveLister{pass, r.live}, cached.Resource, time.Now())
	if err != nil {
		return State{}, err
	}
	observed.Cordoned, observed.Classes = cached.Members.Cordoned, cached.Volumes.Classes
	live := StateOf(observed)
	live.Rollout.Status, live.nextTemplate = cached.Rollout.Status, cached.nextTemplate
	return live, nil
}
