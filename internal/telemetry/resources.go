package telemetry

import (
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// Lister returns the resources of a kind, which must not be changed.
type Lister func(context.Context, schema.GroupVersionKind) ([]*unstructured.Unstructured, error)

// Gauges report the status of resources. They read it whenever metrics are collected, so a deleted
// resource leaves no series behind.
type Gauges struct {
	list    Lister
	kinds   []schema.GroupVersionKind
	leading atomic.Bool

	leader, condition, blockedDrops, expiry, lastBackup, recoverable, drill, drillRestore, behind, storage metric.Int64ObservableGauge
}

// Gauges returns gauges that report no resource until they are started.
func (r *Recorder) Gauges(list Lister, kinds ...schema.GroupVersionKind) (*Gauges, error) {
	g := &Gauges{list: list, kinds: kinds}
	var failures []error
	gauge := func(name, unit, description string) metric.Int64ObservableGauge {
		instrument, err := r.meter.Int64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
		failures = append(failures, err)
		return instrument
	}
	g.leader = gauge("pgsteady.leader", "", "1 in the operator that runs passes, 0 in a standby.")
	g.condition = gauge("pgsteady.resource.condition", "", "1 if a condition of a resource is true, else 0.")
	g.blockedDrops = gauge("pgsteady.blocked_drops", "", "Deleted resources whose database or role cannot be dropped.")
	g.expiry = gauge("pgsteady.certificate.expiry_timestamp", "s", "When a certificate of a cluster expires, in Unix time.")
	g.lastBackup = gauge("pgsteady.backup.last_success_timestamp", "s", "When the newest backup of a cluster ended, in Unix time.")
	g.recoverable = gauge("pgsteady.backup.recoverable_timestamp", "s", "The bounds of what can be recovered, in Unix time.")
	g.drill = gauge("pgsteady.backup.drill_timestamp", "s", "When the last drill ended, when one last passed, and its last commit, in Unix time.")
	g.drillRestore = gauge("pgsteady.backup.drill_restore_duration", "s", "How long the restore of the last drill took, if that passed.")
	g.behind = gauge("pgsteady.update.behind", "", "1 for a cluster that lacks the image of a PostgresUpdate, or a restart.")
	g.storage = gauge("pgsteady.storage.growth", "By", "The size of a volume with autoGrow, and its limit.")
	_, err := r.meter.RegisterCallback(g.observe, g.leader, g.condition, g.blockedDrops, g.expiry, g.lastBackup, g.recoverable, g.drill, g.drillRestore, g.behind, g.storage)
	return g, errors.Join(append(failures, err)...)
}

// Start reports resources until the context ends. Only the leader calls it, or each would count twice.
func (g *Gauges) Start(ctx context.Context) error {
	g.leading.Store(true)
	<-ctx.Done()
	g.leading.Store(false)
	return nil
}

func (g *Gauges) observe(ctx context.Context, observer metric.Observer) error {
	leading := g.leading.Load()
	observer.ObserveInt64(g.leader, oneIf(leading))
	if !leading {
		return nil
	}
	var blocked int64
	for _, kind := range g.kinds {
		resources, err := g.list(ctx, kind)
		if err != nil {
			return err
		}
		for _, resource := range resources {
			status := statusOf(resource)
			g.observeResource(observer, resource, status)
			blocked += oneIf(meta.FindStatusCondition(status.Conditions, v1.ConditionReady).Reason == v1.ReasonDropBlocked)
		}
	}
	observer.ObserveInt64(g.blockedDrops, blocked)
	return nil
}

func (g *Gauges) observeResource(observer metric.Observer, resource *unstructured.Unstructured, status status) {
	about := func(more ...attribute.KeyValue) metric.ObserveOption {
		// A scrape gives each series the operator's own namespace as "namespace".
		return ofKind(resource.GetKind(), append(more,
			attribute.String("resource_namespace", resource.GetNamespace()), attribute.String("name", resource.GetName()))...)
	}
	for _, condition := range status.Conditions {
		observer.ObserveInt64(g.condition, oneIf(condition.Status == metav1.ConditionTrue),
			about(attribute.String("condition", condition.Type), attribute.String("reason", condition.Reason)))
	}
	if last := status.Backup.Last; last != nil {
		observer.ObserveInt64(g.lastBackup, last.Finished.Unix(), about())
	}
	for bound, at := range map[string]*metav1.Time{"from": status.Backup.RecoverableFrom, "until": status.Backup.RecoverableUntil} {
		if at != nil {
			observer.ObserveInt64(g.recoverable, at.Unix(), about(attribute.String("bound", bound)))
		}
	}
	if drill := status.Backup.Drill; drill != nil {
		for event, at := range map[string]*metav1.Time{"finished": &drill.Finished, "passed": drill.LastPassed, "last_commit": drill.LastCommit} {
			if at != nil {
				observer.ObserveInt64(g.drill, at.Unix(), about(attribute.String("event", event)))
			}
		}
		if drill.Failure == "" {
			observer.ObserveInt64(g.drillRestore, drill.RestoreSeconds, about())
		}
	}
	for _, cluster := range status.Behind {
		observer.ObserveInt64(g.behind, 1, ofKind(v1.PostgresKind.Kind, attribute.String("resource_namespace", cluster.Namespace), attribute.String("name", cluster.Name),
			attribute.String("update", resource.GetName()), attribute.Int("wave", int(cluster.Wave)), attribute.String("cause", string(cluster.Cause))))
	}
	for _, growth := range status.Storage.Growth {
		observer.ObserveInt64(g.storage, growth.Size.Value(), about(attribute.String("volume", growth.Volume), attribute.String("bound", "size")))
		observer.ObserveInt64(g.storage, growth.Limit.Value(), about(attribute.String("volume", growth.Volume), attribute.String("bound", "limit")))
	}
	for _, certificate := range status.Certificates {
		if !certificate.Expires.IsZero() {
			observer.ObserveInt64(g.expiry, certificate.Expires.Unix(), about(attribute.String("certificate", certificate.Name)))
		}
	}
}

// status is what the gauges read of any kind.
type status struct {
	Conditions   []metav1.Condition `json:"conditions"`
	Backup       v1.BackupStatus    `json:"backup"`
	Certificates []v1.Certificate   `json:"certificates"`
	Behind       []v1.Behind        `json:"behind"`
	Storage      v1.StorageStatus   `json:"storage"`
}

// statusOf always has the condition Ready, so that a resource that no pass gets to is noticed.
func statusOf(resource *unstructured.Unstructured) status {
	var read status
	fields, _ := resource.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &read) != nil {
		read = status{}
	}
	if meta.FindStatusCondition(read.Conditions, v1.ConditionReady) == nil {
		read.Conditions = append(read.Conditions, metav1.Condition{Type: v1.ConditionReady, Reason: v1.ReasonUnseen})
	}
	return read
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
