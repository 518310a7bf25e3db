package simulation

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// member is a pod, and what Patroni and the agent say on it.
type member struct {
	pod    *corev1.Pod
	status patroni.Status
	agent  protocol.InstanceStatus
	report *protocol.VolumeReport
}

func memberIn(pod *corev1.Pod) *member {
	return &member{pod, patroni.StatusOf(pod), protocol.StatusIn(pod.Annotations), protocol.VolumeReportIn(pod.Annotations)}
}

func (m *member) toPod() *corev1.Pod {
	annotate(m.pod, "status", m.status)
	annotate(m.pod, protocol.StatusAnnotation, m.agent)
	annotate(m.pod, protocol.VolumeAnnotation, m.report)
	return m.pod
}

func annotate[T any](pod *corev1.Pod, key string, value T) {
	text, _ := json.Marshal(value) // It came from JSON.
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, string(text))
}

func (m *member) isReady() bool {
	return slices.ContainsFunc(m.pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (m *member) serves() bool {
	return m.isReady() && m.status.Running() && (m.status.Leads() || m.status.Streaming()) && m.pod.Annotations[protocol.OrderAnnotation] == ""
}

func (c *Cluster) named(name string) *member {
	if at := slices.IndexFunc(c.members, func(m *member) bool { return m.pod.Name == name }); at >= 0 {
		return c.members[at]
	}
	return nil
}

func (c *Cluster) primary() *member { return c.named(c.leader) }

func (c *Cluster) hasCaughtUp(m *member) bool {
	return c.primary() != nil && slices.Contains(c.primary().agent.CaughtUp, m.pod.Name)
}

// serve puts a member into service, as the primary if there is no other.
func (c *Cluster) serve(m *member) {
	if c.primary() == nil {
		c.leader = m.pod.Name
	}
	m.status.State, m.status.Role, m.status.ReplicationState = "running", "replica", "streaming"
	if primary := c.primary(); m == primary {
		m.status.Role, m.status.ReplicationState, m.agent.CaughtUp = patroni.Primary, "", nil
		for _, other := range c.members {
			if other != m && other.serves() {
				m.agent.CaughtUp = append(m.agent.CaughtUp, other.pod.Name)
			}
		}
	} else if !c.hasCaughtUp(m) {
		primary.agent.CaughtUp = append(primary.agent.CaughtUp, m.pod.Name)
	}
	if primary := c.primary(); primary != nil {
		m.agent.Slots.Names = primary.agent.Slots.Names
	}
	m.report, m.agent.Stuck = &protocol.VolumeReport{Started: true}, false
	m.pod.Status = corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	metav1.SetMetaDataLabel(&m.pod.ObjectMeta, patroni.RoleLabel, m.status.Role)
	delete(m.pod.Annotations, protocol.OrderAnnotation)
	delete(c.waiting, m.pod.Name)
}

// restart starts PostgreSQL with the present settings. A replica cannot go below the limits of its primary, though.
func (c *Cluster) restart(m *member) {
	c.serve(m)
	m.status.PendingRestart = nil
	if primary := c.primary(); m != primary {
		m.status.PendingRestart = maps.Clone(primary.status.PendingRestart)
		maps.DeleteFunc(m.status.PendingRestart, func(name string, change patroni.Change) bool {
			lowered, _, _ := patroni.Status{PendingRestart: map[string]patroni.Change{name: change}}.Pending()
			return !lowered
		})
	}
}

// unnoticed are the actions that no member notices.
var unnoticed = []planner.Action{"", planner.DetachPod, planner.AttachPod, planner.ReplaceStatefulSet, planner.RepeatRestartRequest}

// obey notes a step, and carries out its order. A pod that the step has deleted is made again by scale.
func (c *Cluster) obey(step planner.Step) {
	if slices.Contains(unnoticed, step.Action) {
		return
	}
	noted := Step{Action: step.Action, Subject: step.Subject, Candidate: step.Candidate, Why: step.Why, goal: step.Goal}
	if primary := c.primary(); step.Action == planner.RemovePod && primary != nil {
		primary.agent.CaughtUp = slices.DeleteFunc(primary.agent.CaughtUp, func(name string) bool { return name == step.Subject })
	}
	if m := c.named(step.Subject); m != nil && step.Action == planner.CreatePod {
		m.agent.Version, c.waiting[step.Subject] = protocol.Version, true
	} else if m != nil {
		noted.Parameters = m.status.PendingParameters()
		if successor := c.named(step.Candidate); successor != nil {
			c.leader, successor.agent.Backups, successor.agent.Standby = step.Candidate, m.agent.Backups, m.agent.Standby
			c.serve(successor)
		}
		c.restart(m)
	}
	c.Steps = append(c.Steps, noted)
}

// followStartup starts the new members that may start, and stops all for a major upgrade.
func (c *Cluster) followStartup(isStalled bool) {
	allowed := c.allowed()
	for _, m := range c.members {
		switch name := m.pod.Name; {
		case c.waiting[name] && allowed.Member == name && !isStalled:
			c.leader = name
			c.restart(m)
		case c.waiting[name] && allowed.State == protocol.StartAll:
			c.restart(m)
		case allowed.State == protocol.StartNone && c.orders()[protocol.RetiredKey] != "" && m.isReady():
			c.note(Stop, name, "a major upgrade, once its rehearsal has passed")
			m.report = &protocol.VolumeReport{Content: protocol.VolumeData, WasPrimary: name == c.leader}
			m.status, m.pod.Status = patroni.Status{}, corev1.PodStatus{}
		}
	}
}

// checkSettings accepts what is proposed, unless a real member has refused it already.
func (c *Cluster) checkSettings() {
	proposed := c.orders()[protocol.SettingsKey]
	for _, m := range c.members {
		if digest := protocol.Digest(proposed); proposed != "" && m.isReady() && m.agent.SettingsCheck.Digest != digest {
			m.agent.SettingsCheck = protocol.SettingsCheck{Digest: digest}
		}
	}
}
