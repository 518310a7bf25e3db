package v1

// Extension is an extension of PostgreSQL.
type Extension struct {
	// The name, as in CREATE EXTENSION.
	Name SQLName `json:"name"`

	// The schema of its objects. The default is public, partman for pg_partman, or the one that the extension insists on.
	// +optional
	Schema SQLName `json:"schema,omitempty"`

	// The version to install, or to update to. The default follows the image of a Postgres, and
	// stays as it was installed on a PostgresServer.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9]+([-._+][A-Za-z0-9]+)*$')",message="must be the version of an extension, such as 0.8.0"
	Version string `json:"version,omitempty"`
}

// ExtensionPhase is how far the members are with an extension.
type ExtensionPhase string

// The phases, in their order.
const (
	// ExtensionAwaitsImage waits for new pods.
	ExtensionAwaitsImage ExtensionPhase = "WaitingForImage"
	// ExtensionAwaitsSettings waits for the members to check its settings, and to restart with them.
	ExtensionAwaitsSettings ExtensionPhase = "WaitingForSettings"
	// ExtensionReady can be installed, and stays for as long as the data does.
	ExtensionReady ExtensionPhase = "Ready"
)

// ExtensionStatus is an extension that a cluster provides.
type ExtensionStatus struct {
	// The name, as in CREATE EXTENSION.
	Name string `json:"name"`

	// WaitingForImage, WaitingForSettings or Ready.
	Phase ExtensionPhase `json:"phase"`

	// For pg_cron, the one database that can have it.
	// +optional
	Database string `json:"database,omitempty"`
}
