package members

import (
	"errors"
	"fmt"
	"slices"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
)

// CanDoWithout fails unless a member is a replica whose PostgreSQL can stop for long, at no risk to a commit.
func (s Set) CanDoWithout(name string, spec *v1.PostgresSpec) error {
	ordinal, primary := s.Ordinal(name), s.Primary()
	switch {
	case !s.Has(name):
		return errors.New(name + " is not a member")
	case len(s.Ordinals) == 1:
		return errors.New(name + " is the only member, and has the only copy of the data; raise spec.instances and switch over first")
	case name == s.Leader:
		return fmt.Errorf("%s is the primary; switch over first, with: pgsteady switchover %s", name, s.Cluster)
	case !s.Wanted.Has(ordinal):
		return errors.New("a scale-down or a move to new volumes is to remove " + name)
	case s.Phase(primary) != planner.Healthy:
		return errors.New("no primary serves, so " + name + " may have the only copy of acknowledged commits")
	case HasOrder(primary):
		return errors.New("the primary is restarting or switching over; wait for that")
	}
	others := slices.DeleteFunc(s.replicas(), func(other string) bool { return other == name })
	caughtUp := s.PrimaryStatus().CaughtUp
	ready := slices.DeleteFunc(slices.Clone(others), func(other string) bool {
		return !slices.Contains(caughtUp, other) || s.Phase(s.Pods[s.Ordinal(other)]) != planner.Healthy
	})
	switch replication := spec.Replication; {
	case replication.IsSynchronous() && replication.Strict && slices.Contains(s.Sync.Voters, name) && len(ready) < replication.Replicas():
		return errors.New("without " + name + ", spec.replication.strict would keep every commit waiting; add a replica, or unset that")
	// With votes, Patroni promotes no replica that lacks a commit.
	case !replication.IsSynchronous() && slices.Contains(caughtUp, name) && len(others) > 0 && len(ready) == 0:
		return fmt.Errorf("only %s has caught up, so a failover would promote a replica that lacks commits; wait for %s, or fence it first", name, others[0])
	}
	return nil
}

// replicas leaves out those that are fenced, which cannot be promoted.
func (s Set) replicas() (names []string) {
	for _, ordinal := range s.Ordinals {
		if name := s.Name(ordinal); name != s.Leader && !s.IsFenced(name) {
			names = append(names, name)
		}
	}
	return names
}

// IsOutOfReach is true for a member whose node has stopped reporting.
func (s Set) IsOutOfReach(name string) bool {
	pod := s.Pods[s.Ordinal(name)]
	return pod != nil && isOnSilentNode(pod)
}

// IsFenced is true from the moment at which a member is told to stop.
func (s Set) IsFenced(name string) bool { return slices.Contains(s.Fenced, name) }

// LiftCommand is what a person runs to end a fence.
func (s Set) LiftCommand(name string) string {
	return fmt.Sprintf("pgsteady fence -n %s %s %s --lift", s.Namespace, s.Cluster, name)
}
