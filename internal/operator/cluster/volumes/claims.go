package volumes

import (
	"bytes"
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/engine"
)

// Claims are a cluster's claims of one kind, by ordinal.
type Claims map[int]*corev1.PersistentVolumeClaim

// UID is empty if a member has no claim.
func (c Claims) UID(ordinal int) string {
	return string(cmp.Or(c[ordinal], &corev1.PersistentVolumeClaim{}).UID)
}

// Of returns the claims of some members.
func (c Claims) Of(ordinals []int) Claims {
	some := Claims{}
	for _, ordinal := range ordinals {
		if claim := c[ordinal]; claim != nil {
			some[ordinal] = claim
		}
	}
	return some
}

// IsBlank is true unless a claim has a volume, or will get one that holds data.
func IsBlank(claim *corev1.PersistentVolumeClaim) bool {
	return claim == nil || claim.Spec.VolumeName == "" && claim.Spec.DataSourceRef == nil && claim.Spec.DataSource == nil
}

// Last is the highest ordinal whose claim may hold data, or -1.
func (c Claims) Last() int {
	last := -1
	for ordinal, claim := range c {
		if !IsBlank(claim) {
			last = max(last, ordinal)
		}
	}
	return last
}

func requestOf(claim *corev1.PersistentVolumeClaim) resource.Quantity {
	return *claim.Spec.Resources.Requests.Storage()
}

// sizeOf is what a claim has both asked for and got, or has asked for if it has no volume.
func sizeOf(claim *corev1.PersistentVolumeClaim) resource.Quantity {
	if capacity, isBound := claim.Status.Capacity[corev1.ResourceStorage]; isBound && isLess(capacity, requestOf(claim)) {
		return capacity
	}
	return requestOf(claim)
}

func isLess(a, b resource.Quantity) bool { return a.Cmp(b) < 0 }

// Size is that of the largest, or nil without claims. Those that wait for a volume count only while all do.
func (c Claims) Size() *resource.Quantity {
	largest := map[bool]*resource.Quantity{}
	for _, claim := range c {
		if size, isBound := sizeOf(claim), !claim.Status.Capacity.Storage().IsZero(); largest[isBound] == nil || isLess(*largest[isBound], size) {
			largest[isBound] = &size
		}
	}
	return cmp.Or(largest[true], largest[false])
}

// smallest is the size that all have got, or nil if none has a volume.
func (c Claims) smallest() (least *resource.Quantity) {
	for _, claim := range c {
		if size := sizeOf(claim); !claim.Status.Capacity.Storage().IsZero() && (least == nil || isLess(size, *least)) {
			least = &size
		}
	}
	return least
}

// Claim is the size and class that a claim is rendered with.
type Claim struct {
	Size             string  `json:"size"`
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// Facts has, by name, the claims of some members in a layout. One that exists never shrinks, never
// changes class, and grows only once it is bound.
func (v Volumes) Facts(layout Layout, ordinals []int) map[string]Claim {
	facts := map[string]Claim{}
	for _, k := range v.kinds() {
		if volume := k.in(&layout); volume != nil {
			for _, ordinal := range ordinals {
				facts[k.prefix+v.Members.Name(ordinal)] = k.fact(*volume, k.claims[ordinal])
			}
		}
	}
	return facts
}

func (k kind) fact(volume Volume, claim *corev1.PersistentVolumeClaim) Claim {
	if claim == nil {
		return volume.claim()
	}
	size := requestOf(claim)
	if claim.Status.Phase == corev1.ClaimBound && isLess(size, volume.size()) && k.Classes.canExpand(claim) {
		size = volume.size()
	}
	fact := Claim{Size: size.String()}
	if volume.Class != nil || ownsClass(claim) {
		fact.StorageClassName = claim.Spec.StorageClassName
	}
	return fact
}

// ownsClass is true if the class was once named, so that leaving it out would remove it.
func ownsClass(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == engine.FieldManager && entry.FieldsV1 != nil &&
			bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:storageClassName"`))
	})
}

// DigestAnnotation, on a StatefulSet, names the layout that it was made for. A webhook may have changed its templates.
const DigestAnnotation = "pgsteady.io/layout"

// Templates are a StatefulSet's claim templates, which cannot change.
type Templates struct {
	Data Claim  `json:"data"`
	WAL  *Claim `json:"wal,omitempty"`
	// Digest is empty for those of the last release.
	Digest string `json:"digest,omitempty"`
}

// TemplatesOf is empty for nil.
func TemplatesOf(set *appsv1.StatefulSet) (templates Templates) {
	if set == nil {
		return templates
	}
	for _, template := range set.Spec.VolumeClaimTemplates {
		claim := Claim{Size: template.Spec.Resources.Requests.Storage().String(), StorageClassName: template.Spec.StorageClassName}
		if template.Name == WALName {
			templates.WAL = &claim
		} else {
			templates.Data, templates.Digest = claim, set.Annotations[DigestAnnotation]
		}
	}
	return templates
}

// WALRoom is the volume that holds the WAL, from which the limits of WAL follow.
type WALRoom struct {
	Bytes int64 `json:"bytes"`
	// IsShared is true if it has the data too.
	IsShared bool `json:"isShared"`
}

// WALRoom is what some members have got, or else what the layout asks for.
func (v Volumes) WALRoom(layout Layout, ordinals []int) WALRoom {
	k := v.wal()
	if layout.WAL == nil {
		k = v.data()
	}
	return WALRoom{cmp.Or(k.claims.Of(ordinals).Size(), new(k.in(&layout).size())).Value(), layout.WAL == nil}
}

// Least suits the members of both.
func (r WALRoom) Least(other WALRoom) WALRoom {
	return WALRoom{min(r.Bytes, other.Bytes), r.IsShared || other.IsShared}
}
