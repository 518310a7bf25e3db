package v1

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// ConditionRestartPending is true while a member runs with an outdated pod or setting.
	ConditionRestartPending = "RestartPending"
	// ConditionStorageWarning is true while a disk fills, WAL was given up, or old data or WAL waits for a person.
	ConditionStorageWarning = "StorageWarning"
	// ConditionSourceWarning is there, and true, while a copy has spec.source and started with jobs turned off.
	ConditionSourceWarning = "SourceWarning"
)

// Postgres is a highly available PostgreSQL cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=postgreses,singular=postgres,shortName=pgs,categories=pgsteady
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.instances,statuspath=.status.instances,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Version",type=integer,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=`.spec.instances`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyInstances`
// +kubebuilder:printcolumn:name="Primary",type=string,JSONPath=`.status.primary`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Restart-Pending",type=string,JSONPath=`.status.conditions[?(@.type=="RestartPending")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.metadata.name.size() <= 52",optionalOldSelf=true,message="metadata.name must have at most 52 characters, or Kubernetes cannot label the pods"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.metadata.name.matches('^[a-z][-a-z0-9]*$')",optionalOldSelf=true,message="metadata.name must start with a letter and contain no dot, because Services are named after it"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?version.hasValue() || self.spec.version == oldSelf.spec.version || !string(self.spec.version).matches('^[0-9]{1,9}$') || int(self.spec.version) >= oldSelf.status.version",fieldPath=".spec.version",message="must not be below status.version, the version in effect"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?initialized.orValue(false) || self.spec.initdb == oldSelf.spec.initdb",fieldPath=".spec.initdb",message="cannot change once the cluster holds data"
type Postgres struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The cluster as it should be.
	Spec PostgresSpec `json:"spec"`

	// The cluster as the operator last saw it.
	// +optional
	// +kubebuilder:default={}
	Status PostgresStatus `json:"status,omitzero"`
}

// PostgresList is a list of clusters.
// +kubebuilder:object:root=true
type PostgresList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Postgres `json:"items"`
}

