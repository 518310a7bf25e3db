package protocol

import "time"

// StatusAnnotation, on a member's pod, holds its InstanceStatus.
const StatusAnnotation = "pgsteady.io/bulletin"

// ExitPrefix begins the termination message of an agent that fails, which tells that from the end of a log.
const ExitPrefix = "pgsteady-agent: "

// LockProblem is what is wrong with the leader lock.
type LockProblem string

const (
	// LockExpired means that there is no primary.
	LockExpired LockProblem = "Expired"
	// LockNotRenewed means that the primary cannot write it, and goes on with the consent of all members.
	LockNotRenewed LockProblem = "NotRenewed"
)

// InstanceStatus is what an agent reports about its member. It has no value that changes with every commit.
type InstanceStatus struct {
	// Version is the agent's protocol version.
	Version int `json:"level,omitempty"`
	// SettingsCheck is about the last settings that the member checked.
	SettingsCheck SettingsCheck `json:"trial,omitzero"`
	// DiskFull is true from when a volume has hardly any room left until it has enough again.
	DiskFull bool `json:"diskFull,omitempty"`
	// Data and WAL are about the two volumes. DataSize is what a clone would copy, or has copied so far, in bytes.
	Data     Usage `json:"data,omitzero"`
	WAL      Usage `json:"wal,omitzero"`
	DataSize int64 `json:"dataSize,omitempty"`
	// Unarchived is true for a replica with WAL that it has yet to archive from its time as the primary.
	Unarchived bool `json:"unarchived,omitempty"`
	// Failure says why the last order failed.
	Failure string `json:"failure,omitempty"`
	// PostgresError is what PostgreSQL last failed with, while it takes no connections.
	PostgresError string       `json:"postgresError,omitempty"`
	StaleIndexes  StaleIndexes `json:"staleIndexes,omitzero"`
	// Fenced is true once it has stopped for the FencedKey.
	Fenced bool `json:"fenced,omitempty"`
	// Unfenced is true if its Patroni does not report to the watchdog.
	Unfenced bool `json:"unfenced,omitempty"`
	// Account is the uid of the ServiceAccount that its token is for.
	Account string `json:"account,omitempty"`
	// Logins is the text of the LoginsStampFile that came with the passwords which its server has.
	Logins string `json:"logins,omitempty"`
	// Lock is from a running replica that has seen no renewal for some seconds beyond ttl.
	Lock LockProblem `json:"lock,omitempty"`

	// CaughtUp, from the primary, names the replicas that could take over now.
	CaughtUp []string `json:"caughtUp,omitempty"`
	// Overrun, from the primary, names the slots whose WAL it gave up to keep its disk from filling.
	Overrun []string `json:"overrun,omitempty"`
	Slots   Slots    `json:"slots,omitzero"`
	// Backups, from the primary, is there once it has tried the repository.
	Backups *BackupStatus `json:"backups,omitempty"`
	// Standby is from the leader of a cluster that follows a server elsewhere.
	Standby *StandbyStatus `json:"standby,omitempty"`

	// Stuck is true for a replica that reaches the primary, and yet cannot follow it.
	Stuck bool `json:"stuck,omitempty"`
	// CannotRebuild says what a person must do before a stuck replica can be rebuilt.
	CannotRebuild string `json:"cannotRebuild,omitempty"`
	// Kept is a directory with what the member held before a rebuild or a restore, and the primary may lack.
	Kept string `json:"kept,omitempty"`
	// Diverged is a directory with the WAL that a rewind took from the member.
	Diverged string `json:"diverged,omitempty"`
	// Disabled names the subscriptions and cron jobs that were turned off when the data was copied from another cluster.
	Disabled string         `json:"disabled,omitempty"`
	Restore  RestoreStatus  `json:"restore,omitzero"`
	Takeover TakeoverStatus `json:"takeover,omitzero"`
	Online   OnlineStatus   `json:"online,omitzero"`
	// RestoredExtensions, from the member that has restored the first data, are those of the extended image in it, each with a database.
	RestoredExtensions map[string]string `json:"restoredExtensions,omitempty"`
}

// Slots are users' replication slots: the primary's, or those of which a replica has a copy.
type Slots struct {
	Names []string `json:"names,omitempty"`
	// ServerStart, from the primary, tells a slot that was dropped from one that another server never had.
	ServerStart time.Time `json:"serverStart,omitzero"`
	// HasLogical, from the primary, counts those that were given up too.
	HasLogical bool `json:"hasLogical,omitempty"`
	// Lags, from the primary, leaves out the slots that keep up.
	Lags map[string]SlotLag `json:"lags,omitempty"`
}

// SlotLag is how far a slot is behind. Its figures are coarse, since each new value is a write to the API server.
type SlotLag struct {
	// Bytes is the WAL that its consumer has yet to confirm, as a power of two.
	Bytes int64 `json:"bytes,omitempty"`
	// CapPercent is the share of max_slot_wal_keep_size that it holds.
	CapPercent int32 `json:"capPercent,omitempty"`
	// Skipped is when its consumer was first seen beyond the end of this server's WAL.
	Skipped time.Time `json:"skipped,omitzero"`
}

// Usage is how full a volume is. Its figures are coarse, since each new value is a write to the API server.
type Usage struct {
	// Size is that of the file system, in bytes.
	Size    int64 `json:"size"`
	Percent int   `json:"percent"`
	// Rate is in bytes an hour. It is zero unless the volume is half full, and would fill within a day.
	Rate int64 `json:"rate,omitempty"`
	Full bool  `json:"full,omitempty"`
	// Causes says what takes the space, from FillingPercent on.
	Causes string `json:"causes,omitempty"`
}

// FillingPercent is the usage at which a volume needs more room.
const FillingPercent = 80

// StaleIndexes are those that another C library or ICU has sorted.
type StaleIndexes struct {
	// Which names the first few. It is empty if there are none.
	Which string `json:"which,omitempty"`
	// Rebuilding is true while the primary rebuilds them, and Problem says why that has failed.
	Rebuilding bool   `json:"rebuilding,omitempty"`
	Problem    string `json:"problem,omitempty"`
}

// SettingsCheck says whether PostgreSQL runs with some settings.
type SettingsCheck struct {
	Digest string `json:"digest"`
	// Problem is empty if it does.
	Problem string `json:"problem,omitempty"`
	// Retrying is true, and the rest empty, while checks fail for a reason other than the settings.
	Retrying bool `json:"retrying,omitempty"`
}

// StatusIn reads the status from a pod's annotations. It is empty if there is none.
func StatusIn(annotations map[string]string) InstanceStatus {
	return DecodeOrZero[InstanceStatus](annotations[StatusAnnotation])
}
