package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Held says why a move is needed and has not begun, or returns "". wait is the time until the next window.
func (m Move) Held() (message string, wait time.Duration) {
	if m.State != nil {
		return "", 0
	}
	a, awaited := m.aim(), m.awaited()
	if a.cause == "" || a.refusal != "" || awaited == "" {
		return "", 0
	}
	wait, _ = m.Rollout.NextWindow()
	message = "the members need new volumes, because " + a.cause
	if size := m.Volumes.DataSize(); size > 0 {
		message += ", and each will copy about " + volumes.Amount(size)
	}
	return message + "; that is held until " + awaited, wait
}

func (m Move) release() string {
	set := m.Rollout.Members
	command := fmt.Sprintf("you run: pgsteady restart -n %s %s", set.Namespace, set.Cluster)
	if wait, exists := m.Rollout.NextWindow(); exists {
		return "the window at " + set.Now.Add(wait).UTC().Format("Mon 15:04 MST") + ", or " + command
	}
	return command
}

// Status is nil outside a move.
func (m Move) Status() *v1.MoveStatus {
	if m.State == nil {
		return nil
	}
	set := m.Rollout.Members
	status := &v1.MoveStatus{Phase: v1.MoveRetiring, Moved: int32(len(m.where(func(ordinal int) bool { return set.Wanted.Has(ordinal) && m.serves(ordinal) })))}
	switch leaving := m.leaving(); {
	case !m.isPrepared():
		status.Phase = v1.MovePreparing
	case len(m.unready()) > 0:
		status.Phase = v1.MoveCopying
	case len(leaving) == 1 && m.leads(leaving[0]) && len(m.State.Members) > set.Wanted.Count:
		status.Phase = v1.MoveSwitching
	}
	return status
}

// Verdict reports a move, or the refusal of one. It leaves a cluster with no primary or with a fence to others.
func (m Move) Verdict(step planner.Step) engine.Verdict {
	set, a := m.Rollout.Members, m.aim()
	switch {
	case a.refusal != "":
		return engine.Stalled(v1.ReasonVolumeTooSmall, "%s", a.refusal)
	case m.State == nil && a.cause != "" && m.awaited() == "":
		return engine.Reconciling(v1.ReasonMovingVolumes, "the members move to new volumes, because %s", a.cause)
	case m.State == nil || set.Primary() == nil || len(set.Fenced) > 0:
		return engine.Verdict{}
	}
	phrases, failure := []string{fmt.Sprintf("%d of %d members have the volumes that the spec asks for", m.Status().Moved, set.Wanted.Count)}, ""
	for _, ordinal := range m.State.Members {
		if !m.serves(ordinal) {
			phrases, failure = append(phrases, set.Name(ordinal)+" "+m.progress(ordinal)), cmp.Or(failure, set.Failure(set.Name(ordinal)))
		}
	}
	phrases = append(phrases, cmp.Or(step.Why, m.waitingFor()))
	return engine.Reconciling(cmp.Or(failure, v1.ReasonMovingVolumes), "%s", strings.Join(slices.DeleteFunc(phrases, func(p string) bool { return p == "" }), "; "))
}

func (m Move) progress(ordinal int) string {
	set := m.Rollout.Members
	if pod, all := set.Pods[ordinal], m.Volumes.DataSize(); set.Phase(pod) == planner.Cloning && all > 0 {
		return fmt.Sprintf("has copied %d%% of about %s", min(protocol.StatusIn(pod.Annotations).DataSize*10/all*10, 90), volumes.Amount(all))
	}
	return set.Cause(set.Name(ordinal)).Text
}

func (m Move) waitingFor() string {
	set := m.Rollout.Members
	lagging := slices.DeleteFunc(m.unready(), func(ordinal int) bool { return !m.serves(ordinal) })
	switch due := m.due(); {
	case due >= 0 && m.leads(due) && !m.mayDisturb():
		return "the switchover is held until " + m.release()
	case due >= 0 && m.isArchiving(due):
		return set.Name(due) + " stays until it has archived the WAL from its time as the primary"
	case len(lagging) > 0:
		return set.Name(lagging[0]) + " has yet to catch up"
	}
	for _, former := range m.State.Former {
		if set.Pods[former.Ordinal] != nil {
			return set.Name(former.Ordinal) + " is stopping"
		}
	}
	return ""
}
