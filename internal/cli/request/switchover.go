package request

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Switchover has a replica take over: the one named, or the operator's choice. However it ends, it
// withdraws the request, so that no primary moves hours after somebody gave up.
func (r Requester) Switchover(ctx context.Context, to string) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err != nil {
		return "", err
	}
	if primary := first.Members.Primary(); primary != nil && primary.Name == to {
		return to + " is the primary already", nil
	}
	if err := r.canSwitchOver(ctx, first, to); err != nil {
		return "", err
	}
	request := first.NewSwitchover(to)
	text := protocol.Encode(&request)
	if err := r.annotate(ctx, first.Resource, cluster.SwitchoverAnnotation, text); err != nil {
		return "", err
	}
	outcome, err := r.follow(ctx, first, func(ctx context.Context, now cluster.State) (string, bool, error) {
		return r.lookAtSwitchover(ctx, now, request)
	})
	failure := r.withdraw(ctx, first.Resource, cluster.SwitchoverAnnotation, text)
	switch {
	case err != nil && failure != nil:
		return "", fmt.Errorf("%w; the request stands until you remove the annotation %s: %w", err, cluster.SwitchoverAnnotation, failure)
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%w; the request is withdrawn, though a switchover that has begun runs to its end", err)
	}
	return outcome, err
}

func (r Requester) lookAtSwitchover(ctx context.Context, now cluster.State, request cluster.Switchover) (text string, done bool, err error) {
	switch primary := now.Members.Primary(); {
	case now.IsOpen(request) && now.AskedSwitchover() != request:
		err = errors.New("somebody has withdrawn or replaced the request")
	case now.IsOpen(request):
		err = r.canSwitchOver(ctx, now, request.To)
	case primary == nil:
	case primary.Name == request.From:
		err = fmt.Errorf("%s gave up the lock, and has taken it again", primary.Name)
	case request.To != "" && primary.Name != request.To:
		err = fmt.Errorf("%s has taken over, not %s", primary.Name, request.To)
	case now.Members.AllServe():
		return primary.Name + " is the primary, and all members serve", true, nil
	default:
		return primary.Name + " has taken over; waiting for the others to follow it", false, nil
	}
	return doing(now.Resource.Status.Progress), false, err
}

// canSwitchOver knows of cordons only with the right to read Nodes. The operator always does.
func (r Requester) canSwitchOver(ctx context.Context, state cluster.State, to string) error {
	state.Members.Cordoned = map[string]bool{}
	for _, pod := range state.Members.Pods {
		var node corev1.Node
		if pod.Spec.NodeName != "" && r.Client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node) == nil {
			state.Members.Cordoned[node.Name] = kube.IsDraining(&node)
		}
	}
	return state.CanSwitchOver(to)
}
