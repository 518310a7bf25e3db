package request

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/repository"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/restore"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Restore rewinds the cluster in place. It checks the target, and calls confirm with what it found before it asks for anything.
// If the wait ends before the point of no return, it withdraws the request, so that no cluster is rewound after somebody gave up.
func (r Requester) Restore(ctx context.Context, target protocol.Target, confirm func(from protocol.Backup) error) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err == nil {
		err = first.CanRestore()
	}
	if err != nil {
		return "", err
	}
	from, err := r.locate(ctx, first, target)
	if err == nil {
		err = confirm(from)
	}
	if err != nil {
		return "", fmt.Errorf("nothing is restored: %w", err)
	}
	request := restore.Request{ID: newID(), Target: target, UID: first.Resource.UID, After: first.Pins.Restore.ID}
	text := protocol.Encode(&request)
	if err := r.annotate(ctx, first.Resource, restore.RequestAnnotation, text); err != nil {
		return "", err
	}
	outcome, err := r.follow(ctx, first, func(_ context.Context, now cluster.State) (string, bool, error) { return lookAtRestore(now, request) })
	failure := r.withdraw(ctx, first.Resource, restore.RequestAnnotation, text)
	switch {
	case err != nil && failure != nil:
		return "", fmt.Errorf("%w; the request stands until you run this command with --cancel: %w", err, failure)
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%w; the request is withdrawn, though a restore for which the members have stopped runs to its end: see status.restore", err)
	}
	return outcome, err
}

func (r Requester) locate(ctx context.Context, state cluster.State, target protocol.Target) (protocol.Backup, error) {
	r.Progress("looking in the repository for " + target.String())
	return repository.Locate(ctx, r.Server, state, target)
}

func newID() string { return strings.ToLower(rand.Text()[:10]) }

func lookAtRestore(now cluster.State, request restore.Request) (text string, done bool, err error) {
	status := cmp.Or(now.Resource.Status.Restore, &v1.RestoreStatus{})
	switch phase := protocol.RestorePhase(status.Phase); {
	case status.ID != request.ID && now.Pins.Restore.ID != request.ID && (restore.Asked(now.Resource).ID != request.ID || now.Pins.Restore.ID != request.After):
		return "", false, errors.New("somebody has withdrawn or replaced the request")
	case status.ID != request.ID:
		return unheard, false, nil
	case phase == protocol.RestoreFailed || phase == protocol.RestoreCancelled:
		return "", false, errors.New(status.Message)
	case phase == protocol.RestoreBuilding || phase == protocol.RestoreStopping:
		return status.Message, false, nil
	case phase != protocol.RestoreCompleted || !now.Members.AllServe():
		return "on the restored data: " + doing(now.Resource.Status.Progress), false, nil
	}
	text = now.Resource.Name + " is at " + status.Target + "; " + status.Message
	if status.Undo != "" {
		text += fmt.Sprintf("\nTo undo this: pgsteady restore %s -n %s --time %s", now.Resource.Name, now.Resource.Namespace, status.Undo)
	}
	return text, true, nil
}

// CancelRestore withdraws the request of a command that no longer runs.
func (r Requester) CancelRestore(ctx context.Context) (string, error) {
	first, err := cluster.Read(ctx, r.Client, r.Cluster)
	if err != nil {
		return "", err
	}
	if !first.Pins.Restore.IsUnderWay() && restore.Asked(first.Resource).After != first.Pins.Restore.ID || first.Resource.Annotations[restore.RequestAnnotation] == "" {
		return "", errors.New("no restore has been asked for")
	}
	if err := r.withdraw(ctx, first.Resource, restore.RequestAnnotation, first.Resource.Annotations[restore.RequestAnnotation]); err != nil {
		return "", err
	}
	return r.follow(ctx, first, func(_ context.Context, now cluster.State) (string, bool, error) {
		if state := now.Pins.Restore; state.ID == restore.Asked(first.Resource).ID && !state.Switched.IsZero() {
			return "", false, errors.New("it is too late, and the restore runs to its end; status.restore then says how to undo it")
		}
		if now.Pins.Restore.IsUnderWay() {
			return unheard, false, nil
		}
		return "the request is withdrawn, and the data is as it was", true, nil
	})
}
