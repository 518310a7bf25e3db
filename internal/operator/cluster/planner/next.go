package planner

import (
	"cmp"
	"slices"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// Next returns the next step, which is the zero Step if nothing is left to do.
func Next(c Cluster) Step {
	if step := c.repair(); step.Action != "" {
		return step
	}
	step := c.wanted()
	if step.Action == "" || step.Action == Wait {
		return step
	}
	if obstacle := c.obstacle(step); obstacle != "" {
		return step.waitFor(obstacle)
	}
	return step
}

func (s Step) waitFor(obstacle string) Step {
	return Step{Action: Wait, Goal: s.Goal, Subject: s.Subject, Why: s.Why + "; waiting, because " + obstacle}
}

// repair acts only on members that do not serve, or that a person has named, so it waits for no other.
func (c Cluster) repair() Step {
	primary, _ := c.find(func(m Member) bool { return m.Primary })
	serves := primary.Phase == Healthy && !primary.Ordered
	// A template that has yet to start once is not given to a member that may recover with its old one.
	unproven := c.has(func(m Member) bool { return m.Current && !m.Surplus && m.Phase <= Waiting && !m.AtStartupCheck })
	if broken, found := c.find(func(m Member) bool {
		return m.NewPod && !m.Fenced && (m.Phase == Waiting || !unproven && (m.Phase == Failing || m.Phase == Down && serves && !m.Ordered))
	}); found {
		return Step{ReplacePod, v1.ReasonRollingOut, broken.Name, "", broken.Name + " does not serve, and its pod is outdated"}
	}
	// Each clone reads all of the primary's data, so there is one at a time.
	busy := c.has(func(m Member) bool { return m.Phase == Cloning || m.Ordered && m.Phase != Away })
	if asked, found := c.find(func(m Member) bool { return m.Reinit && !m.Primary && !m.Fenced }); found && serves {
		step := Step{Rebuild, v1.ReasonRebuilding, asked.Name, "", "a rebuild of " + asked.Name + " was requested"}
		if busy {
			return step.waitFor("a clone or an order is under way")
		}
		return step
	}
	if stuck, found := c.find(func(m Member) bool { return m.Stuck && !m.Primary && !m.Surplus && m.isDown() }); found && serves && !busy {
		return Step{Rebuild, v1.ReasonRebuilding, stuck.Name, "", stuck.Name + " cannot follow the primary with the data that it has"}
	}
	return Step{}
}

// wanted is the next step if all members serve. Replicas go first, so that one switchover is enough.
func (c Cluster) wanted() Step {
	primary, _ := c.find(func(m Member) bool { return m.Primary })
	replicas := c.replicas()
	if primary.Cordoned && replicas.has(func(m Member) bool { return !m.Cordoned }) {
		return c.switchover(primary, v1.ReasonLeavingNode, primary.Name+" is the primary, and its node is cordoned")
	}
	// The last ordinal goes first, and before it any replica that is of little use anyway.
	slices.Reverse(replicas.Members)
	slices.SortStableFunc(replicas.Members, func(a, b Member) int { return count(a.CaughtUp) - count(b.CaughtUp) })
	for _, replica := range replicas.Members {
		if replica.NewPod {
			return Step{ReplacePod, v1.ReasonRollingOut, replica.Name, "", "the pod of " + replica.Name + " is outdated"}
		}
		// Before the primary has a lowered limit, a restart would have to be repeated.
		if replica.Raised || (replica.Restart || replica.Lowered) && !primary.Lowered {
			return Step{Restart, v1.ReasonRestarting, replica.Name, "", "a parameter needs a restart of " + replica.Name}
		}
	}
	alone := len(replicas.Members) == 0
	switch {
	case primary.Surplus && primary.Leaving:
		return c.switchover(primary, v1.ReasonMovingVolumes, primary.Name+" is the primary, and the last on its old volumes")
	case primary.Surplus:
		return c.switchover(primary, v1.ReasonScalingDown, primary.Name+" is the primary, and a scale-down is to remove it")
	case primary.NewPod && alone:
		return Step{ReplacePod, v1.ReasonRollingOut, primary.Name, "", "the pod of " + primary.Name + ", the only member, is outdated"}
	case primary.NewPod:
		return c.switchover(primary, v1.ReasonRollingOut, "the pod of "+primary.Name+", the primary, is outdated")
	case primary.Lowered:
		// Whoever took over would still have the old limit, which it cannot shed as a replica.
		return Step{Restart, v1.ReasonRestarting, primary.Name, "", "a lowered limit needs a restart of " + primary.Name + " as the primary"}
	case primary.Restart && alone:
		return Step{Restart, v1.ReasonRestarting, primary.Name, "", "a parameter needs a restart of " + primary.Name + ", the only member"}
	case primary.Restart:
		return c.switchover(primary, v1.ReasonRestarting, "a parameter needs a restart of "+primary.Name+", the primary")
	case c.isRequested():
		// It comes last, so that no other switchover has to follow it.
		return c.switchover(primary, v1.ReasonSwitchingOver, "a switchover from "+primary.Name+" was requested")
	case len(c.Retired) > 0:
		return Step{DeleteClaim, v1.ReasonScalingDown, c.Retired[0], "", "a scale-down retired " + c.Retired[0] + ", and the deletion policy is Delete"}
	}
	return Step{}
}

func (c Cluster) switchover(primary Member, goal string, why string) Step {
	step := Step{Action: Switchover, Goal: goal, Subject: primary.Name, Why: why}
	// A member on a cordoned node would have to hand over again, unless all are on one.
	hasRefuge := c.replicas().has(func(m Member) bool { return !m.Cordoned })
	candidates := slices.DeleteFunc(c.replicas().Members, func(m Member) bool {
		return m.Phase != Healthy || !m.CaughtUp || m.Cordoned && hasRefuge
	})
	// A switchover that is due anyway meets a request too, but a drain does not wait for that.
	if asked := c.requestedAmong(candidates); len(asked) > 0 || c.isRequested() && goal != v1.ReasonLeavingNode {
		candidates = asked
	}
	if len(candidates) == 0 {
		return step.waitFor(cmp.Or(c.obstacle(step), "no replica that could take over has caught up"))
	}
	lacking := candidates[0]
	if candidates = slices.DeleteFunc(candidates, func(m Member) bool { return m.LackedSlot != "" }); len(candidates) == 0 {
		return step.waitFor(lacking.Name + " has no copy of the slot " + lacking.LackedSlot + " yet")
	}
	// So would one that has yet to be restarted, or moved.
	unrest := func(m Member) int { return count(m.NewPod || m.Restart || m.Leaving) }
	step.Candidate = slices.MinFunc(candidates, func(a, b Member) int { return unrest(a) - unrest(b) }).Name
	step.Why += "; " + step.Candidate + " takes over"
	return step
}

// obstacle says why nothing that serves may be disturbed now.
func (c Cluster) obstacle(step Step) string {
	for _, m := range c.Members {
		switch {
		case m.Surplus && !m.Primary:
		case m.Phase != Healthy:
			return m.Name + " does not serve"
		case m.Ordered:
			return m.Name + " is not through with the last step"
		}
	}
	if !c.has(func(m Member) bool { return m.Primary }) {
		return "no member is the primary"
	}
	if c.Settling && step.Goal != v1.ReasonLeavingNode {
		return "a change has yet to reach all members"
	}
	subject, _ := c.find(func(m Member) bool { return m.Name == step.Subject })
	if step.Action == Restart && subject.Lowered && !subject.Primary && !subject.CaughtUp {
		// It learns from the WAL that the primary's limit is lower.
		return subject.Name + " has yet to catch up"
	}
	if lagging, found := c.replicas().find(func(m Member) bool { return !m.CaughtUp }); found && subject.CaughtUp {
		return lagging.Name + " has yet to catch up"
	}
	return ""
}

// replicas are those that stay.
func (c Cluster) replicas() Cluster {
	return Cluster{Members: slices.DeleteFunc(slices.Clone(c.Members), func(m Member) bool { return m.Primary || m.Surplus })}
}

func (c Cluster) find(matches func(Member) bool) (Member, bool) {
	if at := slices.IndexFunc(c.Members, matches); at >= 0 {
		return c.Members[at], true
	}
	return Member{}, false
}

func (c Cluster) has(matches func(Member) bool) bool { return slices.ContainsFunc(c.Members, matches) }

func (m Member) isDown() bool { return m.Phase == Down || m.Phase == Failing }

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
