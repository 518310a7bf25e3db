package v1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PostgresRole is a role, usually a login with a Secret for its application.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pgrole,categories=pgsteady
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=`.spec.server.name`
// +kubebuilder:printcolumn:name="Role",type=string,JSONPath=`.status.name`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.status.secretName`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) ? self.spec.name == (has(oldSelf.spec.name) ? oldSelf.spec.name : self.metadata.name) : !has(oldSelf.spec.name) || oldSelf.spec.name == self.metadata.name",fieldPath=".spec.name",message="cannot change"
type PostgresRole struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The role as it should be.
	Spec PostgresRoleSpec `json:"spec"`

	// The role as the operator last saw it.
	// +optional
	// +kubebuilder:default={}
	Status PostgresRoleStatus `json:"status,omitzero"`
}

// PostgresRoleList is a list of roles.
// +kubebuilder:object:root=true
type PostgresRoleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PostgresRole `json:"items"`
}

// PostgresRoleSpec describes a role.
type PostgresRoleSpec struct {
	// Where the role is. It cannot change.
	Server ServerReference `json:"server"`

	// The name in SQL. The default is metadata.name. It cannot change.
	// +optional
	Name SQLName `json:"name,omitempty"`

	RoleSettings `json:",inline"`

	// Delete drops the role and removes its Secret when this resource is deleted; its tables pass
	// to the owner of their database. Retain keeps both, and the login goes on working. The default is
	// Delete, except that an adopted role only loses its login, its groups and its Secret.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// InlineRole is a role that a cluster declares.
type InlineRole struct {
	// The name in SQL.
	Name SQLName `json:"name"`

	RoleSettings `json:",inline"`

	// What happens when the role leaves this list, as for a PostgresRole. By default its access ends.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// RoleSettings are the same in a PostgresRole and in a cluster's list.
type RoleSettings struct {
	// What the role may do, in databases that its own namespace declares. The first is the one in
	// the Secret. Access that is lowered or removed is revoked.
	// +optional
	// +listType=map
	// +listMapKey=database
	// +kubebuilder:validation:MaxItems=256
	Access []Access `json:"access,omitempty"`

	// True has every session act as the group of the first access, as after SET ROLE. Otherwise only
	// an owner's do, and only in its databases.
	// +optional
	ActAsGroup bool `json:"actAsGroup,omitempty"`

	// False makes a group role, with no password and no Secret.
	// +optional
	// +kubebuilder:default=true
	Login *bool `json:"login,omitempty"`

	// Powers of the role. They need a privileged tenant.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=5
	// +kubebuilder:validation:items:Enum=superuser;createdb;createrole;replication;bypassrls
	Attributes []string `json:"attributes,omitempty"`

	// Further roles whose rights this one has. They need a privileged tenant.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	MemberOf []SQLName `json:"memberOf,omitempty"`

	// The most sessions at once. The default, like -1, sets no limit.
	// +optional
	// +kubebuilder:validation:Minimum=-1
	ConnectionLimit *int32 `json:"connectionLimit,omitempty"`

	// Settings of the role's sessions: strings, numbers or booleans.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	Parameters map[string]apiextensionsv1.JSON `json:"parameters,omitempty"`

	// Where the password comes from, and when it changes. The default is to generate it once.
	// +optional
	Password *PasswordSource `json:"password,omitempty"`

	// The Secret that an application logs in with.
	// +optional
	Secret *RoleSecret `json:"secret,omitempty"`

	// True takes over a role that already exists, and replaces its password, unless secret.passwordKey
	// says where that is. It needs a privileged tenant.
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// True leaves an adopted role the attributes, memberships, parameters and limits that this spec does
	// not name. A role is then adopted only if it is already in a group of a database in access.
	// +optional
	KeepManualChanges bool `json:"keepManualChanges,omitempty"`
}

// Access is a level of access to one database.
type Access struct {
	// The name of the database in SQL.
	Database SQLName `json:"database"`

	// Owner may change the schema, Write the rows, and Read nothing.
	// +kubebuilder:validation:Enum=Owner;Write;Read
	Level string `json:"level"`
}

// PasswordSource is a password of the user's choice, or the rotation of a generated one.
// +kubebuilder:validation:XValidation:rule="!has(self.secretKeyRef) || !has(self.rotation)",fieldPath=".rotation",message="needs a generated password: remove it, or secretKeyRef"
type PasswordSource struct {
	// A key of a Secret in the role's namespace. The role follows it when it changes. The Secret must name
	// a PostgresRole in its annotation pgsteady.io/allow-roles; a cluster's own list needs no such consent.
	// +optional
	SecretKeyRef SecretKeyReference `json:"secretKeyRef,omitzero"`

	// When a generated password is replaced. Without it, that happens only with pgsteady rotate.
	// +optional
	Rotation *Rotation `json:"rotation,omitempty"`
}

// SecretKeyReference names one value of a Secret.
type SecretKeyReference struct {
	// The name of the Secret.
	Name ObjectName `json:"name"`

	// The key of the value.
	// +optional
	// +kubebuilder:default=password
	// +kubebuilder:validation:Pattern=`^[-._A-Za-z0-9]{1,253}$`
	Key string `json:"key,omitempty"`
}

// RoleSecret describes a Secret with the keys username, password, host, port, dbname, uri, jdbc-uri and ca.crt,
// and pooler-uri if the cluster has a pooler. Each URI is also there with the prefix verified-.
type RoleSecret struct {
	// The default is the name of the PostgresRole.
	// +optional
	Name ObjectName `json:"name,omitempty"`

	// Replaces the usual keys: the Secret has the password under this key, and the templates.
	// With adopt, a Secret that already exists is taken over, with the password that it has there.
	// +optional
	// +kubebuilder:validation:Pattern=`^[-._A-Za-z0-9]{1,253}$`
	PasswordKey string `json:"passwordKey,omitempty"`

	// Where the application mounts this Secret. The verified URIs expect ca.crt there. The default is /etc/pgsteady/NAME.
	// +optional
	// +kubebuilder:validation:Pattern=`^(/[-._A-Za-z0-9]+)+/?$`
	// +kubebuilder:validation:MaxLength=512
	MountPath string `json:"mountPath,omitempty"`

	// Further labels.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`

	// Further annotations.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]string `json:"annotations,omitempty"`

	// Further keys. In their text, {{.Host}}, {{.Port}}, {{.Username}}, {{.Password}} and
	// {{.Database}} are filled in, and {{.Address}}: the host, with its port unless that is 5432.
	// Inside a URI or a libpq connection string they are escaped to
	// suit it; {{.Password | json}} chooses among uri, conninfo, json and raw.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Templates map[string]Template `json:"templates,omitempty"`
}

// Template is text with placeholders.
// +kubebuilder:validation:MaxLength=4096
type Template string

// PostgresRoleStatus is a role as the operator last saw it.
type PostgresRoleStatus struct {
	SQLStatus `json:",inline"`

	// The Secret that an application logs in with.
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// The rotation of the password.
	// +optional
	Rotation *RotationStatus `json:"rotation,omitempty"`
}
