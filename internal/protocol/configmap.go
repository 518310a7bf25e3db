package protocol

import (
	"slices"
	"strings"
)

// ConfigMapName is the name of the ConfigMap in which the operator addresses all members of a cluster.
func ConfigMapName(cluster string) string { return cluster + "-members" }

// The keys of that ConfigMap, beside those of Startup.
const (
	// SettingsKey holds Settings, from their proposal until Patroni has them.
	SettingsKey = "settings"
	// PoolerKey is set while the spec has a pooler.
	PoolerKey = "pooler"
	// MonitoringKey is set while the spec enables monitoring.
	MonitoringKey = "monitoring"
	// BackupRequestsKey holds the BackupRequests that are not yet met.
	BackupRequestsKey = "backups"
	// PromoteKey is set while a standby cluster waits for its promotion.
	PromoteKey = "promote"
	// OriginStampKey is set if a new database needs an Origin. A mounted file can be a minute old,
	// so the agent uses only an Origin with this stamp.
	OriginStampKey = "origin"
	// RestoreKey holds the InPlaceRestore that is under way.
	RestoreKey = "restore"
	// HibernatedKey is set while the cluster hibernates.
	HibernatedKey = "hibernated"
	// RetiredKey is the newest major version that must not run, during and after an upgrade.
	RetiredKey = "retired"
	// FencedKey has the names of the members in which PostgreSQL must not run, with spaces between them.
	FencedKey = "fenced"
)

// IsFenced reads the data of that ConfigMap.
func IsFenced(data map[string]string, member string) bool {
	return slices.Contains(strings.Fields(data[FencedKey]), member)
}

// Settings are the user's part of PostgreSQL's configuration.
type Settings struct {
	Parameters map[string]string `json:"parameters"`
	HBA        []string          `json:"hba"`
	// MemoryMegabytes is the memory limit that the spec gives a member, with its huge pages, or zero.
	MemoryMegabytes int64 `json:"memoryMegabytes,omitempty"`
}

// BackupRequest asks the primary for a backup. The repository records its ID, so no other primary repeats it.
type BackupRequest struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Type is full, differential or incremental.
	Type string `json:"type"`
	Keep bool   `json:"keep,omitempty"`
	// Label is set for a backup that has been taken, and of which only Keep is to change.
	Label string `json:"label,omitempty"`
}

// BackupRequestsIn reads them from the data of that ConfigMap.
func BackupRequestsIn(data map[string]string) []BackupRequest {
	return DecodeOrZero[[]BackupRequest](data[BackupRequestsKey])
}

// The keys of a pooler's ConfigMap, beside pgbouncer.ini and MonitoringKey.
const (
	// PeersKey is the name under which DNS lists the cluster's poolers.
	PeersKey = "peers"
	// ConnectionsKey is how many connections one pod may have to the server. It is absent if the user has set the limits.
	ConnectionsKey = "connections"
)
