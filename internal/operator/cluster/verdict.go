package cluster

import (
	"strings"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Verdict says how the cluster stands, given that its objects are in place.
func (o *Observed) Verdict() engine.Verdict {
	spec := o.Resource.Spec
	if verdict, applies := firstOf(o.upgrading, o.versionMismatch); applies {
		return verdict
	}
	switch {
	case o.isStopped() && (len(o.Pods) > 0 || !spec.Hibernated):
		return engine.Reconciling("Hibernating", "the members are stopping%s", o.remainingPods())
	case o.isStopped():
		return engine.Ready("Hibernated", "there are no pods, and the data is kept; unset spec.hibernated to wake the cluster")
	}
	if decision := o.decideStart(); decision.Gate.State != protocol.StartAll {
		if problem := o.trial().problem; problem != "" {
			return engine.Stalled("InvalidSettings", "%s", problem)
		}
		if verdict, applies := o.missingOrigin(); applies {
			return verdict
		}
		return o.startVerdict(decision)
	}
	if verdict, applies := firstOf(o.versionPending, o.refusedMembers, o.needsPerson, o.brokenCertificate, o.brokenBackups, o.standingBy,
		o.blockedElection, o.underWay, o.catchingUp, o.retryingTrial, o.resizing, o.poolersUnderWay, o.changingCertificate); applies {
		return verdict
	}
	if o.pins().Standby != "" {
		return engine.Ready("Standby", "all members are ready, and %s follows %s", o.Primary().Name, o.standbySource().Host)
	}
	return engine.Ready("Ready", "all members are ready, and %s is the primary", o.Primary().Name)
}

func firstOf(checks ...func() (engine.Verdict, bool)) (engine.Verdict, bool) {
	for _, check := range checks {
		if verdict, applies := check(); applies {
			return verdict, true
		}
	}
	return engine.Verdict{}, false
}

func (o *Observed) needsPerson() (engine.Verdict, bool) {
	for _, pod := range o.pods() {
		switch news := protocol.StatusIn(pod.Annotations); {
		case o.phase(pod) == planner.Healthy:
		case news.DiskFull:
			return engine.Stalled("DiskFull", "the volume of %s is full; raise spec.storage.size", pod.Name), true
		case news.CannotRebuild != "":
			return engine.Stalled("CannotRebuild", "%s cannot follow the primary, and is not rebuilt: %s", pod.Name, news.CannotRebuild), true
		}
	}
	// New pods may bring what the settings need, so the rollout is heard first.
	if problem := o.trial().problem; problem != "" && o.Step().Goal != planner.RollingOut {
		return engine.Stalled("InvalidSettings", "%s; the members keep their last settings", problem), true
	}
	return engine.Verdict{}, false
}

func (o *Observed) underWay() (engine.Verdict, bool) {
	troubles, step := o.troubles(), o.Step()
	for _, pod := range o.pods() {
		if order := protocol.OrderIn(pod.Annotations); order.Action != "" {
			troubles = append(troubles, pod.Name+" is busy with a "+strings.ToLower(string(order.Action)))
		}
		if failure := protocol.StatusIn(pod.Annotations).Failure; failure != "" && pod.Name == step.Subject {
			troubles = append(troubles, "its last attempt failed: "+failure)
		}
	}
	switch {
	case step.Action != "":
		return engine.Reconciling(string(step.Goal), "%s", strings.Join(append([]string{step.Why}, troubles...), "; ")), true
	case o.Primary() == nil:
		return engine.Reconciling("NoPrimary", "%s", strings.Join(append([]string{"no member is the primary"}, troubles...), "; ")), true
	case o.replicas() > int(o.Resource.Spec.Instances):
		return engine.Reconciling("ScalingDown", "%s", strings.Join(append([]string{"no member goes until the rest serve"}, troubles...), "; ")), true
	case len(troubles) > 0:
		return engine.Reconciling("MembersNotReady", "%s", strings.Join(troubles, "; ")), true
	case len(o.Pods) > int(o.Resource.Spec.Instances):
		return engine.Reconciling("ScalingDown", "surplus members are stopping"), true
	}
	return engine.Verdict{}, false
}

// catchingUp covers the moments in which a change has been written, and has yet to take effect.
func (o *Observed) catchingUp() (engine.Verdict, bool) {
	spec := o.Resource.Spec
	switch {
	case o.trial().isOpen():
		return engine.Reconciling("Reloading", "the members are trying the new settings"), true
	case o.settling() > 0:
		return engine.Reconciling("Reloading", "the members are reading the new settings"), true
	case len(o.Resource.Status.Rollout.Superseded) > 0 && !o.isRevisionKnown():
		return engine.Reconciling(string(planner.RollingOut), "Kubernetes has yet to see the new pod template"), true
	case spec.Replication.IsSynchronous() && o.pins().Standby == "" && len(o.sync().Voters) < int(spec.Instances)-1:
		return engine.Reconciling("Synchronizing", "not every replica confirms commits yet"), true
	}
	return engine.Verdict{}, false
}

func (o *Observed) troubles() []string {
	var troubles []string
	for ordinal := range o.replicas() {
		if o.phase(o.Pods[ordinal]) != planner.Healthy {
			troubles = append(troubles, o.describe(ordinal))
		}
	}
	return troubles
}

// remainingPods says where they are, since a pod on a lost node stays until that Node is deleted.
func (o *Observed) remainingPods() string {
	var text strings.Builder
	for _, pod := range o.pods() {
		text.WriteString("; " + pod.Name + " is still on node " + pod.Spec.NodeName)
	}
	return text.String()
}
