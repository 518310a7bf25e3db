package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	// Until is the Unix time by which it must have begun, since the command may die without withdrawing it.
	Until int64 `json:"until"`
}

// ReinitPatience is how long a request lasts.
const ReinitPatience = 15 * time.Minute

// AskedReinit is what the annotation holds. It is empty if there is none.
func (s State) AskedReinit() Reinit {
	return protocol.DecodeOrZero[Reinit](s.Resource.Annotations[ReinitAnnotation])
}

// IsReinitOpen is true until the pod that a request names has carried it out or has gone, or the request has expired.
func (s State) IsReinitOpen(request Reinit) bool {
	pod := s.Members.Pods[s.Members.Ordinal(request.Member)]
	return request.ID != "" && s.Members.Now.Unix() < request.Until && pod != nil && pod.UID == request.Pod && protocol.OutcomeIn(pod.Annotations).Request != request.ID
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
	case phase == planner.Away, phase == planner.Waiting, s.Members.IsOutOfReach(name):
		return fmt.Errorf("%s %s, and so takes no order", name, s.Members.Cause(name).Text)
	case phase == planner.Healthy && len(s.Members.Troubles()) > len(s.Members.Fenced):
		return errors.New(name + " serves, and another replica does not; repair or fence that one first")
	}
	return nil
}

// withdrawnOrders are the pods with an order for a request that no longer stands. An agent that was away would obey it on its return.
func (s State) withdrawnOrders() []*corev1.Pod {
	asked := s.AskedReinit()
	return slices.DeleteFunc(s.Members.Sorted(), func(pod *corev1.Pod) bool {
		request := protocol.OrderIn(pod.Annotations).Request
		return request == "" || request == asked.ID && s.IsReinitOpen(asked)
	})
}

// orderFor is the order that carries out a step.
func (s State) orderFor(step planner.Step) protocol.Order {
	order := protocol.Order{Action: protocol.Action(step.Action), Candidate: step.Candidate}
	if request := s.dueReinit(); step.Action == planner.Rebuild && step.Subject == request.Member {
		order.Request = request.ID
	}
	return order
}
