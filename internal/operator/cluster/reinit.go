package cluster

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// ReinitAnnotation on a resource holds a Reinit.
const ReinitAnnotation = "pgsteady.io/reinit"

// Reinit asks for one rebuild of one pod's data. The agent notes the outcome on that pod, so the
// request is met at most once, and the operator has nothing to remember.
type Reinit struct {
	ID     string    `json:"id"`
	Member string    `json:"member"`
	Pod    types.UID `json:"pod"`
}

// AskedReinit is what the annotation holds. It is empty if there is none.
func (s State) AskedReinit() Reinit {
	return protocol.DecodeOrZero[Reinit](s.Resource.Annotations[ReinitAnnotation])
}

// IsReinitOpen is true until the pod that a request names has carried it out, or has gone.
func (s State) IsReinitOpen(request Reinit) bool {
	pod := s.Members.Pods[s.Members.Ordinal(request.Member)]
	return request.ID != "" && pod != nil && pod.UID == request.Pod && protocol.OutcomeIn(pod.Annotations).Request != request.ID
}

// dueReinit is empty unless the request is open, and safe now.
func (s State) dueReinit() Reinit {
	if request := s.AskedReinit(); s.IsReinitOpen(request) && s.CanReinit(request.Member) == nil {
		return request
	}
	return Reinit{}
}

// CanReinit fails if the operator would not have a member cloned anew.
func (s State) CanReinit(name string) error {
	if err := s.canDoWithout(name); err != nil {
		return err
	}
	switch phase := s.Members.Phase(s.Members.Pods[s.Members.Ordinal(name)]); {
	case s.Members.IsFenced(name):
		return fmt.Errorf("%s is fenced; end that first, with: %s", name, s.Members.LiftCommand(name))
	case s.Pins.Standby != source.NoStandby:
		return errors.New("it is a standby, whose replicas are not rebuilt; delete the claim and the pod of " + name)
	case phase == planner.Cloning:
		return errors.New(name + " is being cloned already")
	case phase == planner.Away, phase == planner.Waiting:
		return fmt.Errorf("%s %s, and so takes no order", name, s.Members.Cause(name).Text)
	case phase == planner.Healthy && len(s.Members.Troubles()) > len(s.Members.Fenced):
		return errors.New(name + " serves, and another replica does not; repair or fence that one first")
	}
	return nil
}

// orderFor is the order that carries out a step.
func (s State) orderFor(step planner.Step) protocol.Order {
	order := protocol.Order{Action: protocol.Action(step.Action), Candidate: step.Candidate}
	if request := s.dueReinit(); step.Action == planner.Rebuild && step.Subject == request.Member {
		order.Request = request.ID
	}
	return order
}
