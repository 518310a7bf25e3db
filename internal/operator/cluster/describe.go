package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Read returns the state of a cluster from enough of its objects to know its members and the next step.
// That takes no right to Secrets, and so gives neither Facts nor a Verdict.
func Read(ctx context.Context, reader client.Reader, name client.ObjectKey) (State, error) {
	resource := &v1.Postgres{}
	if err := reader.Get(ctx, name, resource); err != nil {
		return State{}, fmt.Errorf("reading Postgres %s in the namespace %s: %w", name.Name, name.Namespace, err)
	}
	observed, err := Observe(ctx, ByLabel(reader, name, kube.StatefulSetKind, kube.PodKind, kube.ConfigMapKind, kube.ClaimKind), resource, time.Now())
	if err != nil {
		return State{}, err
	}
	return StateOf(observed), nil
}

// Member is one member as a person sees it.
type Member struct {
	Name    string `json:"name"`
	Primary bool   `json:"primary"`
	Serves  bool   `json:"serves"`
	// Trouble says why it does not serve.
	Trouble string `json:"trouble,omitempty"`
	Node    string `json:"node,omitempty"`
	// CaughtUp is true for a replica that could take over now.
	CaughtUp bool `json:"caughtUp"`
	// LagBytes is the WAL that a replica has yet to receive, if that is known.
	LagBytes *uint64 `json:"lagBytes,omitempty"`
	// PodOutdated and PendingParameters are what waits for a restart.
	PodOutdated       bool     `json:"podOutdated"`
	PendingParameters []string `json:"pendingParameters,omitempty"`
}

// Describe lists the members that there are to be, and any other that still has a pod, by ordinal.
func (s State) Describe() []Member {
	described := []Member{}
	for ordinal := range s.Pins.OrdinalLimit() {
		if slices.Contains(s.Members.Ordinals, ordinal) && !s.Stopped || s.Members.Pods[ordinal] != nil {
			described = append(described, s.describe(ordinal))
		}
	}
	return described
}

func (s State) describe(ordinal int) Member {
	pod, primary := s.Members.Pods[ordinal], s.Members.Primary()
	member := Member{Name: s.Members.Name(ordinal), Serves: s.Members.Phase(pod) == planner.Healthy}
	if !member.Serves {
		member.Trouble = members.Trouble(pod)
	}
	if pod == nil {
		return member
	}
	member.Primary, member.Node = pod == primary, pod.Spec.NodeName
	member.PodOutdated, member.PendingParameters = s.Rollout.IsOutdated(pod), patroni.StatusOf(pod).PendingParameters()
	if primary != nil && !member.Primary {
		member.CaughtUp = slices.Contains(protocol.StatusIn(primary.Annotations).CaughtUp, pod.Name)
		// Each reports in its own time, so a replica can seem to be ahead.
		if ahead, own := patroni.PositionOf(primary), patroni.PositionOf(pod); ahead > 0 && own > 0 {
			member.LagBytes = new(ahead - min(ahead, own))
		}
	}
	return member
}
