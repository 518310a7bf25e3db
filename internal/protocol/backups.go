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
	// Oldest is the label from which on no backup has expired. Kept are the full backups before it that are exempt.
	Oldest string   `json:"oldest,omitempty"`
	Kept   []string `json:"kept,omitempty"`

	// Verified is when every file was last read, and Damage names those that were not as written.
	Verified time.Time `json:"verified,omitzero"`
	Damage   string    `json:"damage,omitempty"`
	// CorruptPages names the files in which the last backup found pages with a wrong checksum.
	CorruptPages string `json:"corruptPages,omitempty"`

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
	Keep  bool      `json:"keep,omitempty"`
}

// Inventory is all that a repository holds, oldest first. pgsteady backups prints it, and scripts rely on its JSON.
type Inventory struct {
	Backups []ListedBackup `json:"backups"`
	// Spans are the times in which every moment can be restored.
	Spans []Span `json:"recoverable"`
}

// ListedBackup is a Backup with what only a listing shows.
type ListedBackup struct {
	Backup

	// Name is that of its PostgresBackup.
	Name    string `json:"name,omitempty"`
	Version string `json:"version"`
	// StoredSize is what it has added to the repository, in bytes.
	StoredSize int64 `json:"storedSize"`
	// Abandoned is true if a restore or a failover went back to before its end.
	Abandoned    bool `json:"abandoned,omitempty"`
	CorruptPages bool `json:"corruptPages,omitempty"`
}

// Span converts from a pgbackrest.Span.
type Span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// DrillResult is the termination message of a drill that has passed.
type DrillResult struct {
	Backup     string    `json:"backup"`
	LastCommit time.Time `json:"lastCommit"`
	// RestoreSeconds leaves out the checks.
	RestoreSeconds int64 `json:"restoreSeconds"`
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
