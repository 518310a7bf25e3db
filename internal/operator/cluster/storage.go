package cluster

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/engine"
)

// Storage is the size and class that a claim is rendered with.
type Storage struct {
	Size             string  `json:"size"`
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// isBlank is true unless a claim has a volume, or will get one that holds data.
func isBlank(claim *corev1.PersistentVolumeClaim) bool {
	return claim == nil || claim.Spec.VolumeName == "" && claim.Spec.DataSourceRef == nil && claim.Spec.DataSource == nil
}

// lastVolume is the highest ordinal below limit whose claim may hold data, or -1.
func (o *Observed) lastVolume(limit int) int {
	last := -1
	for ordinal, claim := range o.Claims {
		if ordinal < limit && !isBlank(claim) {
			last = max(last, ordinal)
		}
	}
	return last
}

// claimFacts covers the claims that cannot be as the spec says: a claim never shrinks, never changes
// class, and grows only once it is bound.
func (o *Observed) claimFacts() map[string]Storage {
	wanted := o.Resource.Spec.Storage
	facts := map[string]Storage{}
	for _, claim := range o.Claims {
		size := claim.Spec.Resources.Requests.Storage()
		fact := Storage{Size: size.String()}
		if claim.Status.Phase == corev1.ClaimBound && wanted.Size.Cmp(*size) > 0 {
			fact.Size = wanted.Size.String()
		}
		if wanted.StorageClassName != nil || ownsClass(claim) {
			fact.StorageClassName = claim.Spec.StorageClassName
		}
		if fact.Size != wanted.Size.String() || !sameClass(fact.StorageClassName, wanted.StorageClassName) {
			facts[claim.Name] = fact
		}
	}
	return facts
}

// ownsClass is true if a predecessor named the class, so that leaving it out would remove it.
func ownsClass(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == engine.FieldManager && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:storageClassName"`))
	})
}

func sameClass(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// claimTemplateFact is the live template, which cannot change, if that differs from the spec.
func (o *Observed) claimTemplateFact() *Storage {
	if o.StatefulSet == nil || len(o.StatefulSet.Spec.VolumeClaimTemplates) == 0 {
		return nil
	}
	live, wanted := o.StatefulSet.Spec.VolumeClaimTemplates[0].Spec, o.Resource.Spec.Storage
	size := live.Resources.Requests.Storage()
	if size.Equal(wanted.Size) && sameClass(live.StorageClassName, wanted.StorageClassName) {
		return nil
	}
	return &Storage{Size: size.String(), StorageClassName: live.StorageClassName}
}

// storageSize is the most that any member has both asked for and got, or nil without claims. Claims
// that wait for a volume count only while all do: a new member's must not make a failed raise final.
func (o *Observed) storageSize() *resource.Quantity {
	largest := map[bool]*resource.Quantity{}
	for ordinal, claim := range o.Claims {
		size := claim.Spec.Resources.Requests.Storage()
		capacity, bound := claim.Status.Capacity[corev1.ResourceStorage]
		if bound && capacity.Cmp(*size) < 0 {
			size = &capacity
		}
		if ordinal < o.countedVolumes() && (largest[bound] == nil || size.Cmp(*largest[bound]) > 0) {
			largest[bound] = size
		}
	}
	return cmp.Or(largest[true], largest[false])
}
