package v1

import networkingv1 "k8s.io/api/networking/v1"

// NetworkPolicy says who may reach members and poolers, beside pgsteady's own pods.
type NetworkPolicy struct {
	// Who may connect to PostgreSQL, the poolers and the ports of sidecars, as the peers of a NetworkPolicy.
	// The default is nobody.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Clients []networkingv1.NetworkPolicyPeer `json:"clients,omitempty"`

	// Who may read the metrics and the ports of sidecars. The default is the pods with the label
	// app.kubernetes.io/name=prometheus, in any namespace.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Monitoring []networkingv1.NetworkPolicyPeer `json:"monitoring,omitempty"`
}
