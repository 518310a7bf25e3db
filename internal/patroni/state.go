// Package patroni reads the state that Patroni keeps in Kubernetes.
//
// In ConfigMap mode all of it is in annotations: https://patroni.readthedocs.io/en/latest/kubernetes.html.
package patroni

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// RoleLabel is set by each member on its own pod.
	RoleLabel = "pgsteady.io/role"
	// Primary is the role of the member that holds the leader lock.
	Primary = "primary"

	scopeLabel       = "pgsteady.io/patroni-scope"
	statusAnnotation = "status"
)

// ConfigMapName is the name of one of a cluster's four ConfigMaps: config, failover, leader or sync.
func ConfigMapName(cluster, key string) string { return cluster + "-patroni-" + key }

// LockHolder is the member named in the leader ConfigMap. After a crash the name stays behind.
func LockHolder(leader metav1.Object) string { return leader.GetAnnotations()["leader"] }

// Status is what a member says of itself, on its pod and at /patroni, less what changes with every commit.
type Status struct {
	State            string `json:"state,omitempty"`
	Role             string `json:"role,omitempty"`
	ReplicationState string `json:"replication_state,omitempty"`
	// PendingRestart holds the parameters whose new values need a restart.
	PendingRestart map[string]struct{} `json:"pending_restart_reason,omitempty"`
}

// StatusOf reads a member's status from its pod. It is empty until Patroni runs.
func StatusOf(pod metav1.Object) Status {
	var status Status
	if json.Unmarshal([]byte(pod.GetAnnotations()[statusAnnotation]), &status) != nil {
		return Status{}
	}
	return status
}

// Running reports whether PostgreSQL accepts connections.
func (s Status) Running() bool { return s.State == "running" }

// Streaming reports whether a replica receives WAL from the primary.
func (s Status) Streaming() bool { return s.ReplicationState == "streaming" }

// PendingParameters are the sorted names of the parameters that wait for a restart.
func (s Status) PendingParameters() []string { return slices.Sorted(maps.Keys(s.PendingRestart)) }

// DropHeartbeat removes from a pod or ConfigMap what Patroni rewrites in every loop, so that the
// cached object stays the same while a cluster merely runs.
func DropHeartbeat(object metav1.Object) error {
	annotations := object.GetAnnotations()
	if object.GetLabels()[scopeLabel] == "" || annotations == nil {
		return nil
	}
	for _, key := range []string{"renewTime", "optime", "slots"} {
		delete(annotations, key)
	}
	if _, ok := annotations[statusAnnotation]; ok {
		steady, err := json.Marshal(StatusOf(object))
		if err != nil {
			return err
		}
		annotations[statusAnnotation] = string(steady)
	}
	object.SetAnnotations(annotations)
	return nil
}

// Memory lists, for each ConfigMap, the annotations in which Patroni remembers an earlier life of
// the cluster. Any of them can keep a member from leading.
var Memory = map[string][]string{
	"config":   {"initialize", "history"},
	"failover": {"leader", "member", "scheduled_at"},
	"leader":   {"leader", "optime", "failsafe"},
	"sync":     {"leader", "sync_standby", "quorum"},
}
