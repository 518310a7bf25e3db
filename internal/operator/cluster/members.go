package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// ObserveMembers reads a resource and enough of its objects to know its members and the next step.
// That takes no right to Secrets, and so gives neither Facts nor a Verdict.
func ObserveMembers(ctx context.Context, reader client.Reader, name client.ObjectKey) (*Observed, error) {
	resource := &v1.Postgres{}
	if err := reader.Get(ctx, name, resource); err != nil {
		return nil, fmt.Errorf("reading Postgres %s in the namespace %s: %w", name.Name, name.Namespace, err)
	}
	return Observe(ctx, ByLabel(reader, name, StatefulSetKind, PodKind, ConfigMapKind, ClaimKind), resource, time.Now())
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

// Members are those that there are to be, and any other that still has a pod, by ordinal.
func (o *Observed) Members() []Member {
	members, wanted := []Member{}, either(o.isStopped(), 0, o.replicas())
	for ordinal := range mostMembers {
		if ordinal < wanted || o.Pods[ordinal] != nil {
			members = append(members, o.member(ordinal))
		}
	}
	return members
}

func (o *Observed) member(ordinal int) Member {
	pod, primary := o.Pods[ordinal], o.Primary()
	member := Member{Name: o.memberName(ordinal), Serves: o.phase(pod) == planner.Healthy}
	if !member.Serves {
		member.Trouble = trouble(pod)
	}
	if pod == nil {
		return member
	}
	member.Primary, member.Node = pod == primary, pod.Spec.NodeName
	member.PodOutdated, member.PendingParameters = o.isOutdated(pod), patroni.StatusOf(pod).PendingParameters()
	if primary != nil && !member.Primary {
		member.CaughtUp = slices.Contains(protocol.StatusIn(primary.Annotations).CaughtUp, pod.Name)
		// Each reports in its own time, so a replica can seem to be ahead.
		if ahead, own := patroni.PositionOf(primary), patroni.PositionOf(pod); ahead > 0 && own > 0 {
			member.LagBytes = new(ahead - min(ahead, own))
		}
	}
	return member
}
