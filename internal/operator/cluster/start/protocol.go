// Package start decides which member leads when a cluster starts from its volumes.
//
// Patroni lets the first member up lead, which can be a stale one. So each member waits at a gate
// and reports on its volume, and the operator lets the most advanced one through first. Once that
// leads, the gate stays open, and restarts and failovers need no operator.
//
// Members keep the agent that they were created with: this file is a protocol, and only grows.
package start

import "encoding/json"

// State is the state of the gate.
type State string

// The states of the gate.
const (
	// Closed lets nobody start.
	Closed State = "Closed"
	// Initialize lets one member make a new database, and lead.
	Initialize State = "Initialize"
	// Lead lets one member lead with the data that it has.
	Lead State = "Lead"
	// Open leaves all to Patroni.
	Open State = "Open"
)

// Gate says which members may start Patroni.
type Gate struct {
	State  State  `json:"state"`
	Member string `json:"member,omitempty"`
}

// ConfigMapName is the name of the ConfigMap that holds a cluster's gate.
func ConfigMapName(cluster string) string { return cluster + "-members" }

// RetiredKey, in that ConfigMap, is the newest major version that must not run, during and after an upgrade.
const RetiredKey = "retired"

// GateIn reads the gate from the data of its ConfigMap. What it does not know is closed.
func GateIn(data map[string]string) Gate {
	switch state := State(data["gate"]); state {
	case Open:
		return Gate{State: Open}
	case Initialize, Lead:
		return Gate{State: state, Member: data["gate-member"]}
	default:
		return Gate{State: Closed}
	}
}

// ReportAnnotation is where a member publishes its Report, on its own pod.
const ReportAnnotation = "pgsteady.io/volume"

// Content is what a volume holds.
type Content string

// The contents of a volume.
const (
	Empty      Content = "Empty"
	Data       Content = "Data"
	Unreadable Content = "Unreadable"
	// Outdated is only data from before a major upgrade.
	Outdated Content = "Outdated"
)

// Report is what a member says of itself.
type Report struct {
	// Started is true once the member has passed the gate. The rest is then absent.
	Started bool    `json:"started,omitempty"`
	Content Content `json:"content,omitempty"`
	// Problem says why the volume is unreadable, or why the member cannot do as the gate says.
	Problem string `json:"problem,omitempty"`
	// Reason is that of a condition, for some problems.
	Reason string `json:"reason,omitempty"`

	SystemID   string `json:"systemID,omitempty"`
	Timeline   uint32 `json:"timeline,omitempty"`
	LastRecord uint64 `json:"lastRecord,omitempty"`
	WasPrimary bool   `json:"wasPrimary,omitempty"`
}

// ReportIn reads a report from a pod's annotations, and returns nil if there is none.
func ReportIn(annotations map[string]string) *Report {
	var report Report
	if json.Unmarshal([]byte(annotations[ReportAnnotation]), &report) != nil || !report.Started && report.Content == "" {
		return nil
	}
	return &report
}