// PostgresSpec describes a cluster.
//
// ---
// CEL gives no type to a map of mixed values, so the rules on parameters reach it through dyn.
//
// +kubebuilder:validation:XValidation:rule="!has(dyn(self).parameters) || dyn(self).parameters.all(name, name.matches('^[A-Za-z_][A-Za-z0-9_]*([.][A-Za-z_][A-Za-z0-9_]*)*$'))",fieldPath=".parameters",message="a parameter's name may contain only letters, digits, underscores and dots"
// +kubebuilder:validation:XValidation:rule="!has(dyn(self).parameters) || !dyn(self).parameters.exists(name, name.matches('^(?i:port|listen_addresses|cluster_name|data_directory|(config|hba|ident|external_pid|promote_trigger)_file|include(_dir|_if_exists)?|unix_socket_.*|ssl|ssl_(ca|cert|key)_file|archive_(mode|command|library|cleanup_command)|restore_command|recovery_(target.*|end_command|min_apply_delay)|primary_(conninfo|slot_name)|hot_standby|wal_log_hints|synchronous_standby_names)$'))",fieldPath=".parameters",messageExpression="'%s is set by pgsteady and cannot be changed'.format([dyn(self).parameters.filter(name, name.matches('^(?i:port|listen_addresses|cluster_name|data_directory|(config|hba|ident|external_pid|promote_trigger)_file|include(_dir|_if_exists)?|unix_socket_.*|ssl|ssl_(ca|cert|key)_file|archive_(mode|command|library|cleanup_command)|restore_command|recovery_(target.*|end_command|min_apply_delay)|primary_(conninfo|slot_name)|hot_standby|wal_log_hints|synchronous_standby_names)$'))[0]])"
// +kubebuilder:validation:XValidation:rule="!self.?podTemplate.?spec.?containers.hasValue() || self.podTemplate.spec.containers.all(c, c.name == 'postgres' || has(c.image) || has(self.sidecars) && self.sidecars.exists(s, s.name == c.name))",fieldPath=".podTemplate.spec.containers",message="a container that is neither postgres nor a sidecar needs an image"
// +kubebuilder:validation:XValidation:rule="!has(self.replication) || !self.replication.strict || self.replication.?synchronous.orValue(1) < self.instances",fieldPath=".replication.synchronous",message="must be below spec.instances when strict, or no commit could ever finish"
// +kubebuilder:validation:XValidation:rule="self.?services.?primary.?internalTrafficPolicy.orValue('Cluster') != 'Local'",fieldPath=".services.primary.internalTrafficPolicy",message="cannot be Local, because the operator, replicas and poolers use this Service from other nodes: set it on one of services.aliases"
// +kubebuilder:validation:XValidation:rule="self.?services.?replica.?internalTrafficPolicy.orValue('Cluster') != 'Local' || !self.?pooler.?replicaPool.orValue(false)",fieldPath=".services.replica.internalTrafficPolicy",message="cannot be Local with pooler.replicaPool, whose pods use this Service from other nodes: set it on one of services.aliases"
type PostgresSpec struct {
	// The major version of PostgreSQL, 14 or later. 17 and "17" mean the same. Raising it upgrades the data.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="string(self).matches('^(1[4-9]|[2-9][0-9])$')",message="must be a major version, 14 or later, such as 17"
	Version intstr.IntOrString `json:"version"`

	// The number of members: one primary, and the rest replicas.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32
	Instances int32 `json:"instances,omitempty"`

	// An image with PostgreSQL and Patroni. The default is the operator's image for this version,
	// pinned when the cluster is created.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image,omitempty"`

	// The volumes of each member.
	Storage Storage `json:"storage"`

	// Compute resources of the postgres container. A quarter of the memory limit, or else of the
	// request, becomes shared_buffers.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// Settings of postgresql.conf: strings, numbers or booleans. Those that pgsteady must own, such
	// as port and archive_command, are refused.
	// +optional
	// +kubebuilder:validation:MaxProperties=512
	Parameters map[string]apiextensionsv1.JSON `json:"parameters,omitempty"`

	// Extensions that every tenant may declare. The image and the libraries that they need follow, which restarts the
	// members. Those that the databases of this namespace declare need no entry.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=128
	Extensions []SQLName `json:"extensions,omitempty"`

	// Lines of pg_hba.conf. They replace the default, and follow the lines that pgsteady needs itself.
	// +optional
	// +listType=atomic
	// +kubebuilder:default={"hostssl all all all scram-sha-256"}
	// +kubebuilder:validation:MaxItems=512
	// +kubebuilder:validation:items:MaxLength=2048
	// +kubebuilder:validation:items:XValidation:rule="!self.matches('[\\\\x00-\\\\x08\\\\x0a-\\\\x1f]|\\\\\\\\$')",message="must be a single line"
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^\\\\s*(#|(local|host(no)?(ssl|gssenc)?\\\\s+\\\\S+)(\\\\s+\\\\S+){3})')",message="must be a line of pg_hba.conf, such as 'hostssl all all 10.0.0.0/8 scram-sha-256'"
	HBA []string `json:"hba,omitempty"`

	// How the first data directory is made. Checksums are always on.
	// +optional
	// +kubebuilder:default={}
	InitDB InitDB `json:"initdb,omitzero"`

	// Whether a commit waits for replicas.
	// +optional
	// +kubebuilder:default={}
	Replication Replication `json:"replication,omitzero"`

	// When a replica takes over from a primary that is gone.
	// +optional
	// +kubebuilder:default={}
	Failover Failover `json:"failover,omitzero"`

	// When members are restarted.
	// +optional
	// +kubebuilder:default={}
	Rollout Rollout `json:"rollout,omitzero"`

	// How a higher version is reached.
	// +optional
	Upgrade Upgrade `json:"upgrade,omitzero"`

	// Further containers of each member. Unless they say otherwise, they get the security context
	// that the restricted pod security level asks for.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:XValidation:rule="!(self.name in ['postgres', 'pgsteady'])",fieldPath=".name",message="postgres and pgsteady are the names of pgsteady's own containers"
	// +kubebuilder:validation:items:XValidation:rule="has(self.image)",fieldPath=".image",reason=FieldValueRequired,message="a sidecar needs an image"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.ports) || self.ports.all(p, p.protocol != 'TCP' || !(p.containerPort in [5432, 8008, 8009]))",fieldPath=".ports",message="ports 5432, 8008 and 8009 are taken by PostgreSQL, Patroni and pgsteady"
	// +kubebuilder:validation:items:XValidation:rule="!has(self.ports) || self.ports.all(p, !has(p.name) || self.ports.exists_one(q, has(q.name) && q.name == p.name))",fieldPath=".ports",message="two ports have the same name"
	// +kubebuilder:validation:XValidation:rule="self.all(a, !has(a.ports) || a.ports.all(p, self.exists_one(b, has(b.ports) && b.ports.exists(q, q.containerPort == p.containerPort && q.protocol == p.protocol))))",message="two sidecars have the same containerPort in their ports"
	Sidecars []corev1.Container `json:"sidecars,omitempty"`

	// Merged over the pod that pgsteady renders: maps deeply, and named lists by name.
	// +optional
	PodTemplate *PodTemplate `json:"podTemplate,omitempty"`

	// How the cluster is reached.
	// +optional
	Services Services `json:"services,omitzero"`

	// A second label with each member's role, for selectors that were written for another operator.
	// +optional
	RoleLabel *RoleLabel `json:"roleLabel,omitempty"`

	// A second Secret with the superuser's login, beside NAME-superuser.
	// +optional
	SuperuserAlias *SecretAlias `json:"superuserAlias,omitempty"`

	// The password of the superuser.
	// +optional
	SuperuserPassword SuperuserPassword `json:"superuserPassword,omitzero"`

	// NetworkPolicies that close members and poolers to all who do not need them. Without it there are none.
	// +optional
	NetworkPolicy *NetworkPolicy `json:"networkPolicy,omitempty"`

	// PgBouncer in front of the cluster, as the Service NAME-pooler. Without it there is none.
	// +optional
	Pooler *Pooler `json:"pooler,omitempty"`

	// The certificates.
	// +optional
	TLS TLS `json:"tls,omitzero"`

	// Metrics of PostgreSQL, Patroni and the pooler.
	// +optional
	Monitoring Monitoring `json:"monitoring,omitzero"`

	// Each becomes a PostgresDatabase, such as NAME-a-b for a_b.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Databases []InlineDatabase `json:"databases,omitempty"`

	// Each becomes a PostgresRole, such as NAME-a-b for a_b, whose Secret has the same name.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Roles []InlineRole `json:"roles,omitempty"`

	// The other namespaces that may declare databases and roles here. The default is none. The
	// cluster's own namespace always may, and is privileged. The logins of one that leaves are turned off.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Tenants []Tenant `json:"tenants,omitempty"`

	// Archiving of WAL, and backups. Adding it restarts nothing, and removing it deletes no backup.
	// +optional
	Backup *Backup `json:"backup,omitempty"`

	// Where the first data comes from. The default is an empty database.
	// +optional
	Source *Source `json:"source,omitempty"`

	// While true, the cluster has no pods. Its data is kept.
	// +optional
	Hibernated bool `json:"hibernated,omitempty"`

	// While true, the operator changes nothing but the status. Failover goes on, as Patroni does that.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Retain keeps volumes and credentials when this resource is deleted, and the same manifest
	// brings them back. Delete removes them, and never a backup.
	// +optional
	// +kubebuilder:default=Retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// While true, the API server refuses to delete this resource and its claims.
	// +optional
	DeletionProtection bool `json:"deletionProtection,omitempty"`
}

// InitDB holds the options of initdb.
type InitDB struct {
	// The encoding of the template databases.
	// +optional
	// +kubebuilder:default=UTF8
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]{1,32}$`
	Encoding string `json:"encoding,omitempty"`

	// The locale of the template databases. The image must have it.
	// +optional
	// +kubebuilder:default=C.UTF-8
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_.@-]{1,64}$`
	Locale string `json:"locale,omitempty"`
}

