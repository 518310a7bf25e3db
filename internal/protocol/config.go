package protocol

import "time"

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

// BackupConfig says where the primary archives, and when it backs up.
type BackupConfig struct {
	Repository Repository `json:"repository"`
	Schedule   Schedule   `json:"schedule"`
	KeepFull   int        `json:"keepFull"`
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

// Restore is a state in a repository: that of a time, of a backup, or else the latest.
type Restore struct {
	Repository Repository `json:"repository"`
	Time       time.Time  `json:"time,omitzero"`
	Backup     string     `json:"backup,omitempty"`
}

// StandbySource is a server to follow.
type StandbySource struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Username string `json:"username"`
	Password string `json:"password"`
	SSLMode  string `json:"sslMode"`
	CA       string `json:"ca,omitempty"`
	Slot     string `json:"slot,omitempty"`
}

// Repository converts to a pgbackrest.Repository, which describes the fields.
type Repository struct {
	Bucket       string `json:"bucket"`
	Path         string `json:"path"`
	Endpoint     string `json:"endpoint"`
	Region       string `json:"region"`
	Addressing   string `json:"addressing"`
	Identity     string `json:"identity"`
	AccessKey    string `json:"accessKey"`
	SecretKey    string `json:"secretKey"`
	SessionToken string `json:"sessionToken"`
	CA           string `json:"ca"`
	Passphrase   string `json:"passphrase"`
}

// String keeps the keys out of logs.
func (r Repository) String() string { return "s3://" + r.Bucket + r.Path }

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
