package v1

// Source says where a cluster's first data comes from. On data that came from elsewhere, the cluster is stalled
// with SourceIgnored: pgsteady restore rewinds a live cluster.
// +kubebuilder:validation:XValidation:rule="[has(self.backup), has(self.standby), has(self.__import__), has(self.takeover)].exists_one(given, given)",message="needs exactly one of backup, standby, import and takeover"
type Source struct {
	// Restores a backup. The repository is only read.
	// +optional
	Backup *BackupSource `json:"backup,omitempty"`

	// Follows a server elsewhere or its repository, of the same major version.
	// +optional
	Standby *StandbySource `json:"standby,omitempty"`

	// Copies databases and their roles from a server elsewhere, also of an older version.
	// +optional
	Import *ImportSource `json:"import,omitempty"`

	// Follows a cluster of another operator's, and then takes its place.
	// +optional
	Takeover *TakeoverSource `json:"takeover,omitempty"`
}

// BackupSource names a repository, and a state in it.
// +kubebuilder:validation:XValidation:rule="has(self.cluster) != has(self.repository)",message="needs exactly one of cluster and repository"
// +kubebuilder:validation:XValidation:rule="has(self.cluster) || !has(self.__namespace__)",fieldPath=".namespace",message="belongs with cluster"
// +kubebuilder:validation:XValidation:rule="!self.?repository.?s3.hasValue() || has(self.repository.s3.path)",fieldPath=".repository.s3.path",message="has no default here"
// +kubebuilder:validation:XValidation:rule="!self.?repository.?gcs.hasValue() || has(self.repository.gcs.path)",fieldPath=".repository.gcs.path",message="has no default here"
// +kubebuilder:validation:XValidation:rule="!self.?repository.?azure.hasValue() || has(self.repository.azure.path)",fieldPath=".repository.azure.path",message="has no default here"
type BackupSource struct {
	// A Postgres whose repository is meant.
	// +optional
	Cluster ObjectName `json:"cluster,omitempty"`

	// Its namespace, if that is another. It must then admit this one in backup.allowRestore.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`

	// The repository itself.
	// +optional
	Repository *Repository `json:"repository,omitempty"`

	// The default is the latest state that was archived.
	// +optional
	Target RecoveryTarget `json:"target,omitzero"`
}

// RecoveryTarget is a state of the past.
// +kubebuilder:validation:XValidation:rule="[has(self.time), has(self.backup), has(self.lsn)].filter(given, given).size() <= 1",message="takes a time or a backup or an lsn, not two of them"
type RecoveryTarget struct {
	// Every transaction that had committed by then, such as 2026-01-31T12:00:00Z.
	// +optional
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:MaxLength=64
	Time string `json:"time,omitempty"`

	// The end of one backup: its label, or the name of its PostgresBackup.
	// +optional
	// +kubebuilder:validation:Pattern=`^[-._A-Za-z0-9]{1,253}$`
	Backup string `json:"backup,omitempty"`

	// All WAL before a position on the newest timeline, such as 0/3000060.
	// +optional
	// +kubebuilder:validation:Pattern=`^[0-9A-Fa-f]{1,8}/[0-9A-Fa-f]{1,8}$`
	LSN string `json:"lsn,omitempty"`
}

// RemoteServer is a server elsewhere, and a login.
type RemoteServer struct {
	// A name or an IP address.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9:][-._:A-Za-z0-9]{0,252}$`
	Host string `json:"host,omitempty"`

	// Its port.
	// +optional
	// +kubebuilder:default=5432
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// A Secret with username, password and optionally ca.crt.
	// +optional
	SecretName ObjectName `json:"secretName,omitempty"`

	// As in libpq. The default is verify-ca if the Secret has ca.crt, and otherwise prefer.
	// +optional
	// +kubebuilder:validation:Enum=prefer;require;verify-ca
	SSLMode string `json:"sslMode,omitempty"`
}

// StandbySource is a server or a repository to follow. A server's login needs REPLICATION, and it must have the superuser postgres.
// +kubebuilder:validation:XValidation:rule="has(self.host) != has(self.repository)",message="needs exactly one of host and repository"
// +kubebuilder:validation:XValidation:rule="has(self.secretName) || !has(self.host)",fieldPath=".secretName",reason=FieldValueRequired,message="a server needs a login"
// +kubebuilder:validation:XValidation:rule="!self.?repository.?s3.hasValue() || has(self.repository.s3.path)",fieldPath=".repository.s3.path",message="has no default here"
// +kubebuilder:validation:XValidation:rule="!self.?repository.?gcs.hasValue() || has(self.repository.gcs.path)",fieldPath=".repository.gcs.path",message="has no default here"
// +kubebuilder:validation:XValidation:rule="!self.?repository.?azure.hasValue() || has(self.repository.azure.path)",fieldPath=".repository.azure.path",message="has no default here"
// +kubebuilder:validation:XValidation:rule="self.promote || !oldSelf.promote",fieldPath=".promote",message="cannot be undone"
type StandbySource struct {
	RemoteServer `json:",inline"`

	// The repository of another cluster, whose archive is then all that is followed. It is only read.
	// +optional
	Repository *Repository `json:"repository,omitempty"`

	// A physical slot there, which keeps the WAL that has yet to be copied.
	// +optional
	// +kubebuilder:validation:Pattern=`^[a-z0-9_]{1,63}$`
	Slot string `json:"slot,omitempty"`

	// True ends the following, and makes this cluster take writes. Stop the writes there first.
	// +optional
	// +kubebuilder:default=false
	Promote bool `json:"promote,omitempty"`
}

// ImportSource is a server to copy from. Its login need not be a superuser.
// +kubebuilder:validation:XValidation:rule="has(self.host)",fieldPath=".host",reason=FieldValueRequired,message="an import needs a server"
// +kubebuilder:validation:XValidation:rule="has(self.secretName) || !has(self.host)",fieldPath=".secretName",reason=FieldValueRequired,message="a server needs a login"
type ImportSource struct {
	RemoteServer `json:",inline"`

	// The databases.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Databases []SQLName `json:"databases"`
}

// StandbyStatus is how well a standby follows.
type StandbyStatus struct {
	// True while WAL arrives.
	Streaming bool `json:"streaming"`

	// Zero if all that the source has sent is replayed. Otherwise the age of the last replayed commit,
	// rounded up to a power of two.
	LagSeconds int64 `json:"lagSeconds"`
}
