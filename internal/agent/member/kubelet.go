package member

import (
	"context"
	"errors"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// kubeletGoneAfter is how long the probes must have stayed away.
const kubeletGoneAfter = 5 * probePeriod

// leaveDeadKubelet hands over when Kubernetes has taken the primary out of its Service because the
// kubelet is silent. Patroni would keep the lock. The operator is not asked: it may be on the same node.
func (a *agent) leaveDeadKubelet(ctx context.Context) {
	for a.self.await(ctx, func(pod *corev1.Pod) bool {
		return !isReady(pod) && a.health.unprobedFor() > kubeletGoneAfter && len(a.status.read().CaughtUp) > 0 && patroni.StatusOf(pod).Leads()
	}) {
		candidate, err := a.readyReplica(ctx)
		if err == nil {
			slog.Warn("the kubelet is silent, so another member takes over", "candidate", candidate)
			err = a.carryOut(ctx, protocol.Order{Action: protocol.Switchover, Candidate: candidate})
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot hand over from a node whose kubelet is silent", "error", err)
			inpod.Pause(ctx, retryDelay)
		}
	}
}

func (a *agent) readyReplica(ctx context.Context) (string, error) {
	for _, name := range a.status.read().CaughtUp {
		if pod, err := a.pods.Get(ctx, name, metav1.GetOptions{}); err == nil && isReady(pod) && pod.DeletionTimestamp == nil {
			return name, nil
		}
	}
	return "", errors.New("no replica is ready and has caught up")
}
