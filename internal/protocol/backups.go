package protocol

import "time"

// BackupStatus is what the primary has found in the repository, and of its own archiving.
type BackupStatus struct {
	// Archiving is why WAL does not reach the repository.
	Archiving Problem `json:"archiving,omitzero"`
	// Surveyed is true once the repository has been read, and the rest means anything.
	Surveyed bool    `json:"surveyed,omitempty"`
	Last     *Backup `json:"last,omitempty"`
	// From is zero if the newest data cannot be recovered. Until is a time that has been seen to be.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Gap is a WAL file that the archive lacks.
	Gap string `json:"gap,omitempty"`
	// Rival is a timeline above the primary's, which a restore of the latest state would follow.
	Rival uint32 `json:"rival,omitempty"`

	// Running is true during a backup, and Failure says why the last one failed.
	Running bool   `json:"running,omitempty"`
	Failure string `json:"failure,omitempty"`
	// Met are by the ID of their BackupRequest.
	Met map[string]Backup `json:"met,omitempty"`
}

// Problem is empty if there is none.
type Problem struct {
	// Reason is that of a condition.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Lasting is true if it takes a person.
	Lasting bool `json:"lasting,omitempty"`
}

// Backup is a finished backup.
type Backup struct {
	Label string    `json:"label"`
	Type  string    `json:"type"`
	Start time.Time `json:"start"`
	Stop  time.Time `json:"stop"`
	Size  int64     `json:"size"`
}

// StandbyStatus is how well the leader of a standby cluster follows its source.
type StandbyStatus struct {
	Streaming  bool  `json:"streaming"`
	LagSeconds int64 `json:"lagSeconds"`
	// Lost is true once the source has neither streamed nor answered for a while.
	Lost bool `json:"lost,omitempty"`
	// Source is empty from an agent that never asks the source, and whose Lost goes by the stream alone.
	Source SourceState `json:"source,omitempty"`
}

// SourceState is how a standby compares with its source, since its promotion was asked for.
type SourceState string

// The states of a source.
const (
	// SourceUnasked holds until the leader has seen PromoteKey.
	SourceUnasked SourceState = "Unasked"
	// SourceSilent does not answer.
	SourceSilent SourceState = "Silent"
	// SourceAhead is alive, and has or may have WAL that the standby lacks.
	SourceAhead SourceState = "Ahead"
	// SourceReached has no WAL that the standby has not replayed.
	SourceReached SourceState = "Reached"
)
