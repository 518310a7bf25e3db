package v1

// TakeoverSource is a cluster that another operator runs in this namespace. pgsteady takeover prints the whole manifest.
type TakeoverSource struct {
	// The name of a postgresql of Zalando's operator. It must differ from this resource's.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change"
	Zalando ObjectName `json:"zalando"`

	// True stops that cluster, and has this one serve under its Services and Secrets.
	// +optional
	Cutover bool `json:"cutover,omitempty"`
}

// TakeoverPhase is how far a takeover is. Until Switching, giving up brings the old cluster back.
// +kubebuilder:validation:Enum=Following;Releasing;Stopping;Switching;Switched;Done
type TakeoverPhase string

// The phases.
const (
	// TakeoverFollowing has the members follow the old cluster, which is untouched.
	TakeoverFollowing TakeoverPhase = "Following"
	// TakeoverReleasing has its operator let go of it, and turns its failover off.
	TakeoverReleasing TakeoverPhase = "Releasing"
	// TakeoverStopping shuts its primary down, and waits for the last WAL.
	TakeoverStopping TakeoverPhase = "Stopping"
	// TakeoverSwitching promotes a member, and takes the Services and Secrets.
	TakeoverSwitching TakeoverPhase = "Switching"
	// TakeoverSwitched lasts until the old resource has been removed.
	TakeoverSwitched TakeoverPhase = "Switched"
	TakeoverDone     TakeoverPhase = "Done"
)

// IsOneWay is true beyond the point of no return.
func (p TakeoverPhase) IsOneWay() bool {
	return p == TakeoverSwitching || p == TakeoverSwitched || p == TakeoverDone
}

// TakeoverStatus is how far a takeover is. status.standby has the lag.
type TakeoverStatus struct {
	// From Switching on, the old cluster has stopped for good.
	Phase TakeoverPhase `json:"phase"`

	// Why the last cutover gave up.
	// +optional
	Failure string `json:"failure,omitempty"`
}
