package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Fence stops PostgreSQL in a replica. A request that turns out to be unsafe is withdrawn, so that it does not act later.
func (r Requester) Fence(ctx context.Context, member string) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err == nil {
		err = first.CanFence(member)
	}
	if err == nil && !first.Members.IsFenced(member) {
		err = r.annotate(ctx, first.Resource, cluster.FenceAnnotation(member), cluster.FenceValue)
	}
	if err != nil {
		return "", err
	}
	var refusal error
	outcome, err := r.follow(ctx, first, func(_ context.Context, now cluster.State) (string, bool, error) {
		if refusal = now.CanFence(member); refusal != nil {
			return "", false, refusal
		}
		return lookAtFence(now, member)
	})
	switch {
	case refusal != nil:
		return "", errors.Join(err, r.withdraw(ctx, first.Resource, cluster.FenceAnnotation(member), cluster.FenceValue))
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%w; the request stands, until: %s", err, first.Members.LiftCommand(member))
	}
	return outcome, err
}

func lookAtFence(now cluster.State, member string) (text string, done bool, err error) {
	switch pod := now.Members.Pods[now.Members.Ordinal(member)]; {
	case !slices.Contains(now.AskedFences(), member):
		return "", false, errors.New("somebody has lifted the fence")
	case pod == nil || !protocol.StatusIn(pod.Annotations).Fenced || members.IsReady(pod):
		return doing(now.Resource.Status.Progress), false, nil
	}
	text = "PostgreSQL is stopped in " + member + ", until: " + now.Members.LiftCommand(member)
	if durable := meta.FindStatusCondition(now.Resource.Status.Conditions, v1.ConditionDurable); durable != nil && durable.Reason == v1.ReasonOneCopy {
		text += "\nMeanwhile " + durable.Message
	}
	return text, true, nil
}

// Lift ends a fence, and waits until the member serves.
func (r Requester) Lift(ctx context.Context, member string) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err != nil {
		return "", err
	}
	ordinal := first.Members.Ordinal(member)
	switch {
	case slices.Contains(first.AskedFences(), member):
	case first.Members.Has(member):
		return member + " is not fenced", nil
	default:
		return "", errors.New(member + " is not a member")
	}
	if err := r.withdraw(ctx, first.Resource, cluster.FenceAnnotation(member), cluster.FenceValue); err != nil {
		return "", err
	}
	outcome, err := r.follow(ctx, first, func(_ context.Context, now cluster.State) (string, bool, error) {
		switch pod := now.Members.Pods[ordinal]; {
		case slices.Contains(now.AskedFences(), member):
			return "", false, errors.New("somebody has fenced it again")
		case !first.Members.IsFenced(member), now.Stopped, now.Resource.Spec.Paused, !now.Members.Wanted.Has(ordinal):
			return "the request for a fence of " + member + " is withdrawn", true, nil
		case now.Members.Phase(pod) == planner.Healthy:
			return member + " serves again", true, nil
		}
		return member + " " + now.Members.Cause(member).Text, false, nil
	})
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("%w; the fence is lifted all the same", err)
	}
	return outcome, err
}
