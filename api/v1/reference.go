package v1

// SQLName is the name of something in PostgreSQL, taken as it is written.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[^\x00-\x1f\x7f]*$`
type SQLName string

// ObjectName is the name of a Kubernetes object.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
type ObjectName string

// NamespaceName is the name of a namespace.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
type NamespaceName string

// ServerReference names the server of a database or a role.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change, because data does not move with it"
// +kubebuilder:validation:XValidation:rule="self.kind == 'Postgres' || !has(self.__namespace__)",fieldPath=".namespace",message="a PostgresServer has no namespace"
type ServerReference struct {
	// Postgres for one of pgsteady's clusters, PostgresServer for a server that runs elsewhere.
	// +optional
	// +kubebuilder:default=Postgres
	// +kubebuilder:validation:Enum=Postgres;PostgresServer
	Kind string `json:"kind,omitempty"`

	// The name of that resource.
	Name ObjectName `json:"name"`

	// The namespace of a Postgres. The default is this resource's own.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`
}
