package protocol

// OrderAnnotation, on a member's pod, holds an Order. The agent removes it when it has finished.
const OrderAnnotation = "pgsteady.io/order"

// Action is what an Order asks for.
type Action string

// The actions. Each may be repeated without harm.
const (
	// Restart restarts PostgreSQL in its pod, if a parameter still needs that.
	Restart Action = "Restart"
	// Switchover hands the primary's role to the candidate, if this member still has it.
	Switchover Action = "Switchover"
	// Rebuild sets the data aside and clones the primary, if this member is still stuck, or is a replica of which a person asks that.
	Rebuild Action = "Rebuild"
)

// Order is what the operator asks of a member.
type Order struct {
	Action    Action `json:"action"`
	Candidate string `json:"candidate,omitempty"`
	// Request identifies a person's request for a Rebuild.
	Request string `json:"request,omitempty"`
}

// OutcomeAnnotation, on a member's pod, holds an Outcome. The agent sets it in the write that removes the order.
const OutcomeAnnotation = "pgsteady.io/outcome"

// Outcome is what came of the last Order with a Request.
type Outcome struct {
	Request string `json:"request"`
	Failure string `json:"failure,omitempty"`
}

// OutcomeIn reads the outcome from a pod's annotations. It is empty if there is none.
func OutcomeIn(annotations map[string]string) Outcome {
	return DecodeOrZero[Outcome](annotations[OutcomeAnnotation])
}

// OrderIn reads the order from a pod's annotations. It is empty if there is none.
func OrderIn(annotations map[string]string) Order {
	return DecodeOrZero[Order](annotations[OrderAnnotation])
}
