package member

import (
	"context"
	"errors"
	"log/slog"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A person's fence stops Patroni, and keeps the member at the start-up check. The watchdog's is in watchdog.go.

var errFenceAsked = errors.New("stopping for a fence")

func (a *agent) watchFence(ctx context.Context, stop context.CancelCauseFunc) {
	for a.orders.await(ctx, func(orders *corev1.ConfigMap) bool { return protocol.IsFenced(orders.Data, a.pod) && !a.leads() }) {
		// A primary whose node has just died still looks healthy to the operator, and its successor needs this member's vote.
		err := queryOnce(ctx, a.primary(), "SELECT true", new(bool))
		if err == nil {
			stop(errFenceAsked)
			return
		}
		slog.Warn("the fence waits until a primary answers", "error", err)
		inpod.Pause(ctx, retryDelay)
	}
}

// leads has the last word on a person's request, since this member may have been promoted after the operator looked.
func (a *agent) leads() bool {
	status := patroni.StatusOf(a.self.get())
	return status.Leads() && status.Running() || a.data.servesAsPrimary()
}

// followFence reports whether this member, in which nothing runs, is fenced.
func (w *waiter) followFence(ctx context.Context, orders *corev1.ConfigMap) (bool, error) {
	fenced := protocol.IsFenced(orders.Data, w.pod)
	if fenced == w.status.read().Fenced {
		return fenced, nil
	}
	if fenced {
		// In an outage of the API server, the primary needs the consent of each member whose address is in that annotation.
		if err := w.annotate(ctx, patroni.StatusAnnotation, nil); err != nil {
			return true, err
		}
		slog.Info("this member is fenced, and PostgreSQL stays stopped")
	}
	w.volume = nil // A person may have worked on the data.
	w.status.update(func(b *protocol.InstanceStatus) { b.Fenced = fenced })
	return fenced, nil
}
