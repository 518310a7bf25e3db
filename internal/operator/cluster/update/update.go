// Package update decides what a cluster does in its turn of a PostgresUpdate. It needs that resource only
// to begin. The pins store the rest, so the cluster finishes or goes back by itself.
package update

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
	"github.com/pgsteady/pgsteady/internal/operator/rotation"
)

// Update is all that the next step of a turn depends on.
type Update struct {
	Resource *v1.Postgres
	// Pins are the stored ones.
	Pins       pins.Pins
	Assignment Assignment
	Rollout    rollout.Rollout
	// IsPending is true if a member or a pooler needs a restart, and IsHeld if one of those waits to be released.
	IsPending, IsHeld bool
}

// Governed returns the rollout as a PostgresUpdate has it.
func Governed(r rollout.Rollout, resource *v1.Postgres, record pins.Update, assignment Assignment) rollout.Rollout {
	if choiceOf(&resource.Spec) == "" {
		r.AwaitsTurnOf = assignment.By
	}
	// Held restarts wait for the new image, so that each member restarts once, and none for an image that is refused.
	r.InTurn = record.Phase == pins.Updating && (record.Image == "" || hasMoved(record, r.Members))
	r.Abandoned = record.Abandoned
	return r
}

// hasMoved is true once the StatefulSet has the turn's image.
func hasMoved(record pins.Update, set members.Set) bool {
	return record.Image != "" && pins.AppliedImage(set.StatefulSet) == record.Image
}

// Next amends the pins that this pass is to store. verdict is the cluster's, and hasStep is true if the planner can act now.
//
// The first pass stores only the record, and the second pins the image. So whatever refuses the
// image, even before any object is written, finds a turn that can fail.
func (u Update) Next(next pins.Pins, verdict engine.Verdict, hasStep bool) pins.Pins {
	record := u.Pins.Update
	if record.Phase != pins.Updating {
		if u.Rollout.IsUpToDate() && len(u.Rollout.Members.Troubles()) == 0 {
			next.Update.Abandoned = nil // An edit may bring such a revision again.
		}
		if verdict.Condition == v1.ConditionReady && u.begins() {
			next.Update = u.begun(next)
		}
		return next
	}
	if record.Image != "" {
		next.Image = record.Image
	}
	switch failure := u.failure(); {
	case u.Rollout.Members.StatefulSet != nil && !u.Rollout.Members.IsRevisionKnown():
	case failure != "":
		return u.back(next, pins.UpdateFailed, failure)
	case u.exemption() != "":
		return u.back(next, pins.UpdateWithdrawn, "")
	case u.Rollout.InTurn && u.Pins.Image == next.Image && !u.IsPending && verdict.Condition == v1.ConditionReady:
		next.Update.Phase, next.Update.Before = pins.Updated, pins.Before{}
	case u.untilTimeout() > 0:
	case hasStep:
		next.Update.Since = u.now() // It is the operator that was away, or paused.
	default:
		return u.back(next, pins.UpdateFailed, fmt.Sprintf("it made no progress for %s: %s", record.Timeout, verdict.Message))
	}
	return next
}

func (u Update) now() time.Time { return u.Rollout.Members.Now.UTC().Truncate(time.Second) }

// begins asks again what the turn was given for, since the cluster may have changed.
func (u Update) begins() bool {
	standing, target := u.Standing(), u.Assignment.Target
	attempt, isBehind := target.Attempt(standing)
	hasFailed := standing.Phase == pins.UpdateFailed && standing.Attempt == attempt
	return u.Assignment.HasTurn && isBehind && !hasFailed && standing.Exemption == "" && standing.IsReady &&
		u.Rollout.Members.IsRevisionKnown() && standing.UntilWindow(u.now()) == 0
}

func (u Update) begun(next pins.Pins) pins.Update {
	standing, target := u.Standing(), u.Assignment.Target
	attempt, _ := target.Attempt(standing)
	return pins.Update{
		Phase: pins.Updating, By: u.Assignment.By, Attempt: attempt, Image: target.LackedBy(standing), Timeout: u.Assignment.Timeout, Since: u.now(),
		Before: pins.Before{
			Generation: u.Resource.Generation, Image: next.Image, Resolved: next.Resolved, Revisions: u.Rollout.Revisions(),
		},
	}
}

// back pins the former image again, and has only those pods replaced that got the new one.
func (u Update) back(next pins.Pins, phase pins.UpdatePhase, failure string) pins.Pins {
	record := u.Pins.Update
	if record.Image != "" {
		next.Image, next.Resolved = record.Before.Image, record.Before.Resolved
	}
	if hasMoved(record, u.Rollout.Members) {
		record.Abandoned = slices.DeleteFunc(u.Rollout.Revisions(), func(revision string) bool { return slices.Contains(record.Before.Revisions, revision) })
	}
	record.Phase, record.Failure, record.Before = phase, failure, pins.Before{}
	next.Update = record
	return next
}

func (u Update) failure() string {
	before, ready := u.Pins.Update.Before, u.ready()
	// The cluster was ready when it began. Unless its spec has changed, a stall is the update's doing.
	// So is a pod that admission refuses, which only the status tells.
	isRefused := ready.Reason == v1.ReasonPodRefused && u.now().Sub(ready.LastTransitionTime.Time) > members.FailingAfter
	if ready.ObservedGeneration == before.Generation && (isRefused || meta.IsStatusConditionTrue(u.Resource.Status.Conditions, v1.ConditionStalled)) {
		return ready.Reason + ": " + ready.Message
	}
	for _, pod := range u.Rollout.Members.Sorted() {
		if failure := u.Rollout.Members.ImageFailure(pod); failure != "" && u.Rollout.InTurn && !u.Rollout.IsOutdated(pod) {
			return failure
		}
	}
	return ""
}

func (u Update) ready() metav1.Condition {
	if found := meta.FindStatusCondition(u.Resource.Status.Conditions, v1.ConditionReady); found != nil {
		return *found
	}
	return metav1.Condition{LastTransitionTime: u.Resource.CreationTimestamp}
}

func (u Update) untilTimeout() time.Duration {
	progress := u.Pins.Update.Since
	for _, pod := range u.Rollout.Members.Pods {
		if pod.CreationTimestamp.After(progress) {
			progress = pod.CreationTimestamp.Time
		}
	}
	return progress.Add(rotation.Duration(u.Pins.Update.Timeout)).Sub(u.Rollout.Members.Now)
}

// Wait is when a member or the turn fails although no object has changed, or zero.
func (u Update) Wait() (wait time.Duration) {
	if u.Pins.Update.Phase != pins.Updating && u.Pins.Update.Phase != pins.Updated {
		return 0
	}
	for _, pod := range u.Rollout.Members.Pods {
		wait = engine.Sooner(wait, u.Rollout.Members.UntilFailing(pod))
	}
	if u.Pins.Update.Phase == pins.Updating {
		wait = engine.Sooner(wait, u.untilTimeout())
	}
	return wait
}
