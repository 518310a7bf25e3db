// Package bulletin is what a member and the operator tell each other, in annotations of the member's
// pod. So the operator needs no route to a pod, and its successor sees what it has asked for.
//
// Members keep the agent of an earlier release until they are restarted: this file is a protocol.
package bulletin

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

const (
	// Annotation holds a member's Bulletin.
	Annotation = "pgsteady.io/bulletin"
	// OrderAnnotation holds an Order. The member removes it when it is through with it.
	OrderAnnotation = "pgsteady.io/order"
	// SettingsKey, in the ConfigMap of the gate, holds Settings from their proposal until Patroni has them.
	SettingsKey = "settings"
	// PoolerKey and MonitoringKey, in the same ConfigMap, are there while the spec has these.
	PoolerKey     = "pooler"
	MonitoringKey = "monitoring"
)

// Level grows whenever the agent learns something that a field of the spec depends on.
const Level = 2

// FencingLevel is the first whose agent has a watchdog.
const FencingLevel = 2

// Lock is what is wrong with the leader lock.
type Lock string

const (
	// Expired means that there is no primary.
	Expired Lock = "Expired"
	// NotRenewed means that the primary cannot write it, and goes on with the consent of all members.
	NotRenewed Lock = "NotRenewed"
)

// Bulletin is what a member has found. It has no value that changes with every commit.
type Bulletin struct {
	// Level is that of its agent.
	Level int `json:"level,omitempty"`
	// Trial is the outcome of the last settings that it tried.
	Trial Trial `json:"trial,omitzero"`
	// DiskFull is true when the volume has hardly any room left.
	DiskFull bool `json:"diskFull,omitempty"`
	// Failure says why the last order failed.
	Failure string `json:"failure,omitempty"`
	// Unfenced is true if its Patroni does not report to the watchdog.
	Unfenced bool `json:"unfenced,omitempty"`
	// Account is the uid of the ServiceAccount that its token is for.
	Account string `json:"account,omitempty"`
	// Lock is from a running replica that has seen no renewal for some seconds beyond ttl.
	Lock Lock `json:"lock,omitempty"`

	// CaughtUp, from the primary, names the replicas that could take over now.
	CaughtUp []string `json:"caughtUp,omitempty"`
	// Overrun, from the primary, names the slots whose WAL it gave up to keep its disk from filling.
	Overrun []string `json:"overrun,omitempty"`
	// Backups, from the primary, is there once it has tried the repository.
	Backups *Backups `json:"backups,omitempty"`
	// Standby is from the leader of a cluster that follows a server elsewhere.
	Standby *Standby `json:"standby,omitempty"`

	// Stuck is true for a replica that reaches the primary, and yet cannot follow it.
	Stuck bool `json:"stuck,omitempty"`
	// CannotRebuild says what a person must do before a stuck replica can be rebuilt.
	CannotRebuild string `json:"cannotRebuild,omitempty"`
	// Kept is a directory with what the member held before a rebuild, and the primary may lack.
	Kept string `json:"kept,omitempty"`
	// Diverged is a directory with the WAL that a rewind took from the member.
	Diverged string `json:"diverged,omitempty"`
}

// Trial says whether PostgreSQL runs with some settings.
type Trial struct {
	Digest string `json:"digest"`
	// Problem is empty if it does.
	Problem string `json:"problem,omitempty"`
	// Retrying is true, and the rest empty, while trials fail for a reason other than the settings.
	Retrying bool `json:"retrying,omitempty"`
}

// Settings are the user's part of PostgreSQL's configuration.
type Settings struct {
	Parameters map[string]string `json:"parameters"`
	HBA        []string          `json:"hba"`
	// MemoryMegabytes is the memory limit that the spec gives a member, with its huge pages, or zero.
	MemoryMegabytes int64 `json:"memoryMegabytes,omitempty"`
}

// Digest names the text of some Settings.
func Digest(settings string) string {
	sum := sha256.Sum256([]byte(settings))
	return hex.EncodeToString(sum[:8])
}

// Action is what an Order asks for.
type Action string

// The actions. Each may be repeated without harm.
const (
	// Restart restarts PostgreSQL in its pod, if a parameter still needs that.
	Restart Action = "Restart"
	// Switchover hands the primary's role to the candidate, if this member still has it.
	Switchover Action = "Switchover"
	// Rebuild sets the data aside and clones the primary, if this member is still stuck.
	Rebuild Action = "Rebuild"
)

// Order is what the operator asks of a member.
type Order struct {
	Action    Action `json:"action"`
	Candidate string `json:"candidate,omitempty"`
}

// In reads the bulletin from a pod's annotations. It is empty if there is none.
func In(annotations map[string]string) Bulletin { return decode[Bulletin](annotations[Annotation]) }

// OrderIn reads the order from a pod's annotations. It is empty if there is none.
func OrderIn(annotations map[string]string) Order { return decode[Order](annotations[OrderAnnotation]) }

func decode[T any](text string) (value T) {
	if json.Unmarshal([]byte(text), &value) != nil {
		return *new(T)
	}
	return value
}
