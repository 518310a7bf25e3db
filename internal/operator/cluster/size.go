package cluster

import (
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// replicas is how many members there are to be now, which follows spec.instances only when that is safe.
func (o *Observed) replicas() int {
	wanted, counted := int(o.Resource.Spec.Instances), o.pins().Members
	leader, sound := -1, true
	for ordinal := range max(wanted, counted) {
		if o.isLeading(ordinal) {
			leader = ordinal
		}
		pod := o.Pods[ordinal]
		sound = sound && (ordinal >= wanted || o.phase(pod) == planner.Healthy)
	}
	switch {
	case leader >= 0 && leader < wanted && (sound || counted <= wanted):
		return wanted
	case leader < 0 && counted > 0 && wanted > counted && o.gate().State == protocol.StartAll && o.lastVolume(wanted) >= counted:
		// With no primary, a volume that an earlier scale-down retired could win the election.
		return counted
	}
	// The most advanced member must not be left out, nor a healthy one go while another is down.
	return max(wanted, o.lastVolume(o.countedVolumes())+1)
}

func (o *Observed) countedVolumes() int {
	if members := o.pins().Members; members > 0 {
		return members
	}
	return mostMembers
}

// isStopped lasts until the last pod has gone, so that a cluster always wakes through its gate.
func (o *Observed) isStopped() bool {
	set := o.StatefulSet
	isStopping := set != nil && set.Spec.Replicas != nil && *set.Spec.Replicas == 0 && o.gate().State == protocol.StartNone &&
		(len(o.Pods) > 0 || set.Status.Replicas > 0 || set.Status.ObservedGeneration != set.Generation)
	// An upgrade's Job runs beside a member's pod.
	return o.Resource.Spec.Hibernated && !o.pins().Upgrade.isUnderWay() || isStopping
}
