package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Rotation replaces a password with no failed login: two logins take turns, and act as the same role.
type Rotation struct {
	// The time between two rotations, such as 30d. Without it, there is one only on request.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be more than zero"
	Every Period `json:"every,omitempty"`

	// For how long the former username and password go on working. The next rotation waits for that.
	// With 0s the username stays, and the former password fails at once.
	// +optional
	// +kubebuilder:default="24h"
	Grace Period `json:"grace,omitempty"`
}

// Period is a time in days, hours, minutes and seconds, such as 30d or 1h30m.
// +kubebuilder:validation:MaxLength=20
// +kubebuilder:validation:Pattern=`^([0-9]{1,4}[dhms]){1,4}$`
type Period string

// SuperuserPassword is that of the Secret NAME-superuser.
type SuperuserPassword struct {
	// When it is replaced. Without it, that happens only with pgsteady rotate.
	// +optional
	Rotation *Rotation `json:"rotation,omitempty"`
}

// RotationStatus says when a password was replaced, and will be.
type RotationStatus struct {
	// The last rotation.
	// +optional
	Last *metav1.Time `json:"last,omitempty"`

	// The next rotation.
	// +optional
	Next *metav1.Time `json:"next,omitempty"`

	// Present while the former username and password work.
	// +optional
	PreviousUntil *metav1.Time `json:"previousUntil,omitempty"`

	// The last request that was met.
	// +optional
	Request string `json:"request,omitempty"`
}
