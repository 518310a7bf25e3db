// Package briefing is what members need to know of servers and stores elsewhere. It holds keys and
// passwords, and so reaches them as the files of a Secret.
//
// Members keep the agent that they were created with: this file is a protocol, and only grows.
package briefing

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/pgimport"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
)

// Dir is where members have the Secret.
const Dir = "/pgsteady/backup"

// The files.
const (
	BackupsFile = "backups.json"
	OriginFile  = "origin.json"
	StandbyFile = "standby.json"
	// StandbyTrustFile has the authorities of the standby's source and of the members.
	StandbyTrustFile = "standby-ca.crt"
)

// StampKey, in the ConfigMap of the gate, is there if a new database needs an Origin. A mounted file
// can be a minute old, so only one with the same stamp counts.
const StampKey = "origin"

// SecretName is the name of a cluster's Secret.
func SecretName(cluster string) string { return cluster + "-members-backup" }

// Backups say where the primary archives, and when it backs up.
type Backups struct {
	Repository pgbackrest.Repository `json:"repository"`
	Schedule   pgbackrest.Schedule   `json:"schedule"`
	KeepFull   int                   `json:"keepFull"`
}

// Origin says where the first data comes from. With no source, that is initdb.
type Origin struct {
	Stamp string `json:"stamp"`

	// Own is the repository that the cluster is to write to.
	Own              *pgbackrest.Repository `json:"own,omitempty"`
	RestoreIfPresent bool                   `json:"restoreIfPresent,omitempty"`

	Restore *Restore         `json:"restore,omitempty"`
	Import  *pgimport.Source `json:"import,omitempty"`
	Standby *Standby         `json:"standby,omitempty"`
	// Unavailable says why the source is not described. After a disaster, only Own may be left.
	Unavailable string `json:"unavailable,omitempty"`
}

// Restore is a state in a repository: that of a time, of a backup, or else the latest.
type Restore struct {
	Repository pgbackrest.Repository `json:"repository"`
	Time       time.Time             `json:"time,omitzero"`
	Backup     string                `json:"backup,omitempty"`
}

// Standby is a server to follow.
type Standby struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Username string `json:"username"`
	Password string `json:"password"`
	SSLMode  string `json:"sslMode"`
	CA       string `json:"ca,omitempty"`
	Slot     string `json:"slot,omitempty"`
}

// Decode returns nil for text that holds no T.
func Decode[T any](text []byte) *T {
	var value *T
	if json.Unmarshal(text, &value) != nil {
		return nil
	}
	return value
}

// Encode returns "" for nil.
func Encode[T any](value *T) string {
	if value == nil {
		return ""
	}
	text, _ := json.Marshal(value) // These types always encode.
	return string(text)
}

// Read returns one of the mounted files, or nil.
func Read[T any](file string) *T {
	text, _ := os.ReadFile(filepath.Join(Dir, file))
	return Decode[T](text)
}

// SamePlace reports whether two repositories are one, whatever their keys.
func SamePlace(a, b pgbackrest.Repository) bool {
	return a.Endpoint == b.Endpoint && a.Bucket == b.Bucket && a.Path == b.Path
}
