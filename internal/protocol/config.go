package protocol

import (
	"cmp"
	"time"
)

// The agent's configuration describes servers and stores outside the cluster. It has keys and
// passwords, and so reaches the members as the files of a Secret.

// ConfigDir is where members have the Secret.
const ConfigDir = "/pgsteady/backup"

// The files.
const (
	BackupsFile = "backups.json"
	OriginFile  = "origin.json"
	StandbyFile = "standby.json"
	// StandbyTrustFile has the authorities of the standby's source and of the members.
	StandbyTrustFile = "standby-ca.crt"
)

// ConfigSecretName is the name of a cluster's Secret.
func ConfigSecretName(cluster string) string { return cluster + "-members-backup" }

// The superuser's passwords are in the Secret with the members' certificates. A login whose file is empty or absent has none.
const (
	SuperuserPasswordFile = "superuser-password"
	// AlternatePasswordFile is for AlternateSuperuser, with which postgres takes turns in a rotation.
	AlternatePasswordFile = "alternate-password"
	AlternateSuperuser    = "pgsteady_superuser"
	// LoginsStampFile is there while the operator waits to hear that the passwords are in effect.
	LoginsStampFile = "logins"
)

// BackupConfig says where the primary archives, and when it backs up.
type BackupConfig struct {
	Repository Repository `json:"repository"`
	Schedule   Schedule   `json:"schedule"`
	Retention  Retention  `json:"retention"`
	// RelayKey signs the tokens of those who may read the repository through the members. It is empty if nobody may.
	RelayKey string `json:"relayKey,omitempty"`
	// KeepFull is all that the agent of the last release knows of retention. It gets a number that expires nothing.
	KeepFull int `json:"keepFull"`
}

// Retention converts to a pgbackrest.Retention.
type Retention struct {
	Days int `json:"days"`
	Full int `json:"full"`
}

// Origin says where the first data comes from. With no source, that is initdb.
type Origin struct {
	Stamp string `json:"stamp"`

	// Own is the repository that the cluster is to write to.
	Own              *Repository `json:"own,omitempty"`
	RestoreIfPresent bool        `json:"restoreIfPresent,omitempty"`

	Restore *Restore       `json:"restore,omitempty"`
	Import  *ImportSource  `json:"import,omitempty"`
	Standby *StandbySource `json:"standby,omitempty"`
	// Unavailable says why the source is not described. After a disaster, only Own may be left.
	Unavailable string `json:"unavailable,omitempty"`
}

// Restore is a state in a repository.
type Restore struct {
	Repository Repository `json:"repository"`
	// RelayToken is for a Repository with a Relay. It is renewed under the same Origin.Stamp.
	RelayToken string `json:"relayToken,omitempty"`

	Target
}

// Target converts to a pgbackrest.Target. The zero value is the latest state.
type Target struct {
	Time   time.Time `json:"time,omitzero"`
	Backup string    `json:"backup,omitempty"`
	LSN    string    `json:"lsn,omitempty"`
}

func (t Target) String() string {
	if !t.Time.IsZero() {
		return t.Time.UTC().Format(time.RFC3339Nano)
	}
	if t.Backup != "" {
		return "the end of the backup " + t.Backup
	}
	return cmp.Or(t.LSN, "the latest state")
}

// StandbySource is a server to follow, or else a repository.
type StandbySource struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Username string `json:"username"`
	Password string `json:"password"`
	SSLMode  string `json:"sslMode"`
	CA       string `json:"ca,omitempty"`
	Slot     string `json:"slot,omitempty"`

	Repository Repository `json:"repository,omitzero"`
}

// IsRepository is false for nil.
func (s *StandbySource) IsRepository() bool { return s != nil && s.Repository.Bucket != "" }

// Repository converts to a pgbackrest.Repository, which describes the fields.
type Repository struct {
	Store        string `json:"store,omitempty"`
	Account      string `json:"account,omitempty"`
	Bucket       string `json:"bucket"`
	Path         string `json:"path"`
	Endpoint     string `json:"endpoint"`
	PlainHTTP    bool   `json:"plainHTTP,omitempty"`
	Region       string `json:"region"`
	Addressing   string `json:"addressing"`
	Identity     string `json:"identity"`
	AccessKey    string `json:"accessKey"`
	SecretKey    string `json:"secretKey"`
	SessionToken string `json:"sessionToken"`
	CA           string `json:"ca"`
	Passphrase   string `json:"passphrase"`
	Relay        string `json:"relay,omitempty"`
}

// String keeps the keys out of logs.
func (r Repository) String() string { return r.Bucket + r.Path }

// GoString keeps the keys out of %#v.
func (r Repository) GoString() string { return r.String() }

// Schedule converts to a pgbackrest.Schedule.
type Schedule struct {
	Full        string `json:"full"`
	Incremental string `json:"incremental"`
}

// ImportSource is a server elsewhere, its administrator, and the databases to copy. Without a CA, the
// modes of SSL that verify trust the image's authorities.
type ImportSource struct {
	Host      string   `json:"host"`
	Port      int      `json:"port"`
	Username  string   `json:"username"`
	Password  string   `json:"password"`
	SSLMode   string   `json:"sslMode"`
	CA        string   `json:"ca,omitempty"`
	Databases []string `json:"databases"`
}
