package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SlotsStatus is about the replication slots that users have made.
type SlotsStatus struct {
	// Those of the primary.
	// +optional
	// +listType=atomic
	Present []Slot `json:"present,omitempty"`

	// When the server that has them started.
	// +optional
	ServerStart *metav1.Time `json:"serverStart,omitempty"`

	// Those that a failover or a restore has lost in the last day.
	// +optional
	// +listType=atomic
	Lost []LostSlot `json:"lost,omitempty"`
}

// Slot is a replication slot on the primary.
type Slot struct {
	// Its name.
	Name string `json:"name"`

	// The replicas that would have it after their promotion.
	// +optional
	// +listType=atomic
	Copies []string `json:"copies,omitempty"`
}

// LostSlot is a replication slot that a new primary did not have.
type LostSlot struct {
	// Its name.
	Name string `json:"name"`

	// When that was noticed.
	Time metav1.Time `json:"time"`
}
