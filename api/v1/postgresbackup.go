package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PostgresBackup takes one backup of a cluster. Deleting it deletes no backup.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pgbackup,categories=pgsteady
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Label",type=string,JSONPath=`.status.backup.label`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type PostgresBackup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The backup to take.
	// +kubebuilder:validation:XValidation:rule="self.cluster == oldSelf.cluster && self.type == oldSelf.type",message="cannot change, except for keep; create another PostgresBackup"
	Spec PostgresBackupSpec `json:"spec"`

	// How far it is.
	// +optional
	// +kubebuilder:default={}
	Status PostgresBackupStatus `json:"status,omitzero"`
}

// PostgresBackupList is a list of backups.
// +kubebuilder:object:root=true
type PostgresBackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PostgresBackup `json:"items"`
}

// PostgresBackupSpec describes a backup.
type PostgresBackupSpec struct {
	// A Postgres in this namespace, which has spec.backup.
	Cluster ObjectName `json:"cluster"`

	// All data, the changes since the last full backup, or those since the last of any type.
	// +optional
	// +kubebuilder:default=full
	// +kubebuilder:validation:Enum=full;differential;incremental
	Type string `json:"type,omitempty"`

	// True exempts it from expiry, also once this resource has gone. False lets it expire again.
	// +optional
	Keep bool `json:"keep,omitempty"`
}

// PostgresBackupStatus is a backup as the operator last saw it.
type PostgresBackupStatus struct {
	Progress `json:",inline"`

	// The backup, once it is in the repository.
	// +optional
	Backup *StoredBackup `json:"backup,omitempty"`

	// True once it is no longer there.
	// +optional
	Expired bool `json:"expired,omitempty"`
}
