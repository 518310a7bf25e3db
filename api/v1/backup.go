package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions of a cluster that has spec.backup.
const (
	// ConditionArchiving is true while WAL reaches the repository.
	ConditionArchiving = "Archiving"
	// ConditionBackedUp is true while the newest data can be restored, and the last backup succeeded.
	ConditionBackedUp = "BackedUp"
	// ConditionRestorable is true while some span of time can be restored, which its message names.
	ConditionRestorable = "Restorable"
	// ConditionVerified is false once a drill has failed, or a file or a page was found damaged.
	ConditionVerified = "Verified"
)

// Backup describes the archiving of WAL, and the backups.
type Backup struct {
	// Where they go. Only one cluster writes to a path.
	Repository Repository `json:"repository"`

	// When backups are taken. The first is taken at once.
	// +optional
	// +kubebuilder:default={}
	Schedule BackupSchedule `json:"schedule,omitzero"`

	// What is kept: whichever of its fields keeps more.
	// +optional
	// +kubebuilder:default={}
	Retention Retention `json:"retention,omitzero"`

	// Restores the latest state on a schedule, in a scratch pod, and checks it. The repository's
	// files are verified weekly in any case.
	// +optional
	Drill *Drill `json:"drill,omitempty"`

	// True makes a new, empty cluster restore what its repository holds, and go on archiving there.
	// Otherwise a repository that another cluster has used is refused.
	// +optional
	RestoreIfPresent bool `json:"restoreIfPresent,omitempty"`

	// The other namespaces whose clusters may name this one in source.backup.cluster. They get all of the data,
	// through this cluster's members, and no key to the store.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	AllowRestore []Namespaces `json:"allowRestore,omitempty"`

	// Annotations of the members' ServiceAccount, by which a cloud gives them an identity.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('pgsteady.io/'))",message="keys under pgsteady.io/ are set by pgsteady"
	ServiceAccountAnnotations map[string]string `json:"serviceAccountAnnotations,omitempty"`
}

// Namespaces are some namespaces.
type Namespaces struct {
	// The namespaces, by their labels. An empty selector admits all.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
}

// Repository holds backups and WAL, in pgBackRest's format.
// +kubebuilder:validation:XValidation:rule="[has(self.s3), has(self.gcs), has(self.azure)].exists_one(given, given)",message="needs exactly one of s3, gcs and azure"
type Repository struct {
	// A bucket of S3, or of a store like it.
	// +optional
	S3 S3 `json:"s3,omitzero"`

	// A bucket of Google Cloud Storage.
	// +optional
	GCS *GCS `json:"gcs,omitempty"`

	// A container of Azure Blob Storage.
	// +optional
	Azure *Azure `json:"azure,omitempty"`

	// Encrypts all that is stored. A repository keeps the passphrase that it began with, and is lost without it.
	// +optional
	Encryption *Encryption `json:"encryption,omitempty"`
}

// S3 is a path in a bucket.
// +kubebuilder:validation:XValidation:rule="!has(self.identity) || self.identity != 'Keys' || has(self.secretName)",fieldPath=".secretName",message="is needed for the identity Keys"
type S3 struct {
	// It must exist, and have no dot in its name.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-_A-Za-z0-9]{1,254}$`
	Bucket string `json:"bucket"`

	// The default is /NAMESPACE/NAME, of the cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/[^\x00-\x1f\x7f]*$`
	Path string `json:"path,omitempty"`

	// A host, or host:port, which speaks HTTPS unless http:// comes first. The default is that of AWS.
	// +optional
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https?://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')",message="must be a host or host:port, with no path"
	Endpoint string `json:"endpoint,omitempty"`

	// The region that requests are signed for.
	// +optional
	// +kubebuilder:default=us-east-1
	// +kubebuilder:validation:Pattern=`^[-_A-Za-z0-9]{1,64}$`
	Region string `json:"region,omitempty"`

	// Where a request names the bucket. The default is Path with an endpoint, and Host without.
	// +optional
	// +kubebuilder:validation:Enum=Path;Host
	Addressing string `json:"addressing,omitempty"`

	// A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and optionally AWS_SESSION_TOKEN and ca.crt.
	// +optional
	SecretName ObjectName `json:"secretName,omitempty"`

	// Whose rights are used: the Secret's keys, the pod's identity, or the node's role. The default is
	// Keys with a secretName, and WebIdentity without.
	// +optional
	// +kubebuilder:validation:Enum=Keys;WebIdentity;Instance
	Identity string `json:"identity,omitempty"`
}

// GCS is a path in a bucket.
type GCS struct {
	// It must exist.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-._a-z0-9]{1,221}$`
	Bucket string `json:"bucket"`

	// The default is /NAMESPACE/NAME, of the cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/[^\x00-\x1f\x7f]*$`
	Path string `json:"path,omitempty"`

	// A host, or host:port. The default is Google's.
	// +optional
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')",message="must be a host or host:port, which speaks HTTPS"
	Endpoint string `json:"endpoint,omitempty"`

	// A Secret with key.json, the key of a service account, and optionally ca.crt. Without one, the pod's identity is used.
	// +optional
	SecretName ObjectName `json:"secretName,omitempty"`
}

