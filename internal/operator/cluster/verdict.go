package cluster

import (
	"cmp"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/startup"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Verdict says how the cluster stands, given that its objects are in place. The most urgent finding wins.
func (s State) Verdict() engine.Verdict {
	upgrading, moving, step := s.upgrade(s.Pins), s.move(s.Pins), s.Step()
	verdict := cmp.Or(
		upgrading.Verdict(), s.restore().Verdict(), s.hibernating(), s.takeoverVerdict(), s.Members.StaleIndexes(), s.Volumes.Full(s.layoutOf), s.starting(), upgrading.Pending(), s.online().Verdict(),

		s.Members.RefusedAccess(s.observed.accounts), s.Members.NeedsPerson(), s.imageCheck().Verdict(), s.rejectedSettings(step),
		s.Secrets.InvalidCertificate(), s.Backups.Broken(), s.Standby.Verdict(), s.Members.BlockedElection(), s.ignoredSource(),
		moving.Verdict(step), s.Members.Progress(step), s.refusedFence(), s.Settings.Reloading(), s.catchingUp(), s.Settings.RetryingCheck(),
		s.Volumes.Resizing(s.Layout), s.poolersVerdict(), s.Secrets.ChangingCertificate())
	switch {
	case verdict.Reason != "":
		return verdict
	case s.Pins.Standby != source.NoStandby:
		return engine.Ready(v1.ReasonStandby, "all members are ready, and %s follows %s%s", s.Members.Leader, s.Standby.Followed(), s.Members.WithoutIndexes())
	}
	return cmp.Or(s.Backups.AwaitingFirst(), engine.Ready(v1.ReasonReady, "all members are ready, and %s is the primary", s.Members.Leader))
}

// poolersVerdict is empty while a takeover follows, since the poolers' login is made only for the cutover.
func (s State) poolersVerdict() engine.Verdict {
	if s.Pins.Takeover.Phase == v1.TakeoverFollowing {
		return engine.Verdict{}
	}
	return s.poolers().Verdict(s.Resource.Spec.Instances)
}

func (s State) hibernating() engine.Verdict {
	switch {
	case !s.Stopped:
		return engine.Verdict{}
	case len(s.Members.Pods) == 0 && s.Resource.Spec.Hibernated:
		return engine.Ready(v1.ReasonHibernated, "there are no pods, and the data is kept; unset spec.hibernated to wake the cluster")
	}
	// A pod on a lost node stays until that Node is deleted, so the message says where each is.
	phrases := []string{"the members are stopping"}
	for _, pod := range s.Members.Sorted() {
		phrases = append(phrases, pod.Name+" is still on node "+pod.Spec.NodeName)
	}
	return engine.Reconciling(v1.ReasonHibernating, "%s", strings.Join(phrases, "; "))
}

// starting covers the time until all members may start.
func (s State) starting() engine.Verdict {
	allowed := s.Startup.Allowed
	var unavailable engine.Verdict
	if s.needsOrigin() && allowed.State != protocol.StartLead {
		unavailable = s.Standby.Unavailable(s.Backups)
	}
	switch {
	case allowed.State == protocol.StartAll:
		return engine.Verdict{}
	case !s.Resource.Status.Initialized && s.ignoredSource().Reason != "":
		return s.ignoredSource()
	case s.Settings.Problem != "":
		return engine.Stalled(v1.ReasonInvalidSettings, "%s", s.Settings.Problem)
	case unavailable.Reason != "":
		return unavailable
	case s.Startup.Obstacle != "":
		return startup.Blocked(s.Startup, s.Resource, s.Members)
	case s.Settings.Retrying != "" && s.Settings.Retrying == allowed.Member:
		return s.Settings.RetryingCheck()
	}
	return startup.Starting(allowed, s.Members, s.Standby.Creation())
}

// rejectedSettings gives way to a rollout, because new pods may bring what the settings need.
func (s State) rejectedSettings(step planner.Step) engine.Verdict {
	if s.Settings.Problem == "" || step.Goal == v1.ReasonRollingOut {
		return engine.Verdict{}
	}
	return engine.Stalled(v1.ReasonInvalidSettings, "%s; the members keep their last settings", s.Settings.Problem)
}

// catchingUp covers the moments in which a change has been written, and has yet to take effect.
func (s State) catchingUp() engine.Verdict {
	switch spec := &s.Resource.Spec; {
	case len(s.Rollout.Status.Superseded) > 0 && !s.Members.IsRevisionKnown():
		return engine.Reconciling(v1.ReasonRollingOut, "Kubernetes has yet to see the new pod template")
	case spec.Replication.IsSynchronous() && s.Pins.Standby == source.NoStandby && len(s.Members.Sync.Voters) < int(spec.Instances)-1:
		return engine.Reconciling(v1.ReasonSynchronizing, "not every replica confirms commits yet")
	}
	return engine.Verdict{}
}
