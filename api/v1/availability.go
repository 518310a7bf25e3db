package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// ConditionDurable is true while every acknowledged commit is on a replica too, and outlasts a failover.
const ConditionDurable = "Durable"

// Replication says whether a commit waits for replicas.
// +kubebuilder:validation:XValidation:rule="!has(self.strict) || !self.strict || self.?synchronous.orValue(1) > 0",fieldPath=".strict",message="needs synchronous to be at least 1"
type Replication struct {
	// How many replicas, any of them, must have a commit before it is acknowledged. Unset, that is
	// 1 with two or more members. With 0, a failover can lose the last commits.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=31
	Synchronous *int32 `json:"synchronous,omitempty"`

	// True makes commits wait while fewer replicas are there. False lets them go on, with fewer copies.
	// +optional
	// +kubebuilder:default=false
	Strict bool `json:"strict,omitempty"`
}

// Replicas is how many a commit waits for, as far as there are any.
func (r Replication) Replicas() int { return int(ptr.Deref(r.Synchronous, 1)) }

// IsSynchronous reports whether commits wait for replicas at all.
func (r Replication) IsSynchronous() bool { return r.Replicas() > 0 }

// Failover says when a replica takes over.
type Failover struct {
	// How long a primary may be silent, from 20s to 1h.
	// +optional
	// +kubebuilder:default="20s"
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,4}[hms])+$') && duration(self) >= duration('20s') && duration(self) <= duration('1h')",message="must be a time from 20s to 1h, in whole seconds"
	TTL string `json:"ttl,omitempty"`

	// While commits wait for no replica, one that is known to lack more WAL than this does not take over.
	// +optional
	// +kubebuilder:default="1Mi"
	// +kubebuilder:validation:XValidation:rule="string(self).matches('^[0-9]{1,12}([KMG]i|[kMG])?$')",message="must be a size, such as 1Mi"
	MaximumLag *resource.Quantity `json:"maximumLag,omitempty"`
}

// RolloutManual is the policy that holds every restart.
const RolloutManual = "Manual"

// Rollout says when members are restarted. A restart that is held shows as RestartPending, until a
// window opens or a person runs kubectl rollout restart on the StatefulSet.
type Rollout struct {
	// Automatic restarts members when an edit of this spec needs it, and holds what only a new
	// operator or new rules need. Manual holds every restart.
	// +optional
	// +kubebuilder:default=Automatic
	// +kubebuilder:validation:Enum=Automatic;Manual
	Policy string `json:"policy,omitempty"`

	// When held restarts may begin, in UTC: "Sat 01:00-04:00", "Mon-Wed,Fri 22:00-02:00", or
	// "03:00-04:00" for every day.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^((Mon|Tue|Wed|Thu|Fri|Sat|Sun)(-(Mon|Tue|Wed|Thu|Fri|Sat|Sun))?(,(Mon|Tue|Wed|Thu|Fri|Sat|Sun)(-(Mon|Tue|Wed|Thu|Fri|Sat|Sun))?)* )?([01][0-9]|2[0-3]):[0-5][0-9]-(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$')",message="must be like 'Sat 01:00-04:00'"
	Windows []string `json:"windows,omitempty"`
}

// RolloutStatus is what the operator remembers to tell a change of the spec from a change of itself.
// Without it, every restart is held.
type RolloutStatus struct {
	// The spec that was last applied, as JSON, less its databases, roles and tenants.
	// +optional
	AppliedSpec string `json:"appliedSpec,omitempty"`

	// The revisions of pods that a change of the spec has made outdated.
	// +optional
	// +listType=atomic
	Superseded []string `json:"superseded,omitempty"`

	// The parameters whose values come from an edit of the spec.
	// +optional
	// +listType=atomic
	Edited []string `json:"edited,omitempty"`

	// True from a window or a request until no restart is pending.
	// +optional
	Released bool `json:"released,omitempty"`

	// The image that the members get once it has passed its check.
	// +optional
	PendingImage PendingImage `json:"pendingImage,omitzero"`
}

// AcceptImageAnnotation names an image that a cluster's members may have, whatever its check says.
const AcceptImageAnnotation = "pgsteady.io/accept-image"

// PendingImage is a new image that no member runs yet.
type PendingImage struct {
	// Its name.
	Name string `json:"name"`

	// Why its last check has failed.
	// +optional
	Refusal string `json:"refusal,omitempty"`
}
