package member

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	// Patroni shows the outcome of an order on the pod within one loop.
	outcomeTimeout = 10 * time.Second
	retryDelay     = 5 * time.Second
)

var errRebuild = errors.New("stopping for a rebuild")

// obey carries out orders for as long as Patroni runs. For a rebuild, it stops Patroni.
func (a *agent) obey(ctx context.Context, stop context.CancelCauseFunc) {
	for a.self.await(ctx, hasOrder) {
		order := protocol.OrderIn(a.self.get().Annotations)
		slog.Info("carrying out an order", "order", order)
		if order.Action == protocol.Rebuild && (a.status.read().Stuck || order.Request != "" && !a.leads()) {
			stop(errRebuild)
			return
		}
		a.conclude(ctx, a.carryOut(ctx, order))
	}
}

func hasOrder(pod *corev1.Pod) bool { return pod.Annotations[protocol.OrderAnnotation] != "" }

// conclude removes the order. After a failure it waits first, since the same order would follow.
// A person's request is tried only once.
func (a *agent) conclude(ctx context.Context, failure error) {
	if ctx.Err() != nil {
		return
	}
	outcome := protocol.Outcome{Request: protocol.OrderIn(a.self.get().Annotations).Request}
	if failure != nil {
		slog.Warn("the order failed", "error", failure)
		outcome.Failure = failure.Error()
	}
	a.status.update(func(b *protocol.InstanceStatus) { b.Failure = outcome.Failure })
	changes := map[string]*string{protocol.OrderAnnotation: nil}
	if outcome.Request != "" {
		changes[protocol.OutcomeAnnotation] = new(protocol.Encode(&outcome))
	} else if failure != nil {
		inpod.Pause(ctx, retryDelay)
	}
	seen := a.self.get()
	for a.annotateAll(ctx, changes) != nil && ctx.Err() == nil {
		inpod.Pause(ctx, time.Second)
	}
	a.awaitOutcome(ctx, func(pod *corev1.Pod) bool { return pod != seen && !hasOrder(pod) })
}

func (a *agent) carryOut(ctx context.Context, order protocol.Order) error {
	status := patroni.StatusOf(a.self.get())
	switch {
	case order.Action == protocol.Restart && len(status.PendingRestart) > 0:
		undo := a.stepAside(ctx)
		err := a.commands.Restart(ctx)
		if a.health.leaving.Store(false); err != nil {
			undo()
			return err
		}
		a.awaitOutcome(ctx, func(pod *corev1.Pod) bool {
			now := patroni.StatusOf(pod)
			return now.Running() && !reflect.DeepEqual(now.PendingRestart, status.PendingRestart)
		})
	case order.Action == protocol.Switchover && status.Leads():
		if !slices.Contains(a.status.read().CaughtUp, order.Candidate) {
			return fmt.Errorf("%s has fallen behind", order.Candidate)
		}
		undo := a.stepAside(ctx)
		if err := a.commands.Switchover(ctx, a.pod, order.Candidate); err != nil {
			undo()
			return err
		}
		a.awaitOutcome(ctx, func(pod *corev1.Pod) bool { return !patroni.StatusOf(pod).Leads() })
	case order.Action == protocol.Rebuild && order.Request != "":
		return errors.New("it has become the primary")
	case !slices.Contains([]protocol.Action{protocol.Restart, protocol.Switchover, protocol.Rebuild}, order.Action):
		return fmt.Errorf("this member's agent does not know the order %q", order.Action)
	}
	return nil
}

func (a *agent) awaitOutcome(ctx context.Context, shown func(*corev1.Pod) bool) {
	a.self.awaitAtMost(ctx, outcomeTimeout, shown)
}
