package planner

import "slices"

// Request asks for a switchover.
type Request struct {
	// To is the member that is to take over, or empty for any.
	To string
}

// Refusal says why the Request cannot be met however long it waits, or returns "". Such a request is ignored.
func (c Cluster) Refusal() string {
	named, exists := c.find(func(m Member) bool { return m.Name == c.Request.To })
	switch replicas := c.replicas().Members; {
	case c.Request.To != "" && !exists:
		return c.Request.To + " is not a member"
	case named.Primary:
		return named.Name + " is the primary already"
	case named.Surplus:
		return "a scale-down is to remove " + named.Name
	case len(replicas) == 0:
		return "there is no replica that could take over"
	case len(c.requestedAmong(replicas)) == 0:
		return "the new primary would be on a cordoned node, and have to move again"
	}
	return ""
}

func (c Cluster) isRequested() bool { return c.Request != nil && c.Refusal() == "" }

// requestedAmong returns those replicas that would meet the Request for good.
func (c Cluster) requestedAmong(replicas []Member) []Member {
	hasRefuge := c.has(func(m Member) bool { return !m.Cordoned && !m.Surplus })
	return slices.DeleteFunc(slices.Clone(replicas), func(m Member) bool {
		return c.Request == nil || c.Request.To != "" && m.Name != c.Request.To || m.Cordoned && hasRefuge
	})
}
