package cluster

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
)

func (s State) update() update.Update {
	pending, _, _ := s.restartPending()
	return update.Update{
		Resource: s.Resource, Pins: s.Pins, Assignment: s.observed.Assignment, Rollout: s.Rollout,
		IsPending: pending != "", IsHeld: s.Rollout.HoldsAny() || s.poolers().AnyPaused() && !s.Rollout.Status.Released,
	}
}

// withTurn amends the pins to store, if the cluster has a turn in a PostgresUpdate or is in one.
func (s State) withTurn(next pins.Pins) pins.Pins {
	if !s.observed.Assignment.HasTurn && s.Pins.Update.Phase != pins.Updating && len(s.Pins.Update.Abandoned) == 0 {
		return next
	}
	action := s.Step().Action
	return s.update().Next(next, s.Verdict(), action != "" && action != planner.Wait)
}

// tellWaves hands the cluster's standing to the PostgresUpdates, and has an Event for each new phase of its turn.
func (r *Reconciler) tellWaves(ctx context.Context, pass *engine.Pass, done result) {
	if r.Waves == nil {
		return
	}
	state := done.state
	// Until Kubernetes has seen this operator's templates, and Patroni its settings, a cluster seems to need no restart.
	_, isRefused := engine.Refusal(done.applyErr)
	isSettled := (done.applyErr == nil || isRefused) && !pass.Changed(kube.StatefulSetKind, kube.DeploymentKind, kube.ConfigMapKind) &&
		state.Settings.Settling <= 0 && (state.Members.StatefulSet == nil || state.Members.IsRevisionKnown())
	standing, record := state.update().Standing(), state.Pins.Update
	former, wasKnown := r.Waves.Note(client.ObjectKeyFromObject(pass.Resource), standing, isSettled)
	if !wasKnown || former.Phase == standing.Phase {
		return
	}
	about := "PostgresUpdate " + record.By + ", " + cmp.Or(record.Image, "held restarts") + ": "
	switch record.Phase {
	case pins.Updating:
		pass.Event(ctx, corev1.EventTypeNormal, "UpdateBegun", about+"it is this cluster's turn")
	case pins.Updated:
		pass.Event(ctx, corev1.EventTypeNormal, "Updated", about+"all members serve")
	case pins.UpdateWithdrawn:
		pass.Event(ctx, corev1.EventTypeNormal, "UpdateWithdrawn", about+"the cluster is left alone now, and keeps "+standing.Image)
	case pins.UpdateFailed:
		pass.Event(ctx, corev1.EventTypeWarning, "UpdateFailed", about+record.Failure+"; the cluster keeps "+standing.Image)
	}
}
