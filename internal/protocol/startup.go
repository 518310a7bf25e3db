package protocol

import "encoding/json"

// StartupState says which members may start Patroni.
type StartupState string

// The states. Their values are stored, and so keep their first names.
const (
	// StartNone lets no member start.
	StartNone StartupState = "Closed"
	// StartInitialize lets one member create a new database, and lead.
	StartInitialize StartupState = "Initialize"
	// StartLead lets one member lead with the data that it has.
	StartLead StartupState = "Lead"
	// StartAll leaves the election to Patroni.
	StartAll StartupState = "Open"
)

// Startup is the result of the operator's start-up check.
type Startup struct {
	State  StartupState `json:"state"`
	Member string       `json:"member,omitempty"`
}

// StartupIn reads the data of the cluster's ConfigMap. An unknown state lets no member start.
func StartupIn(data map[string]string) Startup {
	switch state := StartupState(data["gate"]); state {
	case StartAll:
		return Startup{State: StartAll}
	case StartInitialize, StartLead:
		return Startup{State: state, Member: data["gate-member"]}
	default:
		return Startup{State: StartNone}
	}
}

// VolumeAnnotation is where a member publishes its VolumeReport, on its own pod.
const VolumeAnnotation = "pgsteady.io/volume"

// VolumeContent is what a volume holds.
type VolumeContent string

// The contents of a volume.
const (
	VolumeEmpty      VolumeContent = "Empty"
	VolumeData       VolumeContent = "Data"
	VolumeUnreadable VolumeContent = "Unreadable"
	// VolumeOutdated is only data from before a major upgrade.
	VolumeOutdated VolumeContent = "Outdated"
)

// VolumeReport is what a member says about its volume before it starts.
type VolumeReport struct {
	// Started is true once the member has passed the start-up check. All else but the stamp is then absent.
	Started bool          `json:"started,omitempty"`
	Content VolumeContent `json:"content,omitempty"`
	// Problem says why the volume is unreadable, or why the member cannot create the database.
	Problem string `json:"problem,omitempty"`
	// Reason is that of a condition, for some problems.
	Reason string `json:"reason,omitempty"`

	SystemID   string `json:"systemID,omitempty"`
	Timeline   uint32 `json:"timeline,omitempty"`
	LastRecord uint64 `json:"lastRecord,omitempty"`
	WasPrimary bool   `json:"wasPrimary,omitempty"`

	Restore RestoreStop `json:"restore,omitzero"`
}

// VolumeReportIn reads a report from a pod's annotations, and returns nil if there is none.
func VolumeReportIn(annotations map[string]string) *VolumeReport {
	var report VolumeReport
	if json.Unmarshal([]byte(annotations[VolumeAnnotation]), &report) != nil || !report.Started && report.Content == "" {
		return nil
	}
	return &report
}
