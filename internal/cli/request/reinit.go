package request

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Reinit has a replica set its data aside and clone the primary, if confirm agrees. However it ends, it
// withdraws the request, so that no rebuild begins hours after somebody gave up.
func (r Requester) Reinit(ctx context.Context, member string, confirm func() error) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err == nil {
		err = first.CanReinit(member)
	}
	if err == nil {
		err = confirm()
	}
	if err != nil {
		return "", err
	}
	request := cluster.Reinit{
		ID: rand.Text(), Member: member, Pod: first.Members.Pods[first.Members.Ordinal(member)].UID, Until: time.Now().Add(cluster.ReinitPatience).Unix(),
	}
	text := protocol.Encode(&request)
	if err := r.annotate(ctx, first.Resource, cluster.ReinitAnnotation, text); err != nil {
		return "", err
	}
	outcome, err := r.follow(ctx, first, func(_ context.Context, now cluster.State) (string, bool, error) { return lookAtReinit(now, request) })
	failure := r.withdraw(ctx, first.Resource, cluster.ReinitAnnotation, text)
	switch {
	case err != nil && failure != nil:
		return "", fmt.Errorf("%w; the request stands until you remove the annotation %s: %w", err, cluster.ReinitAnnotation, failure)
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%w; the request is withdrawn, though a rebuild that has begun runs to its end", err)
	}
	return outcome, err
}

func lookAtReinit(now cluster.State, request cluster.Reinit) (text string, done bool, err error) {
	name := request.Member
	pod := now.Members.Pods[now.Members.Ordinal(name)]
	if pod == nil || pod.UID != request.Pod {
		return "", false, errors.New("the pod of " + name + " has been replaced meanwhile; see how it stands with pgsteady status")
	}
	switch outcome, phase := protocol.OutcomeIn(pod.Annotations), now.Members.Phase(pod); {
	case protocol.OrderIn(pod.Annotations).Request == request.ID:
		return name + " stops, and sets its data aside", false, nil
	case outcome.Request != request.ID && now.AskedReinit() != request:
		return "", false, errors.New("somebody has withdrawn or replaced the request")
	case outcome.Request != request.ID && !now.IsReinitOpen(request):
		return "", false, fmt.Errorf("the rebuild has not begun within %.0f minutes, and the request has expired", cluster.ReinitPatience.Minutes())
	case outcome.Request != request.ID:
		return doing(now.Resource.Status.Progress), false, now.CanReinit(name)
	case outcome.Failure != "":
		return "", false, fmt.Errorf("%s is not rebuilt: %s", name, outcome.Failure)
	case phase == planner.Cloning:
		return name + " copies the primary's data", false, nil
	case phase != planner.Healthy:
		return name + " " + now.Members.Cause(name).Text, false, nil
	case !slices.Contains(now.Members.PrimaryStatus().CaughtUp, name):
		return name + " catches up", false, nil
	}
	text = name + " is rebuilt, and has caught up"
	if kept := protocol.StatusIn(pod.Annotations).Kept; kept != "" {
		text += "; " + kept + " has old data, which may hold commits that the primary lacks"
	}
	return text, true, nil
}
