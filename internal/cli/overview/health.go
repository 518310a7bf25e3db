package overview

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// Health is one word for how a cluster stands.
type Health string

// The values of Health.
const (
	// Down has had data, is meant to run, and has no primary that serves.
	Down Health = "Down"
	// Failing needs a person: it is stalled, or its WAL or its backups are in danger.
	Failing Health = "Failing"
	// Degraded lacks a member, or is otherwise not ready.
	Degraded Health = "Degraded"
	// Warning is ready, and has something that needs attention.
	Warning Health = "Warning"
	Healthy Health = "Healthy"
)

var worstFirst = []Health{Down, Failing, Degraded, Warning, Healthy}

func (h Health) rank() int { return slices.Index(worstFirst, h) }

// healthOf trusts the members before the conditions, which go stale while the operator is away.
func (o Overview) healthOf(state cluster.State) Health {
	status := state.Resource.Status
	leads := slices.ContainsFunc(o.Members, func(m cluster.Member) bool { return m.Primary && m.Serves })
	switch {
	case status.Initialized && !state.Stopped && state.Resource.DeletionTimestamp == nil && !leads:
		return Down
	case meta.IsStatusConditionTrue(status.Conditions, v1.ConditionStalled),
		status.Backup != nil && status.Backup.Last != nil && meta.IsStatusConditionFalse(status.Conditions, v1.ConditionArchiving),
		meta.IsStatusConditionFalse(status.Conditions, v1.ConditionVerified):
		return Failing
	case !o.Ready || o.serving() < len(o.Members):
		return Degraded
	case len(o.Attention) > 0:
		return Warning
	}
	return Healthy
}

func (o Overview) serving() (count int) {
	for _, member := range o.Members {
		if member.Serves {
			count++
		}
	}
	return count
}
