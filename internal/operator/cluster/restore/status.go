package restore

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Status is nil for a cluster that has never had a restore in place.
func (r Restore) Status() *v1.RestoreStatus {
	state := r.State
	if state.ID == "" {
		return nil
	}
	status := &v1.RestoreStatus{ID: state.ID, Target: state.Target.String(), Phase: string(state.Phase), Message: r.message()}
	if state.Lossless && !state.Switched.IsZero() {
		status.Undo = state.Switched.Add(-time.Millisecond).UTC().Format(time.RFC3339Nano)
	}
	return status
}

// Verdict reports the phases up to the point of no return. From there on, the start-up check has more to say.
func (r Restore) Verdict() engine.Verdict {
	if phase := r.State.Phase; phase != protocol.RestoreBuilding && phase != protocol.RestoreStopping {
		return engine.Verdict{}
	}
	return engine.Reconciling(v1.ReasonRestoring, "%s", r.message())
}

func (r Restore) message() string {
	state := r.State
	switch state.Phase {
	case protocol.RestoreBuilding:
		return "the present data still serves; " + strings.Join(r.progress(), "; ")
	case protocol.RestoreStopping:
		var running []string
		for _, ordinal := range r.Members.Ordinals {
			if r.reportOf(ordinal) == nil {
				running = append(running, r.Members.Name(ordinal))
			}
		}
		return "the restored data is ready, and the members are stopping: " + cmp.Or(strings.Join(running, ", "), "all have")
	case protocol.RestoreSwitching:
		return "the members are starting on the restored data"
	case protocol.RestoreFailed:
		return state.Failure + "; the data is as it was"
	case protocol.RestoreCancelled:
		return "the request was withdrawn, and the data is as it was"
	}
	message := "the last commit of the restored data is from " + state.Result.LastCommit.Format(time.RFC3339Nano)
	if state.Result.Disabled != "" {
		message += "; turned off, because the changes since then would be skipped: " + state.Result.Disabled
	}
	if !state.Lossless {
		message += "; the repository may lack the last commits of the former data, so each member keeps that on its volume"
	}
	return message
}

func (r Restore) progress() (phrases []string) {
	for _, ordinal := range r.Members.Ordinals {
		name, pod := r.Members.Name(ordinal), r.Members.Pods[ordinal]
		switch made := r.copyOn(pod); {
		case pod == nil || !members.IsRunning(pod):
			phrases = append(phrases, name+" "+members.Trouble(pod))
		case made.Result.Timeline != 0:
			phrases = append(phrases, name+" has the restored data")
		case made.Problem != "":
			phrases = append(phrases, name+" tries again, after: "+made.Problem)
		case made.Percent >= 95 && name == r.State.Member:
			phrases = append(phrases, name+" replays the WAL")
		case name == r.State.Member || r.State.Host != "":
			phrases = append(phrases, fmt.Sprintf("%s has %d%% of the files", name, made.Percent))
		}
	}
	return phrases
}