// Azure is a path in a container.
type Azure struct {
	// The storage account.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]{3,24}$`
	Account string `json:"account"`

	// It must exist.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9]{2,62}$`
	Container string `json:"container"`

	// The default is /NAMESPACE/NAME, of the cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/[^\x00-\x1f\x7f]*$`
	Path string `json:"path,omitempty"`

	// The domain under which the account has its name; the default is blob.core.windows.net. With a
	// port, it is a host that takes the account in the path, as Azurite does.
	// +optional
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https://)?[-.A-Za-z0-9]+(:[0-9]{1,5})?/?$')",message="must be a host or host:port, which speaks HTTPS"
	Endpoint string `json:"endpoint,omitempty"`

	// A Secret with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, and optionally ca.crt. Without one, the pod's identity is used.
	// +optional
	SecretName ObjectName `json:"secretName,omitempty"`
}

// Encryption names a passphrase.
type Encryption struct {
	// A key of a Secret in the cluster's namespace.
	SecretKeyRef SecretKeyReference `json:"secretKeyRef"`
}

// BackupSchedule has cron expressions, in UTC. An empty one never fires.
type BackupSchedule struct {
	// When all data is copied.
	// +optional
	// +kubebuilder:default="0 1 * * 0"
	// +kubebuilder:validation:MaxLength=128
	Full *string `json:"full,omitempty"`

	// When the changes since the last backup are copied.
	// +optional
	// +kubebuilder:default="0 1 * * 1-6"
	// +kubebuilder:validation:MaxLength=128
	Incremental *string `json:"incremental,omitempty"`
}

// Retention says when backups expire.
type Retention struct {
	// Every moment of so many days stays restorable, however many backups are taken.
	// +optional
	// +kubebuilder:default=14
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=36500
	Days *int32 `json:"days,omitempty"`

	// The least number of full backups, each with the backups and the WAL that follow it.
	// +optional
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=9999
	Full int32 `json:"full,omitempty"`
}

// Drill says when a restore is rehearsed.
type Drill struct {
	// A cron expression, in UTC. A drill also runs when this field or check has changed.
	// +optional
	// +kubebuilder:default="0 4 * * 0"
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Schedule string `json:"schedule,omitempty"`

	// A query on the restored data. Pages, tables and indexes are checked in any case.
	// +optional
	Check *DrillCheck `json:"check,omitempty"`
}

// DrillCheck is a query that must give true. It runs read-only, as a role that can read every table.
type DrillCheck struct {
	// Where it runs.
	Database SQLName `json:"database"`

	// One statement, which gives one boolean.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=8192
	Query string `json:"query"`
}

// BackupStatus is what the primary last read from the repository and from PostgreSQL.
type BackupStatus struct {
	// The newest backup.
	// +optional
	Last *StoredBackup `json:"last,omitempty"`

	// The earliest time from which all WAL is there.
	// +optional
	RecoverableFrom *metav1.Time `json:"recoverableFrom,omitempty"`

	// The latest time that is known to be recoverable. It moves at most once a minute.
	// +optional
	RecoverableUntil *metav1.Time `json:"recoverableUntil,omitempty"`

	// The label from which on no backup has expired.
	// +optional
	Oldest string `json:"oldest,omitempty"`

	// The labels of the full backups that are exempt from expiry.
	// +optional
	// +listType=atomic
	Kept []string `json:"kept,omitempty"`

	// When every file of the repository was last read and compared with its checksum.
	// +optional
	Verified *metav1.Time `json:"verified,omitempty"`

	// The last drill that has ended.
	// +optional
	Drill *DrillStatus `json:"drill,omitempty"`
}

// DrillStatus is the outcome of a drill.
type DrillStatus struct {
	// A digest of the spec.backup.drill that it ran for.
	Spec string `json:"spec"`

	// When it began.
	Started metav1.Time `json:"started"`

	// When it ended.
	Finished metav1.Time `json:"finished"`

	// Why it failed. Absent if it passed.
	// +optional
	Failure string `json:"failure,omitempty"`

	// The label of the backup that it began with.
	// +optional
	Backup string `json:"backup,omitempty"`

	// How long the restore took, without the checks.
	// +optional
	RestoreSeconds int64 `json:"restoreSeconds,omitempty"`

	// The time of the last commit in the restored data.
	// +optional
	LastCommit *metav1.Time `json:"lastCommit,omitempty"`

	// When a drill last passed.
	// +optional
	LastPassed *metav1.Time `json:"lastPassed,omitempty"`
}

// RestoreStatus is the last restore in place.
type RestoreStatus struct {
	// Names the request.
	ID string `json:"id"`

	// The state that was asked for, in words.
	Target string `json:"target"`

	// One of Building, Stopping, Switching, Completed, Failed and Cancelled.
	Phase string `json:"phase"`

	// What it waits for, or how it ended.
	// +optional
	Message string `json:"message,omitempty"`

	// The time to restore to for the data as it was before, if the repository has all of that.
	// +optional
	Undo string `json:"undo,omitempty"`
}

// StoredBackup is one finished backup.
type StoredBackup struct {
	// Its name in the repository.
	Label string `json:"label"`

	// One of full, differential and incremental.
	Type string `json:"type"`

	// When it began.
	Started metav1.Time `json:"started"`

	// When it ended, which is the moment that it holds.
	Finished metav1.Time `json:"finished"`

	// The size of the database, in bytes.
	Size int64 `json:"size"`

	// True while it is exempt from expiry.
	// +optional
	Keep bool `json:"keep,omitempty"`
}
