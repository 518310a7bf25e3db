package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// ConditionComplete is true for a PostgresUpdate while every cluster is up to date, or left alone.
	ConditionComplete = "Complete"
	// RetryAnnotation, with each new value, has a PostgresUpdate forget its failures and start again at the first wave.
	RetryAnnotation = "pgsteady.io/retry"
)

// PostgresUpdate brings clusters to the current image of their major version, and releases their held restarts, wave by wave.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=pgupdate,categories=pgsteady
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.clusters`
// +kubebuilder:printcolumn:name="Up-To-Date",type=integer,JSONPath=`.status.upToDate`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type PostgresUpdate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The images, and the order of the clusters.
	Spec PostgresUpdateSpec `json:"spec"`

	// How far it is.
	// +optional
	// +kubebuilder:default={}
	Status PostgresUpdateStatus `json:"status,omitzero"`
}

// PostgresUpdateList is a list of updates.
// +kubebuilder:object:root=true
type PostgresUpdateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PostgresUpdate `json:"items"`
}

// PostgresUpdateSpec describes an update.
type PostgresUpdateSpec struct {
	// The current image, by major version. A version that is not named gets the operator's own.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(version, version.matches('^(1[4-9]|[2-9][0-9])$'))",message="each key must be a major version, 14 or later, such as \"17\""
	Images map[string]ImageName `json:"images,omitempty"`

	// A cluster belongs to the first wave that selects it. In none, it is left alone.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Waves []Wave `json:"waves"`

	// How long a cluster may go without a new pod before its update has failed, and how long a wave waits for one that is not ready.
	// +optional
	// +kubebuilder:default="30m"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be more than zero"
	Timeout Period `json:"timeout,omitempty"`

	// While true, no further cluster begins.
	// +optional
	Paused bool `json:"paused,omitempty"`
}

// ImageName is the name of a container image.
// +kubebuilder:validation:MaxLength=512
// +kubebuilder:validation:Pattern=`^\S+$`
type ImageName string

// Wave is a group of clusters that update before those of the next.
type Wave struct {
	// Selects clusters of all namespaces by their labels. {} selects all.
	Selector metav1.LabelSelector `json:"selector"`

	// How many of them update at once.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	MaxConcurrent int32 `json:"maxConcurrent,omitempty"`

	// How long the next wave waits after the last of them, such as 24h.
	// +optional
	Soak Period `json:"soak,omitempty"`
}

// PostgresUpdateStatus is an update as the operator last saw it.
type PostgresUpdateStatus struct {
	Progress `json:",inline"`

	// The number of clusters that the waves select.
	// +optional
	Clusters int32 `json:"clusters"`

	// The number of those that run the current image, and have no restart pending.
	// +optional
	UpToDate int32 `json:"upToDate"`

	// The others.
	// +optional
	// +listType=atomic
	Behind []Behind `json:"behind,omitempty"`

	// Names the images, the operator and the selectors. When it changes, the waves start again.
	// +optional
	Round string `json:"round,omitempty"`

	// How far each wave is in this round.
	// +optional
	// +listType=atomic
	Waves []WaveStatus `json:"waves,omitempty"`

	// The clusters that may begin now.
	// +optional
	// +listType=atomic
	Turns []Turn `json:"turns,omitempty"`

	// What has halted the update.
	// +optional
	// +listType=atomic
	Failures []UpdateFailure `json:"failures,omitempty"`
}

// WaveStatus is how far a wave is.
type WaveStatus struct {
	// When its soak began.
	// +optional
	Finished *metav1.Time `json:"finished,omitempty"`

	// True once the next wave may begin.
	// +optional
	Passed bool `json:"passed,omitempty"`
}

// ClusterName names a Postgres.
type ClusterName struct {
	// The cluster's namespace.
	Namespace string `json:"namespace"`

	// The cluster's name.
	Name string `json:"name"`
}

func (c ClusterName) String() string { return c.Namespace + "/" + c.Name }

// Behind is a cluster that lacks the current image, or a restart.
type Behind struct {
	ClusterName `json:",inline"`

	// Its wave, counted from 1.
	Wave int32 `json:"wave"`

	// Why it is behind, such as Queued, Window or Manual.
	Cause BehindCause `json:"cause"`

	// The image that it lacks. Without it, only a restart is pending.
	// +optional
	Lacks string `json:"lacks,omitempty"`
}

// BehindCause says why a cluster is behind. docs/updates.md says what each means.
type BehindCause string

// The causes. From BehindNotReady on, no wave waits for the cluster.
const (
	BehindUpdating    BehindCause = "Updating"
	BehindFailed      BehindCause = "Failed"
	BehindQueued      BehindCause = "Queued"
	BehindWindow      BehindCause = "Window"
	BehindRecovering  BehindCause = "Recovering"
	BehindNotReady    BehindCause = "NotReady"
	BehindOwnImage    BehindCause = "OwnImage"
	BehindManual      BehindCause = "Manual"
	BehindPaused      BehindCause = "Paused"
	BehindHibernated  BehindCause = "Hibernated"
	BehindBusy        BehindCause = "Busy"
	BehindOtherUpdate BehindCause = "OtherUpdate"
)

// Turn lets one cluster begin.
type Turn struct {
	ClusterName `json:",inline"`

	// The cluster's uid.
	UID types.UID `json:"uid"`

	// When it got the turn.
	Since metav1.Time `json:"since"`
}

// UpdateFailure is a cluster whose update has failed.
type UpdateFailure struct {
	ClusterName `json:",inline"`

	// Names what was tried. The failure counts for as long as that would be tried again.
	Attempt string `json:"attempt"`

	// What went wrong.
	Message string `json:"message"`
}
