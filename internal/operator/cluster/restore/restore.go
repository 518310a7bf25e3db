// Package restore decides the steps of a restore in place; protocol.InPlaceRestore describes them. The pins store
// the last one, so it outlives the operator, and no request is met twice.
package restore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// RequestAnnotation on a resource holds a Request.
const RequestAnnotation = "pgsteady.io/restore"

// Request is made by pgsteady restore. It names the resource and the restore that came before it, so it means
// nothing once another has begun, even if it has found its way into Git.
type Request struct {
	ID     string          `json:"id"`
	Target protocol.Target `json:"target"`
	UID    types.UID       `json:"uid"`
	After  string          `json:"after,omitempty"`
}

// The ID becomes a part of a path.
var plainID = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

// Restore is all that the next step depends on.
type Restore struct {
	Resource *v1.Postgres
	// State is the stored one, or the zero value.
	State   protocol.InPlaceRestore
	Members members.Set
	// Obstacle says why none can begin or go on building, or is nil.
	Obstacle error
	// Archived is true if the repository has all of the present data, and goes on getting it.
	Archived bool
	// Started is true while all members may run.
	Started bool
}

// Asked is the request in the annotation, or the zero value.
func Asked(resource *v1.Postgres) Request {
	request := protocol.DecodeOrZero[Request](resource.Annotations[RequestAnnotation])
	if request.UID != resource.UID || !plainID.MatchString(request.ID) {
		return Request{}
	}
	return request
}

// Next returns the state to store in this pass.
func (r Restore) Next() protocol.InPlaceRestore {
	state, request := r.State, Asked(r.Resource)
	switch {
	case state.Phase == protocol.RestoreSwitching:
		if r.Started {
			state.Phase = protocol.RestoreCompleted
		}
	case state.IsUnderWay() && request.ID != state.ID:
		state.Phase, state.Host = protocol.RestoreCancelled, ""
	case state.Phase == protocol.RestoreBuilding:
		return r.build()
	case state.Phase == protocol.RestoreStopping:
		return r.stop()
	case request.ID != "" && request.ID != state.ID && request.After == state.ID:
		// The primary can have the last commits archived first. Without one, any agent can restore.
		first := cmp.Or(append([]*corev1.Pod{r.Members.Primary()}, append(r.running(), &corev1.Pod{})...)...)
		r.State = protocol.InPlaceRestore{ID: request.ID, Target: request.Target, Phase: protocol.RestoreBuilding, Member: first.Name}
		return r.build()
	}
	return state
}

func (r Restore) running() []*corev1.Pod {
	return slices.DeleteFunc(r.Members.Sorted(), func(pod *corev1.Pod) bool { return !members.IsRunning(pod) })
}

func (r Restore) fail(format string, args ...any) protocol.InPlaceRestore {
	r.State.Phase, r.State.Host, r.State.Failure = protocol.RestoreFailed, "", fmt.Sprintf(format, args...)
	return r.State
}

// copyOn is the zero value for a member that has not begun, and for nil.
func (r Restore) copyOn(pod *corev1.Pod) protocol.RestoreStatus {
	if pod != nil && pod.DeletionTimestamp == nil && members.IsRunning(pod) {
		if status := protocol.StatusIn(pod.Annotations).Restore; status.ID == r.State.ID {
			return status
		}
	}
	return protocol.RestoreStatus{}
}

func (r Restore) build() protocol.InPlaceRestore {
	state, ordinal := r.State, r.Members.Ordinal(r.State.Member)
	switch {
	case r.Obstacle != nil:
		return r.fail("%v", r.Obstacle)
	case !r.Members.Has(state.Member):
		return r.fail("no member is there to restore the data")
	}
	// Every member must have its copy, so that the first commit afterwards is as durable as the last before.
	allBuilt := !r.Members.Any(members.HasOrder)
	first := r.Members.Pods[ordinal]
	if state.Host, state.Result = "", r.copyOn(first).Result; state.Result.Timeline != 0 {
		state.Host = first.Status.PodIP
	}
	for _, ordinal := range r.Members.Ordinals {
		made := r.copyOn(r.Members.Pods[ordinal])
		if made.Failed {
			return r.fail("%s: %s", r.Members.Name(ordinal), made.Problem)
		}
		allBuilt = allBuilt && made.Result.Timeline != 0
		if made.Result.Timeline != 0 && state.Host != "" && made.Result != state.Result {
			return r.fail("%s has lost its restored data, and the others' copies of it are of no use", state.Member)
		}
	}
	if allBuilt {
		state.Phase, state.Host, state.Lossless = protocol.RestoreStopping, "", r.Archived
	}
	return state
}

// reportOf is nil for a member that has yet to report in this phase.
func (r Restore) reportOf(ordinal int) *protocol.VolumeReport {
	report := protocol.VolumeReportIn(cmp.Or(r.Members.Pods[ordinal], &corev1.Pod{}).Annotations)
	if report == nil || report.Started || report.Restore.Stamp != r.State.Stamp() {
		return nil
	}
	return report
}

// stop passes the point of no return once every member has stopped.
func (r Restore) stop() protocol.InPlaceRestore {
	state, hasCopy := r.State, false
	for _, ordinal := range r.Members.Ordinals {
		report := r.reportOf(ordinal)
		switch {
		case report == nil:
			return r.State
		case report.Timeline >= state.Result.Timeline:
			return r.fail("the cluster has reached timeline %d meanwhile, which the restored data was to have", report.Timeline)
		}
		hasCopy, state.Lossless = hasCopy || report.Restore.HasCopy, state.Lossless && !report.Restore.Unarchived
		// By the members' clocks, which are those of the commits.
		if after := report.Restore.Time.Truncate(time.Millisecond).Add(2 * time.Millisecond); after.After(state.Switched) {
			state.Switched = after
		}
	}
	if !hasCopy {
		return r.fail("no member has the restored data any more")
	}
	state.Phase = protocol.RestoreSwitching
	return state
}
