// Package volumes decides what the members' claims are rendered with, lets them grow, and reports on their space.
// Package move does what they cannot do in place.
package volumes

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// The names of the two volumes in a pod. With a member's name, their prefixes make those of its claims.
const (
	Name      = "pgsteady"
	WALName   = "pgsteady-wal"
	Prefix    = Name + "-"
	WALPrefix = WALName + "-"
)

// Volumes are all of a cluster's volumes at one moment.
type Volumes struct {
	Spec      *v1.Storage
	Data, WAL Claims
	Classes   Classes
	Members   members.Set
	// Initialized is true once they have held a database.
	Initialized bool
}

// kind is the volume for the data, or that for the WAL, of all members.
type kind struct {
	Volumes

	isWAL bool
	// name is for status, noun for messages, and field is that of wanted.
	name, noun, field, prefix string
	claims                    Claims
	// wanted is nil if the spec has no such volume.
	wanted *v1.Volume
}

func (v Volumes) data() kind {
	return kind{v, false, "data", "volume", "spec.storage", Prefix, v.Data, v.Spec.Data()}
}

func (v Volumes) wal() kind {
	return kind{v, true, "wal", "WAL volume", "spec.storage.wal", WALPrefix, v.WAL, v.Spec.WAL}
}

func (v Volumes) kinds() []kind { return []kind{v.data(), v.wal()} }

// in is nil if the layout has no such volume.
func (k kind) in(layout *Layout) *Volume {
	if k.isWAL {
		return layout.WAL
	}
	return &layout.Data
}

func (k kind) usage(ordinal int) protocol.Usage {
	pod := k.Members.Pods[ordinal]
	if pod == nil {
		return protocol.Usage{}
	}
	status := protocol.StatusIn(pod.Annotations)
	if k.isWAL {
		return status.WAL
	}
	// The agent of the last release has one volume, and tells only that.
	status.Data.Full = status.Data.Full || status.DiskFull && !status.WAL.Full
	return status.Data
}

// Names lists the claims that these members have, each one's data first.
func (v Volumes) Names(ordinals ...int) (names []string) {
	for _, ordinal := range ordinals {
		for _, k := range v.kinds() {
			if claim := k.claims[ordinal]; claim != nil {
				names = append(names, claim.Name)
			}
		}
	}
	return names
}

// Named is nil if there is no such claim.
func (v Volumes) Named(name string) *corev1.PersistentVolumeClaim {
	return cmp.Or(v.data().named(name), v.wal().named(name))
}

func (k kind) named(name string) *corev1.PersistentVolumeClaim {
	return k.claims[members.Ordinal(name, k.prefix+k.Members.Cluster+"-")]
}

// Classes are the StorageClasses, by name. They are nil where they cannot be read.
type Classes map[string]*storagev1.StorageClass

// canExpand leaves it to the API server where that is not known.
func (c Classes) canExpand(claim *corev1.PersistentVolumeClaim) bool {
	class := c[classOf(claim)]
	return c == nil || class != nil && ptr.Deref(class.AllowVolumeExpansion, false)
}

// gives reports whether a claim is of a class, for which nil is the default. With no default, any will do.
func (c Classes) gives(class *string, claim *corev1.PersistentVolumeClaim) bool {
	if class != nil {
		return *class == classOf(claim)
	}
	var newest *storagev1.StorageClass // Kubernetes takes that one of several.
	for _, class := range c {
		isDefault := class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
		if isDefault && (newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp) ||
			newest.CreationTimestamp.Equal(&class.CreationTimestamp) && class.Name < newest.Name) {
			newest = class
		}
	}
	return newest == nil || newest.Name == classOf(claim)
}

func classOf(claim *corev1.PersistentVolumeClaim) string {
	return ptr.Deref(claim.Spec.StorageClassName, "")
}
