// Package volumes decides what the members' claims are rendered with, and reports on their space.
package volumes

import (
	"bytes"
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

// Prefix and a member's name make the name of its claim.
const Prefix = "pgsteady-"

// Claims are a cluster's claims, by ordinal.
type Claims map[int]*corev1.PersistentVolumeClaim

// UID is empty if a member has no claim.
func (c Claims) UID(ordinal int) string {
	return string(cmp.Or(c[ordinal], &corev1.PersistentVolumeClaim{}).UID)
}

// Storage is the size and class that a claim is rendered with.
type Storage struct {
	Size             string  `json:"size"`
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// IsBlank is true unless a claim has a volume, or will get one that holds data.
func IsBlank(claim *corev1.PersistentVolumeClaim) bool {
	return claim == nil || claim.Spec.VolumeName == "" && claim.Spec.DataSourceRef == nil && claim.Spec.DataSource == nil
}

// Last is the highest ordinal below limit whose claim may hold data, or -1.
func (c Claims) Last(limit int) int {
	last := -1
	for ordinal, claim := range c {
		if ordinal < limit && !IsBlank(claim) {
			last = max(last, ordinal)
		}
	}
	return last
}

// Facts covers the claims that cannot be as the spec says: a claim never shrinks, never changes
// class, and grows only once it is bound.
func (c Claims) Facts(wanted v1.Storage) map[string]Storage {
	facts := map[string]Storage{}
	for _, claim := range c {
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

// TemplateFact is the live template, which cannot change, if that differs from the spec.
func TemplateFact(set *appsv1.StatefulSet, wanted v1.Storage) *Storage {
	if set == nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return nil
	}
	live := set.Spec.VolumeClaimTemplates[0].Spec
	size := live.Resources.Requests.Storage()
	if size.Equal(wanted.Size) && sameClass(live.StorageClassName, wanted.StorageClassName) {
		return nil
	}
	return &Storage{Size: size.String(), StorageClassName: live.StorageClassName}
}

// Size is the most that any of the first members has both asked for and got, or nil without claims. Claims
// that wait for a volume count only while all do: a new member's must not make a failed raise final.
func (c Claims) Size(counted int) *resource.Quantity {
	largest := map[bool]*resource.Quantity{}
	for ordinal, claim := range c {
		size := claim.Spec.Resources.Requests.Storage()
		capacity, bound := claim.Status.Capacity[corev1.ResourceStorage]
		if bound && capacity.Cmp(*size) < 0 {
			size = &capacity
		}
		if ordinal < counted && (largest[bound] == nil || size.Cmp(*largest[bound]) > 0) {
			largest[bound] = size
		}
	}
	return cmp.Or(largest[true], largest[false])
}
