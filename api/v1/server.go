package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PostgresServer is a PostgreSQL server that runs elsewhere, and on which databases and roles may be declared.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=pgserver,categories=pgsteady
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.host`
// +kubebuilder:printcolumn:name="Version",type=integer,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type PostgresServer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// How the server is reached, and who may use it.
	Spec PostgresServerSpec `json:"spec"`

	// The server as the operator last saw it.
	// +optional
	// +kubebuilder:default={}
	Status PostgresServerStatus `json:"status,omitzero"`
}

// PostgresServerList is a list of servers.
// +kubebuilder:object:root=true
type PostgresServerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PostgresServer `json:"items"`
}

// PostgresServerSpec describes an outside server.
type PostgresServerSpec struct {
	// The name or IP address of the primary, for the operator and for applications.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="isIP(self) || self.matches('^[A-Za-z0-9_][-A-Za-z0-9_.]*$')",message="must be a host name or an IP address, without a port"
	Host string `json:"host"`

	// The TCP port.
	// +optional
	// +kubebuilder:default=5432
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// The database in which the operator runs statements that concern the whole server.
	// +optional
	// +kubebuilder:default=postgres
	MaintenanceDatabase SQLName `json:"maintenanceDatabase,omitempty"`

	// The operator's sslmode, as in libpq. Applications get at most require, which needs no file.
	// +optional
	// +kubebuilder:default=verify-full
	// +kubebuilder:validation:Enum=disable;allow;prefer;require;verify-ca;verify-full
	SSLMode string `json:"sslMode,omitempty"`

	// A Secret with the keys username and password, and optionally ca.crt. The login needs CREATEDB
	// and CREATEROLE.
	AdminSecret SecretReference `json:"adminSecret"`

	// Tells apart the Kubernetes clusters that share this server: each leaves alone what another
	// made. The default is the uid of the namespace kube-system, so set it if your Kubernetes
	// cluster may be rebuilt.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.]{0,62}$`
	Installation string `json:"installation,omitempty"`

	// The namespaces that may declare databases and roles here. The default is none.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Tenants []Tenant `json:"tenants,omitempty"`
}

// SecretReference names a Secret in any namespace.
type SecretReference struct {
	// The namespace of the Secret.
	Namespace NamespaceName `json:"namespace"`
	// The name of the Secret.
	Name ObjectName `json:"name"`
}

// Tenant admits namespaces to a server.
type Tenant struct {
	// The namespaces, by their labels. An empty selector admits all.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`

	// True allows adopt, attributes, memberOf and untrusted extensions, and so all that the
	// administrator can do.
	// +optional
	Privileged bool `json:"privileged,omitempty"`
}

// PostgresServerStatus is a server as the operator last saw it.
type PostgresServerStatus struct {
	Progress `json:",inline"`

	// The major version of PostgreSQL.
	// +optional
	Version int32 `json:"version,omitempty"`

	// The installation in effect.
	// +optional
	Installation string `json:"installation,omitempty"`
}
