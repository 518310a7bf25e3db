package rollout

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
)

// Poolers is the rollout of a cluster's poolers. A Deployment rolls as soon as it has another template,
// so one whose restart is pending is paused.
type Poolers struct {
	Rollout Rollout
	// Spec is nil for a cluster without a pooler.
	Spec *v1.Pooler
	// Live are the Deployments, by name.
	Live map[string]*appsv1.Deployment
	// Pods may include others than the poolers'.
	Pods []*corev1.Pod
}

// Names are those of the Deployments that the spec asks for.
func (p Poolers) Names() []string {
	switch name := p.Rollout.Members.Cluster + "-pooler"; {
	case p.Spec == nil:
		return nil
	case p.Spec.ReplicaPool:
		return []string{name, name + "-ro"}
	default:
		return []string{name}
	}
}

// MayPause reports whether new pods of a pooler would have to wait, unless an edit asked for them.
func (p Poolers) MayPause(name string) bool {
	live := p.Live[name]
	// One that is not paused yet waits for a pass too, which shows whether the members have a new template.
	return live != nil && live.Status.ReadyReplicas > 0 && (!live.Spec.Paused || !p.areDue())
}

// areDue is true once the restarts are released and the members have had theirs. A pooler's pod that
// starts during a switchover misses the request to pause its clients, and they would see errors.
func (p Poolers) areDue() bool {
	return p.Rollout.isReleased() && p.Rollout.IsUpToDate() && len(p.Rollout.Members.Troubles()) == 0
}

// AnyPaused reports whether a live Deployment is paused.
func (p Poolers) AnyPaused() bool {
	return slices.ContainsFunc(p.Names(), func(name string) bool { return p.Live[name] != nil && p.Live[name].Spec.Paused })
}

// StayPaused names those that are paused and still outdated. A person who has resumed one is not overruled.
func (p Poolers) StayPaused() []string {
	return slices.DeleteFunc(p.Names(), func(name string) bool {
		live := p.Live[name]
		return !p.MayPause(name) || !live.Spec.Paused || isSeen(live) && live.Status.UpdatedReplicas == live.Status.Replicas
	})
}

func isSeen(pooler *appsv1.Deployment) bool {
	return pooler.Status.ObservedGeneration == pooler.Generation
}

// Verdict reports a pooler that is not ready or is getting new pods, in a cluster of so many instances.
func (p Poolers) Verdict(instances int32) engine.Verdict {
	for at, name := range p.Names() {
		switch live := p.Live[name]; {
		case at > 0 && instances == 1: // It has no replica to log in to.
		case live == nil || !isSeen(live) || live.Status.ReadyReplicas < p.Spec.Instances:
			return engine.Reconciling(v1.ReasonPoolerNotReady, "%s", p.describe(name))
		case (!live.Spec.Paused || p.areDue()) && live.Status.UpdatedReplicas < live.Status.Replicas:
			return engine.Reconciling(v1.ReasonPoolerRollingOut, "%s", p.describe(name))
		}
	}
	return engine.Verdict{}
}

func (p Poolers) describe(name string) string {
	for _, pod := range p.Pods {
		if pod.Labels["pgsteady.io/pooler"] == name && !members.IsReady(pod) && pod.DeletionTimestamp == nil {
			return pod.Name + " " + members.Trouble(pod)
		}
	}
	return "Deployment " + name + " is making its pods"
}
