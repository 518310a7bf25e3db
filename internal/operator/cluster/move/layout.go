package move

import (
	"cmp"
	"slices"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
)

// aim is where the spec leads.
type aim struct {
	// from is the present layout, with what it can change in place. to is the one to move to.
	from, to volumes.Layout
	// cause is why the two differ, and refusal why to is not what the spec asks for.
	cause, refusal string
}

func (m Move) aim() (a aim) {
	set := m.Rollout.Members
	old := slices.DeleteFunc(slices.Clone(set.Ordinals), func(ordinal int) bool { return m.State != nil && ordinal >= m.State.Added })
	a.from, a.cause = m.Volumes.Follow(m.From, old)
	if m.State != nil && len(old) == 0 {
		a.from = m.From // With no volume left to contradict it, it would follow the spec.
	}
	a.to = a.from
	if state := m.State; state == nil && a.cause == "" || state != nil && a.cause == "" && len(old) > 0 && m.From.First+set.Wanted.Count <= state.Added {
		return a
	} else if state != nil && state.To.First != m.From.First {
		staying, _ := state.Split(set.Wanted)
		next, misfit := m.Volumes.Follow(state.To, staying)
		// With new ordinals, no claim has to be corrected while its pod waits for it.
		if misfit == "" && (next.WAL == nil) == (state.To.WAL == nil) && len(m.Volumes.Mistaken(next, staying)) == 0 {
			a.to = next
			return a
		}
		a.to = state.To
	}
	successor := m.Volumes.Successor(a.to, m.Volumes.NextFree(max(set.Wanted.End(), m.State.Highest()+1)))
	if a.refusal = m.Volumes.TooSmall(successor); a.refusal == "" {
		a.to = successor
	}
	return a
}

// Cause says why the members need new volumes, or returns "".
func (m Move) Cause() string { return m.aim().cause }

// Next returns the layout and the state to store in this pass. The state is nil outside a move.
func (m Move) Next() (volumes.Layout, *State) {
	a := m.aim()
	if m.State == nil {
		if a.cause == "" || a.refusal != "" || m.awaited() != "" {
			return a.from, nil
		}
		return a.from, &State{To: a.to, Added: a.to.First, Members: m.Rollout.Members.Ordinals, RestartedAt: m.Rollout.Request()}
	}
	next := *m.State
	next.To, next.RestartedAt = a.to, cmp.Or(m.Rollout.Request(), next.RestartedAt)
	if a.to.First != m.State.To.First {
		return a.from, &next // The members are judged by the new aim in the next pass.
	}
	m.State = &next
	if m.isThrough() {
		return a.to, nil
	}
	next.Members, next.Former = m.nextMembers()
	return a.from, &next
}

// awaited says what must be true before a move begins, or returns "".
func (m Move) awaited() string {
	set := m.Rollout.Members
	switch {
	case m.Obstacle != "":
		return m.Obstacle
	case !m.mayDisturb():
		return m.release()
	case len(set.Fenced) > 0:
		return "the fence of " + set.Fenced[0] + " is lifted"
	case !m.hasPrimary() || !set.IsRevisionKnown() || set.Any(members.HasOrder):
		return "a primary serves"
	}
	return ""
}

// mayDisturb is stricter than a rollout: a move can take hours, so where there are windows it keeps to them.
func (m Move) mayDisturb() bool {
	return m.Rollout.IsRequested() || m.Rollout.IsInWindow() || m.Rollout.IsAutomatic() && len(m.Rollout.Spec.Windows) == 0
}

// isThrough is true once a StatefulSet can have the members again.
func (m Move) isThrough() bool {
	set := m.Rollout.Members
	if !slices.Equal(m.State.Members, set.Wanted.Ordinals()) || len(m.State.Former) > 0 || set.StatefulSet == nil {
		return false
	}
	isUntouched := members.RangeOf(set.StatefulSet).Count > 0 && m.State.To.First == m.From.First
	return isUntouched || m.isPrepared()
}
