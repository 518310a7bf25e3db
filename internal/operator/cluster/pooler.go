package cluster

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pgsteady/pgsteady/engine"
)

// DeploymentKind is the kind of a pooler.
var DeploymentKind = appsv1.SchemeGroupVersion.WithKind("Deployment")

// PoolerNames are those of the Deployments that the spec asks for.
func (o *Observed) PoolerNames() []string {
	switch name, wanted := o.Resource.Name+"-pooler", o.Resource.Spec.Pooler; {
	case wanted == nil:
		return nil
	case wanted.ReplicaPool:
		return []string{name, name + "-ro"}
	default:
		return []string{name}
	}
}

// MayHold reports whether new pods of a pooler would have to wait, unless the spec asked for them.
func (o *Observed) MayHold(name string) bool {
	live := o.Poolers[name]
	// One that is not paused yet waits for a pass too, which shows whether the members have a new template.
	return live != nil && live.Status.ReadyReplicas > 0 && (!live.Spec.Paused || !o.isPoolersTurn())
}

// isPoolersTurn is true once a release is through with the members. A pooler's pod that starts during
// a switchover misses the request to pause, and its clients would see errors.
func (o *Observed) isPoolersTurn() bool {
	return o.isReleased() && o.isRevisionKnown() && !slices.ContainsFunc(o.pods(), o.needsRestart) && len(o.troubles()) == 0
}

func (o *Observed) hasPausedPooler() bool {
	return slices.ContainsFunc(o.PoolerNames(), func(name string) bool { return o.Poolers[name] != nil && o.Poolers[name].Spec.Paused })
}

// heldPoolers are those that stay paused. A person who has resumed one is not overruled.
func (o *Observed) heldPoolers() []string {
	return slices.DeleteFunc(o.PoolerNames(), func(name string) bool {
		live := o.Poolers[name]
		return !o.MayHold(name) || !live.Spec.Paused || isSeen(live) && live.Status.UpdatedReplicas == live.Status.Replicas
	})
}

func isSeen(pooler *appsv1.Deployment) bool {
	return pooler.Status.ObservedGeneration == pooler.Generation
}

func (o *Observed) poolersUnderWay() (engine.Verdict, bool) {
	for at, name := range o.PoolerNames() {
		live, wanted := o.Poolers[name], o.Resource.Spec.Pooler.Instances
		switch {
		case at > 0 && o.Resource.Spec.Instances == 1: // It has no replica to log in to.
		case live == nil || !isSeen(live) || live.Status.ReadyReplicas < wanted:
			return engine.Reconciling("PoolerNotReady", "%s", o.describePooler(name)), true
		case (!live.Spec.Paused || o.isPoolersTurn()) && live.Status.UpdatedReplicas < live.Status.Replicas:
			return engine.Reconciling("PoolerRollingOut", "%s", o.describePooler(name)), true
		}
	}
	return engine.Verdict{}, false
}

func (o *Observed) describePooler(name string) string {
	for _, pod := range o.otherPods {
		if pod.Labels["pgsteady.io/pooler"] == name && !isReady(pod) && pod.DeletionTimestamp == nil {
			return pod.Name + " " + trouble(pod)
		}
	}
	return "Deployment " + name + " is making its pods"
}