// PostgresStatus is a cluster as the operator last saw it.
type PostgresStatus struct {
	Progress `json:",inline"`

	// The pod that holds the leader lock.
	// +optional
	Primary string `json:"primary,omitempty"`

	// The number of members that have a pod.
	// +optional
	Instances int32 `json:"instances,omitempty"`

	// Selects the members' pods.
	// +optional
	Selector string `json:"selector,omitempty"`

	// The number of members that serve connections.
	// +optional
	ReadyInstances *int32 `json:"readyInstances,omitempty"`

	// The major version in effect.
	// +optional
	Version int32 `json:"version,omitempty"`

	// An online upgrade that is under way.
	// +optional
	Upgrade *UpgradeStatus `json:"upgrade,omitempty"`

	// The size in effect of the volume for the data.
	// +optional
	StorageSize *resource.Quantity `json:"storageSize,omitempty"`

	// Growth, a move to new volumes, and the old ones.
	// +optional
	Storage StorageStatus `json:"storage,omitzero"`

	// Users' replication slots.
	// +optional
	Slots SlotsStatus `json:"slots,omitzero"`

	// True once the volumes hold a database.
	// +optional
	Initialized bool `json:"initialized,omitempty"`

	// The extensions that have the members' image or settings follow them.
	// +optional
	// +listType=atomic
	Extensions []ExtensionStatus `json:"extensions,omitempty"`

	// What the repository holds.
	// +optional
	Backup *BackupStatus `json:"backup,omitempty"`

	// The last restore in place.
	// +optional
	Restore *RestoreStatus `json:"restore,omitempty"`

	// Present while the cluster follows a server elsewhere.
	// +optional
	Standby *StandbyStatus `json:"standby,omitempty"`

	// Present if the cluster takes the place of another operator's.
	// +optional
	Takeover *TakeoverStatus `json:"takeover,omitempty"`

	// In the marks on its databases and roles, this tells the cluster from the one that its data came from.
	// +optional
	Installation string `json:"installation,omitempty"`

	// True once spec.tenants has had an entry. From then on, the logins on the server are compared with it.
	// +optional
	HadTenants bool `json:"hadTenants,omitempty"`

	// The rotation of the superuser's password.
	// +optional
	Rotation *RotationStatus `json:"rotation,omitempty"`

	// The certificates in use.
	// +optional
	// +listType=atomic
	Certificates []Certificate `json:"certificates,omitempty"`

	// Which restarts may go ahead.
	// +optional
	Rollout RolloutStatus `json:"rollout,omitzero"`
}
