package cluster

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// failingAfter is how long a member may be down before it is no longer expected back by itself.
const failingAfter = 30 * time.Second

// Step is what to do next to the members.
func (o *Observed) Step() planner.Step {
	if o.StatefulSet == nil || o.isStopped() || o.pins().Upgrade.isUnderWay() {
		return planner.Step{}
	}
	return planner.Next(o.plannerInput())
}

func (o *Observed) plannerInput() planner.Cluster {
	input := planner.Cluster{Settling: !o.isRevisionKnown() || o.trial().isOpen() || o.settling() > 0, Retired: o.retiredClaims()}
	var caughtUp []string
	if primary := o.Primary(); primary != nil {
		caughtUp = protocol.StatusIn(primary.Annotations).CaughtUp
	}
	for ordinal := range o.replicas() {
		member := planner.Member{Name: o.memberName(ordinal), Surplus: ordinal >= int(o.Resource.Spec.Instances), Current: true}
		if pod := o.Pods[ordinal]; pod != nil {
			o.fillIn(&member, pod)
		}
		member.CaughtUp = slices.Contains(caughtUp, member.Name)
		input.Members = append(input.Members, member)
	}
	input.Request = o.requestedSwitchover()
	return input
}

func (o *Observed) fillIn(member *planner.Member, pod *corev1.Pod) {
	news := protocol.StatusIn(pod.Annotations)
	member.Phase, member.Primary = o.phase(pod), pod.Name == o.lockHolder()
	member.AtGate = member.Phase == planner.Waiting && isRunning(pod)
	member.Ordered = hasOrder(pod)
	member.Stuck = news.Stuck && news.CannotRebuild == ""
	member.Cordoned = o.Cordoned[pod.Spec.NodeName]
	member.Current, member.NewPod = !o.isOutdated(pod) || pod.DeletionTimestamp != nil, o.mayReplace(pod)
	if o.mayRestart(pod) {
		lowered, raised, other := patroni.StatusOf(pod).Pending()
		member.Lowered, member.Raised, member.Restart = lowered, raised, raised || other
	}
}

func (o *Observed) phase(pod *corev1.Pod) planner.Phase {
	if pod == nil || pod.DeletionTimestamp != nil {
		return planner.Away
	}
	status, report := patroni.StatusOf(pod), protocol.VolumeReportIn(pod.Annotations)
	switch {
	case isReady(pod) && status.Running() && (pod == o.Primary() && status.Role == patroni.Primary || status.Streaming()):
		return planner.Healthy
	case !isReady(pod) && (report == nil || !report.Started):
		return planner.Waiting
	case status.Cloning():
		return planner.Cloning
	case o.untilFailing(pod) < 0:
		return planner.Failing
	}
	return planner.Down
}

// untilFailing is zero for a pod that is ready, and negative for one that has long not been.
func (o *Observed) untilFailing(pod *corev1.Pod) time.Duration {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status != corev1.ConditionTrue {
			return condition.LastTransitionTime.Add(failingAfter).Sub(o.Now)
		}
	}
	return 0
}

// NextLook is when a pass has something to do although no object has changed, or zero.
func (o *Observed) NextLook() time.Duration {
	_, wait := o.certificates()
	for _, pod := range o.Pods {
		if o.mayReplace(pod) {
			wait = sooner(wait, o.untilFailing(pod))
		}
	}
	if source := o.Resource.Spec.Source; source != nil && source.Backup != nil && o.NeedsOrigin() {
		wait = sooner(wait, 5*time.Second) // The cluster that it names is not watched.
	}
	return sooner(wait, o.settling())
}

// retiredClaims are those that the pins no longer count, and that no pod uses. One that a predecessor retired stays.
func (o *Observed) retiredClaims() []string {
	spec := o.Resource.Spec
	if spec.DeletionPolicy != v1.Delete || spec.DeletionProtection {
		return nil
	}
	var retired []string
	for _, ordinal := range slices.Sorted(maps.Keys(o.Claims)) {
		if claim := o.Claims[ordinal]; ordinal >= max(o.countedVolumes(), o.replicas()) && o.Pods[ordinal] == nil && claim.DeletionTimestamp == nil &&
			!NeverUsed(o.Resource, ClaimKind, claim) {
			retired = append(retired, claim.Name)
		}
	}
	return retired
}

// FalsePrimaries are the pods that are labelled as the primary while another holds the lock. A pod
// on a lost node cannot take its own label off, and so would stay in the Service.
func (o *Observed) FalsePrimaries() []*corev1.Pod {
	holder := o.lockHolder()
	return slices.DeleteFunc(o.pods(), func(pod *corev1.Pod) bool {
		return holder == "" || pod.Name == holder || pod.Labels[patroni.RoleLabel] != patroni.Primary
	})
}
