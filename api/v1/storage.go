package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Storage describes the volumes of each member. A change that they cannot make in place moves the members to new ones.
type Storage struct {
	// Of the volume for the data. It may be raised and lowered.
	// +kubebuilder:validation:XValidation:rule="string(self).matches('^[0-9]{1,15}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && !quantity(string(self)).isLessThan(quantity('1Mi'))",message="must be a size of at least 1Mi, such as 10Gi"
	Size resource.Quantity `json:"size"`

	// The default is the default class of the Kubernetes cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	StorageClassName *string `json:"storageClassName,omitempty"`

	// Lets that volume grow before it fills.
	// +optional
	AutoGrow *AutoGrow `json:"autoGrow,omitempty"`

	// A second volume, for the WAL. Without it, the WAL is with the data.
	// +optional
	WAL *Volume `json:"wal,omitempty"`
}

// Data is the volume for the data.
func (s *Storage) Data() *Volume {
	return &Volume{Size: s.Size, StorageClassName: s.StorageClassName, AutoGrow: s.AutoGrow}
}

// Volume is one volume of each member.
type Volume struct {
	// It may be raised and lowered.
	// +kubebuilder:validation:XValidation:rule="string(self).matches('^[0-9]{1,15}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && !quantity(string(self)).isLessThan(quantity('512Mi'))",message="must be a size of at least 512Mi, such as 5Gi"
	Size resource.Quantity `json:"size"`

	// The default is the default class of the Kubernetes cluster, whatever class the data has.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	StorageClassName *string `json:"storageClassName,omitempty"`

	// Lets it grow before it fills.
	// +optional
	AutoGrow *AutoGrow `json:"autoGrow,omitempty"`
}

// AutoGrow lets a volume grow beyond its size. The spec stays as it is.
type AutoGrow struct {
	// The size beyond which it does not grow.
	// +kubebuilder:validation:XValidation:rule="string(self).matches('^[0-9]{1,15}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$')",message="must be a size, such as 100Gi"
	Limit resource.Quantity `json:"limit"`

	// How long it waits after a resize, such as 4h. The default is 6h on Amazon EBS, and otherwise 0s.
	// +optional
	Cooldown Period `json:"cooldown,omitempty"`
}

// StorageStatus is what the spec does not tell of the volumes.
type StorageStatus struct {
	// The volumes that have autoGrow.
	// +optional
	// +listType=atomic
	Growth []GrowthStatus `json:"growth,omitempty"`

	// Present while the members move to new volumes.
	// +optional
	Move *MoveStatus `json:"move,omitempty"`

	// The claims that moves and scale-downs have left behind. Delete them when you no longer need them.
	// +optional
	// +listType=atomic
	Kept []string `json:"kept,omitempty"`
}

// GrowthStatus is how far a volume has grown.
type GrowthStatus struct {
	// Which volume: data or wal.
	Volume string `json:"volume"`

	// The size that its claims ask for.
	Size resource.Quantity `json:"size"`

	// The size beyond which it does not grow.
	Limit resource.Quantity `json:"limit"`

	// When the size was last raised.
	// +optional
	Resized *metav1.Time `json:"resized,omitempty"`
}

// MovePhase is what a move is doing.
type MovePhase string

// The phases. Copying and Retiring take turns, once for each member.
const (
	MovePreparing MovePhase = "Preparing"
	MoveCopying   MovePhase = "Copying"
	MoveSwitching MovePhase = "Switching"
	MoveRetiring  MovePhase = "Retiring"
)

// MoveStatus is how far the members are on their way to new volumes.
type MoveStatus struct {
	// Preparing, Copying, Switching or Retiring.
	Phase MovePhase `json:"phase"`

	// The number of members that serve from volumes as the spec has them.
	Moved int32 `json:"moved"`
}
