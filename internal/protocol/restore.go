package protocol

import "time"

// RestorePhase is how far a restore in place is.
type RestorePhase string

// The phases. Until RestoreSwitching, withdrawing the request leaves the data as it was.
const (
	// RestoreBuilding has one member restore beside its data, and the others copy that, while the cluster serves.
	RestoreBuilding RestorePhase = "Building"
	// RestoreStopping has the members stop PostgreSQL, which archives the last commits.
	RestoreStopping RestorePhase = "Stopping"
	// RestoreSwitching has them put the restored data in place, and pass the start-up check.
	RestoreSwitching RestorePhase = "Switching"
	RestoreCompleted RestorePhase = "Completed"
	RestoreFailed    RestorePhase = "Failed"
	RestoreCancelled RestorePhase = "Cancelled"
)

// InPlaceRestore rewinds a live cluster. The pins store the last one, and the members see it while it is under way.
type InPlaceRestore struct {
	ID     string       `json:"id"`
	Target Target       `json:"target"`
	Phase  RestorePhase `json:"phase"`
	// Member restores from the repository. Once it has, Host is where it lets the others copy the result.
	Member string        `json:"member,omitempty"`
	Host   string        `json:"host,omitempty"`
	Result RestoreResult `json:"result,omitzero"`
	// Switched is a time after the last commit of the former data, and before the first of the restored.
	Switched time.Time `json:"switched,omitzero"`
	// Lossless is true if the repository can give the former data back, so that the members need not keep it.
	Lossless bool `json:"lossless,omitempty"`
	// Failure says why it has Failed.
	Failure string `json:"failure,omitempty"`
}

// IsUnderWay is false for the zero value too.
func (r InPlaceRestore) IsUnderWay() bool { return r.Phase == RestoreBuilding || r.Stamp() != "" }

// Stamp is what a VolumeReport must carry to count in this phase. It is empty while any report counts.
func (r InPlaceRestore) Stamp() string {
	if r.Phase != RestoreStopping && r.Phase != RestoreSwitching {
		return ""
	}
	return r.ID + "/" + string(r.Phase)
}

// RestoreIn reads the data of the cluster's ConfigMap.
func RestoreIn(data map[string]string) InPlaceRestore {
	return DecodeOrZero[InPlaceRestore](data[RestoreKey])
}

// RestoreResult describes restored data.
type RestoreResult struct {
	Backup     string    `json:"backup"`
	Size       int64     `json:"size"`
	Timeline   uint32    `json:"timeline"`
	LastCommit time.Time `json:"lastCommit"`
	// Disabled names the subscriptions that were turned off.
	Disabled string `json:"disabled,omitempty"`
}

// RestoreStatus is how far a member is with its copy for an InPlaceRestore.
type RestoreStatus struct {
	ID string `json:"id"`
	// Percent is of the files. The WAL is replayed after the last.
	Percent int `json:"percent,omitempty"`
	// Result is there once the copy is whole.
	Result RestoreResult `json:"result,omitzero"`
	// Problem is why the last attempt failed. Failed is true if no other follows.
	Problem string `json:"problem,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// RestoreStop is what a member adds to its VolumeReport once it has stopped for an InPlaceRestore.
type RestoreStop struct {
	// Stamp is that of the phase in which the report was made.
	Stamp string    `json:"stamp"`
	Time  time.Time `json:"time,omitzero"`
	// HasCopy is true if the restored data lies beside the former.
	HasCopy bool `json:"hasCopy,omitempty"`
	// Unarchived is true if the former data may have commits that the repository lacks.
	Unarchived bool `json:"unarchived,omitempty"`
}
