package members

import (
	"cmp"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// NeedsPerson reports a replica that will not serve without help.
func (s Set) NeedsPerson() engine.Verdict {
	for _, pod := range s.Sorted() {
		if status := protocol.StatusIn(pod.Annotations); status.CannotRebuild != "" && s.Phase(pod) != planner.Healthy {
			return engine.Stalled(v1.ReasonCannotRebuild, "%s cannot follow the primary, and is not rebuilt: %s", pod.Name, status.CannotRebuild)
		}
	}
	return engine.Verdict{}
}

// Progress reports the planner's step, or else what keeps the members from being the wanted number that all serve.
// A member that fails gives the reason, unless a step is being taken all the same.
func (s Set) Progress(step planner.Step) engine.Verdict {
	troubles := s.Troubles()
	for _, pod := range s.Sorted() {
		if order := protocol.OrderIn(pod.Annotations); order.Action != "" {
			troubles = append(troubles, pod.Name+" is busy with a "+strings.ToLower(string(order.Action)))
		}
		if failure := protocol.StatusIn(pod.Annotations).Failure; failure != "" && pod.Name == step.Subject {
			troubles = append(troubles, "its last attempt failed: "+failure)
		}
	}
	withTroubles := func(first ...string) string { return strings.Join(append(first, troubles...), "; ") }
	switch failure := s.Failure(s.notServing()...); {
	case len(s.Fenced) > 0 && failure == "" && s.Primary() != nil && (step.Action == "" || step.Action == planner.Wait):
		return engine.Stalled(v1.ReasonFenced, "%s; rollouts and switchovers wait until: %s", withTroubles(), s.LiftCommand(s.Fenced[0]))
	case step.Action == planner.Wait:
		return engine.Reconciling(cmp.Or(failure, step.Goal), "%s", withTroubles(step.Why))
	case step.Action != "":
		return engine.Reconciling(step.Goal, "%s", withTroubles(step.Why))
	case s.Primary() == nil:
		return engine.Reconciling(cmp.Or(failure, v1.ReasonNoPrimary), "%s", withTroubles("no member is the primary"))
	case len(s.Ordinals) > s.Wanted.Count:
		return engine.Reconciling(cmp.Or(failure, v1.ReasonScalingDown), "%s", withTroubles("no member goes until the rest serve"))
	case len(troubles) > 0:
		return engine.Reconciling(cmp.Or(failure, v1.ReasonMembersNotReady), "%s", withTroubles())
	case len(s.Pods) > s.Wanted.Count:
		return engine.Reconciling(v1.ReasonScalingDown, "surplus members are stopping")
	}
	return engine.Verdict{}
}
