package simpod

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// limits are the two parameters that need a restart here.
type limits struct {
	MaxConnections int    `json:"max_connections,string"`
	SharedBuffers  string `json:"shared_buffers"`
}

// dynamic is Patroni's configuration.
type dynamic struct {
	Synchronous string `json:"synchronous_mode"`
	PostgreSQL  struct {
		Parameters limits `json:"parameters"`
	} `json:"postgresql"`
}

func (c *cluster) configuration() (config dynamic) {
	config.PostgreSQL.Parameters = limits{MaxConnections: 100, SharedBuffers: "128MB"}
	_ = json.Unmarshal([]byte(c.patroniState("config").Annotations["config"]), &config) // Patroni too would go on without it.
	return config
}

func (c *cluster) playMembers(ctx context.Context) error {
	primary, err := c.elect(ctx)
	if err != nil {
		return err
	}
	var failures []error
	var replicas []string
	for _, pod := range c.members {
		switch {
		case pod == primary:
		case primary != nil && c.isAdmitted(pod):
			failures, replicas = append(failures, c.run(ctx, pod, primary, nil)), append(replicas, pod.Name)
		case !hasStarted(pod):
			failures = append(failures, c.waitToStart(ctx, pod))
		}
	}
	if primary == nil {
		return errors.Join(failures...)
	}
	if c.configuration().Synchronous != "" {
		failures = append(failures, c.note(ctx, "sync", "sync_standby", strings.Join(replicas, ",")))
	}
	return errors.Join(append(failures, c.run(ctx, primary, primary, replicas))...)
}

func hasStarted(pod *corev1.Pod) bool {
	report := protocol.VolumeReportIn(pod.Annotations)
	return report != nil && report.Started
}

func (c *cluster) isAdmitted(pod *corev1.Pod) bool {
	allowed := protocol.StartupIn(c.orders().Data)
	return hasStarted(pod) || allowed.State == protocol.StartAll || allowed.Member == pod.Name
}

// elect gives the lock to a member, if its holder has gone or is told to hand over, and returns who has it.
func (c *cluster) elect(ctx context.Context) (*corev1.Pod, error) {
	allowed := protocol.StartupIn(c.orders().Data)
	able := slices.DeleteFunc(slices.Clone(c.members), func(pod *corev1.Pod) bool {
		return !c.isAdmitted(pod) || c.databases[c.claimOf(pod)] == "" && allowed != protocol.Startup{State: protocol.StartInitialize, Member: pod.Name}
	})
	if len(able) == 0 {
		return nil, nil
	}
	named := func(name string, otherwise *corev1.Pod) *corev1.Pod {
		if at := slices.IndexFunc(able, func(pod *corev1.Pod) bool { return pod.Name == name }); at >= 0 {
			return able[at]
		}
		return otherwise
	}
	holder := named(patroni.LockHolder(c.patroniState("leader")), able[0])
	primary := named(protocol.OrderIn(holder.Annotations).Candidate, holder)
	claim := c.claimOf(primary)
	c.databases[claim] = cmp.Or(c.databases[claim], string(claim))
	return primary, errors.Join(c.note(ctx, "config", "initialize", c.databases[claim]), c.note(ctx, "leader", "leader", primary.Name))
}

// note sets an annotation of Patroni's.
func (c *cluster) note(ctx context.Context, configMap, key, value string) error {
	state := c.patroniState(configMap)
	if state == nil {
		return nil
	}
	return c.change(ctx, state, func() { metav1.SetMetaDataAnnotation(&state.ObjectMeta, key, value) })
}

func (c *cluster) waitToStart(ctx context.Context, pod *corev1.Pod) error {
	report := protocol.VolumeReport{Content: protocol.VolumeEmpty}
	if id := c.databases[c.claimOf(pod)]; id != "" {
		report = protocol.VolumeReport{Content: protocol.VolumeData, SystemID: id, Timeline: 1, LastRecord: 1, WasPrimary: pod.Name == patroni.LockHolder(c.patroniState("leader"))}
	}
	return c.change(ctx, pod, func() { annotate(pod, protocol.VolumeAnnotation, report) })
}

func (c *cluster) run(ctx context.Context, pod, primary *corev1.Pod, caughtUp []string) error {
	c.databases[c.claimOf(pod)] = c.databases[c.claimOf(primary)]
	wanted := c.configuration().PostgreSQL.Parameters
	running, isUp := c.servers[pod.UID]
	if !isUp || protocol.OrderIn(pod.Annotations).Action != "" {
		if running = wanted; pod != primary {
			running.MaxConnections = max(wanted.MaxConnections, c.servers[primary.UID].MaxConnections)
		}
	}
	status := patroni.Status{State: "running", Role: "replica", ReplicationState: "streaming", PendingRestart: pending(running, wanted)}
	if pod == primary {
		status.Role, status.ReplicationState = patroni.Primary, ""
	}
	agent := protocol.InstanceStatus{Version: protocol.Version, DataSize: 200 << 20, CaughtUp: caughtUp, SettingsCheck: protocol.StatusIn(pod.Annotations).SettingsCheck}
	if proposed := c.orders().Data[protocol.SettingsKey]; proposed != "" {
		agent.SettingsCheck.Digest = protocol.Digest(proposed)
	}
	err := c.change(ctx, pod, func() {
		delete(pod.Annotations, protocol.OrderAnnotation)
		pod.Labels[patroni.RoleLabel] = status.Role
		annotate(pod, protocol.VolumeAnnotation, protocol.VolumeReport{Started: true})
		annotate(pod, protocol.StatusAnnotation, agent)
		if !reflect.DeepEqual(patroni.StatusOf(pod), status) {
			annotate(pod, "status", status)
		}
	})
	if err != nil {
		return err
	}
	c.servers[pod.UID] = running
	return c.makeReady(ctx, pod)
}

func pending(running, wanted limits) map[string]patroni.Change {
	if running == wanted {
		return nil
	}
	changes := map[string]patroni.Change{}
	if running.MaxConnections != wanted.MaxConnections {
		changes["max_connections"] = patroni.Change{Old: strconv.Itoa(running.MaxConnections), New: strconv.Itoa(wanted.MaxConnections)}
	}
	if running.SharedBuffers != wanted.SharedBuffers {
		changes["shared_buffers"] = patroni.Change{Old: running.SharedBuffers, New: wanted.SharedBuffers}
	}
	return changes
}

func annotate[T any](pod *corev1.Pod, key string, value T) {
	text, _ := json.Marshal(value) // These types always can be.
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, string(text))
}
