// Package move takes the members to new volumes, for a change of spec.storage that cannot be made in place.
//
// A claim has its name from its member's ordinal, so new volumes come with new members. One is added, and an
// old one stops once that has caught up, until the primary is the last and hands over. The pins store the State.
//
// A StatefulSet has one run of ordinals and one list of claims, and creates no further pod while an earlier
// one lacks a claim of that list. So for the time of a move it has no pods, and the operator runs them.
package move

import (
	"slices"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
)

// State is stored from the beginning of a move to its end.
type State struct {
	// To is the layout at the end. It is the former one again if the edit was taken back.
	To volumes.Layout `json:"to"`
	// Added is the first ordinal that the move has added. Those before it have the layout at which it began.
	Added int `json:"added"`
	// Members are the ordinals that are to have a pod now, in order.
	Members []int    `json:"members"`
	Former  []Former `json:"former,omitempty"`
	// RestartedAt is the request for a restart that the StatefulSet had, and that its successor gets too.
	RestartedAt string `json:"restartedAt,omitempty"`
}

// Former is a member that has been told to stop, and whose pod or volumes have yet to go.
type Former struct {
	Ordinal int `json:"ordinal"`
	// MayMatter is true if its volumes may hold commits that no other has.
	MayMatter bool `json:"mayMatter,omitempty"`
	// IsLast is true for the last with the old layout.
	IsLast bool `json:"isLast,omitempty"`
}

// WithFormer are the ordinals that may have a pod, in order.
func (s *State) WithFormer() []int {
	all := slices.Clone(s.Members)
	for _, former := range s.Former {
		all = append(all, former.Ordinal)
	}
	return slices.Sorted(slices.Values(all))
}

// Highest is the greatest ordinal that it names, or zero for nil.
func (s *State) Highest() int {
	if s == nil {
		return 0
	}
	return slices.Max(append(s.WithFormer(), s.To.First))
}

// Split returns the members that stay, and those that leave the layout at which the move began. Any other was added for an edit that no longer stands.
func (s *State) Split(wanted members.Range) (staying, old []int) {
	for _, ordinal := range s.Members {
		if wanted.Has(ordinal) {
			staying = append(staying, ordinal)
		} else if ordinal < s.Added {
			old = append(old, ordinal)
		}
	}
	return staying, old
}

// Move is all that the next step of a move depends on.
type Move struct {
	Resource *v1.Postgres
	// From is the pinned layout, and State the stored one or nil.
	From    volumes.Layout
	State   *State
	Volumes volumes.Volumes
	Rollout rollout.Rollout
	// Obstacle is what must be true before a move can begin, or "".
	Obstacle string
}
