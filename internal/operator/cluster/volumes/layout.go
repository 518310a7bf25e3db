package volumes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Layout is the last spec.storage that some members' volumes have met. Only a difference from it is a reason to
// replace them: one from the claims alone, as after a resize by hand or a new default class, is not.
type Layout struct {
	// First is the ordinal of the first of those members.
	First int     `json:"first,omitempty"`
	Data  Volume  `json:"data"`
	WAL   *Volume `json:"wal,omitempty"`
}

// Volume is one volume of a Layout.
type Volume struct {
	Size  resource.Quantity `json:"size"`
	Class *string           `json:"class,omitempty"`
	// Grown is there if autoGrow has gone beyond Size. Resized is when either was last raised.
	Grown   *resource.Quantity `json:"grown,omitempty"`
	Resized time.Time          `json:"resized,omitzero"`
}

func (v Volume) size() resource.Quantity { return *cmp.Or(v.Grown, &v.Size) }

func (v Volume) claim() Claim { return Claim{new(v.size()).String(), v.Class} }

// Templates are those for a new StatefulSet. Growth leaves their digest as it is.
func (l Layout) Templates() Templates {
	templates, declared := Templates{Data: l.Data.claim()}, Layout{Data: Volume{Size: l.Data.Size, Class: l.Data.Class}}
	if l.WAL != nil {
		templates.WAL, declared.WAL = new(l.WAL.claim()), &Volume{Size: l.WAL.Size, Class: l.WAL.Class}
	}
	templates.Digest = protocol.Digest(protocol.Encode(&declared))
	return templates
}

// Evident is the layout of a cluster that has none pinned.
func (v Volumes) Evident(spec *v1.Storage) Layout {
	layout := Layout{Data: Volume{Size: spec.Size, Class: spec.StorageClassName}}
	switch {
	case spec.WAL != nil && (len(v.WAL) > 0 || len(v.Data) == 0):
		layout.WAL = &Volume{Size: spec.WAL.Size, Class: spec.WAL.StorageClassName}
	case len(v.WAL) > 0:
		layout.WAL = &Volume{Size: *v.WAL.Size()}
	}
	return layout
}

// Successor is the layout of the spec for new volumes. They keep what the present ones have grown to, unless a size is lowered.
func (v Volumes) Successor(present Layout, first int) Layout {
	return Layout{First: first, Data: *v.data().declared(&present.Data), WAL: v.wal().declared(present.WAL)}
}

// declared is nil if the spec has no such volume. present may be nil.
func (k kind) declared(present *Volume) *Volume {
	if k.wanted == nil {
		return nil
	}
	next := Volume{Size: k.wanted.Size, Class: k.wanted.StorageClassName}
	if present != nil && !isLess(next.Size, present.Size) && isLess(next.Size, present.size()) {
		next.Grown = present.Grown
	}
	return &next
}

// Follow returns the layout that some members' volumes are to have next. If they cannot meet the spec in place, it
// says why. They then change only for lack of room, so that nothing is left of an edit that is taken back.
func (v Volumes) Follow(present Layout, ordinals []int) (next Layout, misfit string) {
	present.Data = v.data().grown(present.Data, ordinals)
	if present.WAL != nil {
		present.WAL = new(v.wal().grown(*present.WAL, ordinals))
	}
	next = v.Successor(present, present.First)
	for _, k := range v.kinds() {
		misfit = cmp.Or(misfit, k.misfit(k.in(&present), k.in(&next), ordinals))
	}
	for _, k := range v.kinds() {
		was, now := k.in(&present), k.in(&next)
		if was == nil || now == nil {
			continue
		}
		if got := k.claims.Of(ordinals).smallest(); got != nil && isLess(now.Size, was.Size) && k.wasNeverMet(*was, ordinals) {
			*now = now.GrownTo(*got, k.autoGrow())
		}
		if now.Resized = was.Resized; isLess(was.size(), now.size()) {
			now.Resized = v.now()
			if slices.ContainsFunc(ordinals, k.lacksRoom) {
				was.Size, was.Grown, was.Resized = now.Size, nil, now.Resized
			}
		}
	}
	if misfit != "" {
		return present, misfit
	}
	return next, ""
}

func (v Volumes) now() time.Time { return v.Members.Now.UTC().Truncate(time.Second) }

