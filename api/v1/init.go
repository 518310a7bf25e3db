package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// InitScript is a file of SQL in the database's namespace.
// +kubebuilder:validation:XValidation:rule="has(self.configMapKeyRef) != has(self.secretKeyRef)",message="needs either configMapKeyRef or secretKeyRef"
type InitScript struct {
	// The script, in a ConfigMap.
	// +optional
	ConfigMapKeyRef *KeyReference `json:"configMapKeyRef,omitempty"`

	// The script, in a Secret whose annotation pgsteady.io/allow-databases names this resource.
	// +optional
	SecretKeyRef *KeyReference `json:"secretKeyRef,omitempty"`
}

// KeyReference names one value of a ConfigMap or a Secret.
type KeyReference struct {
	// The name of the object.
	Name ObjectName `json:"name"`

	// The key of the value.
	// +kubebuilder:validation:Pattern=`^[-._A-Za-z0-9]{1,253}$`
	Key string `json:"key"`
}

// Reference is whichever of the two is set.
func (s InitScript) Reference() KeyReference {
	if s.SecretKeyRef != nil {
		return *s.SecretKeyRef
	}
	return *s.ConfigMapKeyRef
}

// String is stored in databases, as the name of a script that has run.
func (s InitScript) String() string {
	kind := "ConfigMap"
	if s.SecretKeyRef != nil {
		kind = "Secret"
	}
	return s.Reference().Key + " of " + kind + " " + string(s.Reference().Name)
}

// InitStatus repeats what a database has recorded of its first contents.
type InitStatus struct {
	// When the scripts ran.
	Time metav1.Time `json:"time"`

	// The scripts that were named only afterwards, and will not run.
	// +optional
	// +listType=atomic
	Skipped []string `json:"skipped,omitempty"`
}
