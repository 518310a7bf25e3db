package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions of every resource, as kstatus reads them.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// DeletionPolicy says what happens to data when its resource is deleted.
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies.
const (
	Retain DeletionPolicy = "Retain"
	Delete DeletionPolicy = "Delete"
)

// Progress is the part of the status that all kinds share.
type Progress struct {
	// The generation that this status describes; -1 until the operator has seen the resource.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready is true when the resource works as specified. Otherwise Reconciling is true while the
	// operator gets there by itself, and Stalled is true when a person must act, as its message says.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// The operator's own record of the objects made for this resource, so that it sends no unchanged one again.
	// +optional
	// +kubebuilder:default=""
	Written *string `json:"written,omitempty"`

	// The same as an earlier operator stores it. The first pass moves it to written.
	// +optional
	// +listType=atomic
	ListedInventory []InventoryEntry `json:"inventory,omitempty"`
}
