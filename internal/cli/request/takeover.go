package request

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/online"
)

// TakeOver asks for the cutover of a takeover. However it ends, it withdraws the request, which until the promotion brings the old cluster back.
func (r Requester) TakeOver(ctx context.Context) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err != nil {
		return "", err
	}
	if first.Resource.Spec.Paused || first.Resource.Spec.Hibernated {
		return "", errors.New("it is paused or hibernated")
	}
	request := rand.Text()
	if err := r.annotate(ctx, first.Resource, online.RequestAnnotation, request); err != nil {
		return "", err
	}
	outcome, err := r.follow(ctx, first, func(_ context.Context, now cluster.State) (string, bool, error) {
		switch state, status := now.Pins.Takeover, now.Resource.Status; {
		case state.Phase.IsOneWay() && status.Standby == nil && meta.IsStatusConditionTrue(status.Conditions, v1.ConditionReady):
			return now.Members.Leader + " is the primary, under the old Services and Secrets", true, nil
		case state.Request == request && state.Failure != "":
			return "", false, errors.New("it gave up, and the old cluster goes on: " + state.Failure)
		default:
			return doing(status.Progress), false, nil
		}
	})
	switch failure := r.withdraw(ctx, first.Resource, online.RequestAnnotation, request); {
	case err != nil && failure != nil:
		return "", fmt.Errorf("%w; the request stands until you remove the annotation %s: %w", err, online.RequestAnnotation, failure)
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%w; the request is withdrawn, and the old cluster goes on unless it has stopped for good", err)
	}
	return outcome, err
}