// misfit says why these members' volumes cannot go from one state to the next in place, or returns "".
func (k kind) misfit(was, now *Volume, ordinals []int) string {
	switch isInUse := k.Initialized || slices.ContainsFunc(ordinals, k.mayHaveRun); {
	case was == nil && now != nil && isInUse:
		return "the WAL is to have a volume of its own"
	case was != nil && now == nil && isInUse:
		return "the WAL is to be with the data"
	case was == nil || now == nil:
		return ""
	}
	for _, ordinal := range ordinals {
		switch claim := k.claims[ordinal]; {
		case k.isUnused(ordinal):
		case !ptr.Equal(was.Class, now.Class) && !k.Classes.gives(now.Class, claim):
			return fmt.Sprintf("the class of the %s is to be %s", k.noun, ptr.Deref(now.Class, "the default"))
		case isLess(now.Size, was.Size) && isLess(now.Size, sizeOf(claim)) && !k.wasNeverMet(*was, ordinals):
			return fmt.Sprintf("the %s is to shrink to %s", k.noun, &now.Size)
		case k.isStuckBelow(claim, now.size()):
			return fmt.Sprintf("the %s is to grow to %s, which its class cannot do in place", k.noun, new(now.size()))
		}
	}
	return ""
}

// wasNeverMet is true if a claim has been refused a raised size, as by a quota. Lowering that again only takes the edit back.
func (k kind) wasNeverMet(volume Volume, ordinals []int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(k.claims.Of(ordinals))), func(claim *corev1.PersistentVolumeClaim) bool {
		return claim.Status.Phase == corev1.ClaimBound && isLess(requestOf(claim), volume.Size) && !isLess(requestOf(claim), k.wanted.Size) && k.Classes.canExpand(claim)
	})
}

func (k kind) isStuckBelow(claim *corev1.PersistentVolumeClaim, size resource.Quantity) bool {
	return claim.Status.Phase == corev1.ClaimBound && isLess(*claim.Status.Capacity.Storage(), size) && !k.Classes.canExpand(claim)
}

// isUnused is true if a member's claim is certain to hold nothing.
func (k kind) isUnused(ordinal int) bool {
	claim := k.claims[ordinal]
	if IsBlank(claim) || k.Initialized {
		return IsBlank(claim)
	}
	report := protocol.VolumeReportIn(cmp.Or(k.Members.Pods[ordinal], &corev1.Pod{}).Annotations)
	return claim.DeletionTimestamp != nil || report != nil && report.Content == protocol.VolumeEmpty
}

// mayHaveRun is false for a member whose pod has never had all of its volumes, or found no data on them.
func (v Volumes) mayHaveRun(ordinal int) bool {
	return !v.data().isUnused(ordinal) && (v.WAL[ordinal] == nil || !IsBlank(v.WAL[ordinal]))
}

// Mistaken lists those claims of some members that hold nothing, and cannot become what the layout says.
func (v Volumes) Mistaken(layout Layout, ordinals []int) (claims []*corev1.PersistentVolumeClaim) {
	for _, ordinal := range ordinals {
		for _, k := range v.kinds() {
			if claim := k.claims[ordinal]; claim != nil && claim.DeletionTimestamp == nil && k.isUnused(ordinal) && k.isMistaken(claim, k.in(&layout)) {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

func (k kind) isMistaken(claim *corev1.PersistentVolumeClaim, volume *Volume) bool {
	if volume == nil || isLess(volume.size(), requestOf(claim)) || k.isStuckBelow(claim, volume.size()) {
		return true
	}
	// A claim that came after the StatefulSet of this layout has its class from a webhook, and would get it again.
	set := k.Members.StatefulSet
	if set != nil && set.CreationTimestamp.Before(&claim.CreationTimestamp) && ptr.Equal(volume.Class, k.templateClass()) {
		return false
	}
	return (volume.Class != nil || ownsClass(claim)) && !k.Classes.gives(volume.Class, claim)
}

func (k kind) templateClass() *string {
	templates := TemplatesOf(k.Members.StatefulSet)
	if k.isWAL {
		return cmp.Or(templates.WAL, &Claim{}).StorageClassName
	}
	return templates.Data.StorageClassName
}

// UnusedClasses has, by their field, the classes that the spec names and that no volume has.
func (v Volumes) UnusedClasses(present Layout) map[string]string {
	unused := map[string]string{}
	for _, k := range v.kinds() {
		name := ptr.Deref(cmp.Or(k.wanted, &v1.Volume{}).StorageClassName, "")
		isInUse := slices.ContainsFunc(slices.Collect(maps.Values(k.claims)), func(claim *corev1.PersistentVolumeClaim) bool {
			return classOf(claim) == name || ptr.Equal(cmp.Or(k.in(&present), &Volume{}).Class, &name)
		})
		if name != "" && !isInUse {
			unused[k.field+".storageClassName"] = name
		}
	}
	return unused
}

// NextFree is the first ordinal, from the least on, that is beyond all claims and members.
func (v Volumes) NextFree(least int) int {
	used := slices.Concat(slices.Collect(maps.Keys(v.Data)), slices.Collect(maps.Keys(v.WAL)), slices.Collect(maps.Keys(v.Members.Pods)), v.Members.Ordinals)
	return max(slices.Max(append(used, 0))+1, least)
}
