package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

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

	// The objects made for this resource.
	// +optional
	// +listType=atomic
	Inventory []InventoryEntry `json:"inventory,omitempty"`
}

// InventoryEntry remembers the last write of one object, so that an unchanged one is not sent again.
type InventoryEntry struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`

	// Absent while the object could not be written.
	// +optional
	UID types.UID `json:"uid,omitempty"`

	// The version that the write returned.
	// +optional
	ResourceVersion string `json:"resourceVersion,omitempty"`

	// A digest of what was sent. It never covers a Secret's values.
	// +optional
	Sent string `json:"sent,omitempty"`

	// A digest of the operator's fields as the API server stored them. It never covers a Secret's values.
	// +optional
	Stored string `json:"stored,omitempty"`
}
