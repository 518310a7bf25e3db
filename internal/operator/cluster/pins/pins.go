// Package pins reads what a cluster keeps for as long as it has volumes; rules/postgres/pins.cue stores it.
package pins

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/extending"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/move"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/online"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/takeover"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/upgrade"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// CopyAnnotation, on the StatefulSet, holds a copy of the pins as a JSON object.
const CopyAnnotation = "pgsteady.io/pins"

// Pins are what a cluster keeps from its creation, for as long as it has volumes.
type Pins struct {
	Version int    `json:"version"`
	Image   string `json:"image,omitempty"`
	// Runs is the members' image, if that has another name. PendingImage is the one that is to follow it.
	Runs         string `json:"-"`
	PendingImage string `json:"-"`
	// Resolved is about the last image whose digest was learnt, so that an edit that is taken back finds it again.
	Resolved    *Resolved `json:"resolved,omitempty"`
	Initialized bool      `json:"initialized"`
	// Members is how many volumes count, or zero for all.
	Members      int          `json:"members,omitempty"`
	Installation string       `json:"installation,omitempty"`
	Standby      source.Phase `json:"standby"`
	// UpgradedFrom is the version before the last major upgrade.
	UpgradedFrom int `json:"upgradedFrom,omitempty"`
	// Upgrade is there from the moment that the members are to stop for one.
	Upgrade *upgrade.State `json:"upgrade,omitempty"`
	// Online is there from the beginning of an online upgrade. The rules get it as text.
	Online *online.State `json:"-"`
	// Takeover is there if the data is that of another operator's cluster. The rules get it as text.
	Takeover takeover.State `json:"-"`
	// Scope is Patroni's, once such an upgrade has changed it.
	Scope patroni.Scope `json:"scope,omitempty"`
	// Source is the source.Digest of the first data. It is empty if that is not known.
	Source string `json:"source,omitempty"`
	// Restore is the last restore in place. The rules get it as text.
	Restore protocol.InPlaceRestore `json:"-"`
	// Update is the last turn in a PostgresUpdate. The rules get it as text.
	Update Update `json:"-"`
	// Layout is that of the members' volumes, or nil in the pins of the last release. The rules get it as text.
	Layout *volumes.Layout `json:"-"`
	// Move is there while the members move to another layout. The rules get it as text.
	Move *move.State `json:"-"`
	// Extensions is nil in the pins of the last release, and in those that were lost. The rules get it as text.
	Extensions *extending.Pin `json:"-"`

	// EvidentFirst stands for Layout.First where the pins were lost.
	EvidentFirst int `json:"-"`
}

// StopsMembers is true while no member may run PostgreSQL.
func (p Pins) StopsMembers() bool {
	return p.Upgrade.StopsMembers() || p.Restore.Phase == protocol.RestoreStopping
}

// Upgraded are the pins of a new version. The image's name may stand for that now, so its digest is learnt again.
func (p Pins) Upgraded(version int, image string) Pins {
	p.UpgradedFrom, p.Version, p.Image, p.Runs, p.PendingImage, p.Resolved = p.Version, version, image, "", "", nil
	return p
}

// CutOver are the pins once the successors have taken over.
func (p Pins) CutOver() Pins {
	state, layout := p.Online, *p.Layout
	p = p.Upgraded(state.Version, state.Image)
	layout.First = state.New.Members.First
	p.Online, p.Scope, p.Layout = state.Retiring(), state.New.Scope, &layout
	return p
}

// ScopeIn is Patroni's scope.
func (p Pins) ScopeIn(cluster string) patroni.Scope {
	return cmp.Or(p.Scope, patroni.FirstScope(cluster))
}

// MemberImage is the image that the pod template was last given, less a digest that was learnt.
func (p Pins) MemberImage() string { return cmp.Or(p.Runs, p.Image) }

// Name is the name of the ConfigMap that stores a cluster's pins.
func Name(cluster string) string { return cluster + "-pins" }

// First is the ordinal of the first member, or of the first before a move that is under way.
func (p Pins) First() int { return cmp.Or(p.Layout, &volumes.Layout{First: p.EvidentFirst}).First }

// Counted are the ordinals whose volumes count, outside a move. A scale-down has retired those beyond them.
func (p Pins) Counted() members.Range {
	return members.Range{First: p.First(), Count: cmp.Or(p.Members, members.Most)}
}

// OrdinalLimit is beyond all members. A greater ordinal belongs to someone's copy, such as one named for a date.
func (p Pins) OrdinalLimit() int {
	return max(p.First(), p.Move.Highest(), p.Online.Other().Members.First) + members.Most
}

// LimitAmong is the OrdinalLimit of a cluster whose pins are lost. Moves leave no wide gap between its claims.
func LimitAmong(claims volumes.Claims) int {
	limit := members.Most
	for at, ordinal := range slices.Sorted(maps.Keys(claims)) {
		if at == 0 || ordinal < limit {
			limit = ordinal + members.Most
		}
	}
	return limit
}

// Stored returns the pins in a ConfigMap, or else their copy. stored is empty if there is none, and set may be nil.
func Stored(stored *corev1.ConfigMap, set *appsv1.StatefulSet) Pins {
	if pins := In(stored.Data); pins.Version != 0 {
		return pins
	}
	return copiedIn(set)
}

// Read returns the pins that bind a resource: its own, or those of an earlier resource of the same name
// if they come with data.
func Read(resource *v1.Postgres, stored *corev1.ConfigMap, set *appsv1.StatefulSet, claims volumes.Claims) Pins {
	pins := Stored(stored, set)
	hasData := pins.Initialized && (claims.Last() >= 0 || InheritsData(resource, stored, claims))
	if pins.Version == 0 || resource.Status.Version == 0 && !hasData {
		return evident(resource, set, claims)
	}
	// The last release pinned no source, but it gave every cluster that had one an installation.
	if pins.Initialized && pins.Installation == "" {
		pins.Source = cmp.Or(pins.Source, source.None)
	}
	return pins
}

// In reads the data of a ConfigMap of pins.
func In(data map[string]string) Pins {
	number := func(key string) int {
		value, _ := strconv.Atoi(data[key])
		return value
	}
	return Pins{
		Version: number("version"), Image: data["image"], Runs: data["runs"], PendingImage: data["pendingImage"],
		Resolved:    protocol.Decode[Resolved]([]byte(data["resolved"])),
		Initialized: data["initialized"] == "true", Members: min(number("members"), members.Most),
		Installation: data["installation"], Standby: source.Phase(data["standby"]),
		UpgradedFrom: number("upgradedFrom"), Upgrade: protocol.Decode[upgrade.State]([]byte(data["upgrade"])),
		Takeover: protocol.DecodeOrZero[takeover.State](data["takeover"]),
		Online:   protocol.Decode[online.State]([]byte(data["online"])), Scope: patroni.Scope(data["scope"]),
		Source: data["source"], Restore: protocol.RestoreIn(data), Update: protocol.DecodeOrZero[Update](data["update"]),
		Extensions: protocol.Decode[extending.Pin]([]byte(data["extensions"])),
		Layout:     protocol.Decode[volumes.Layout]([]byte(data["layout"])), Move: protocol.Decode[move.State]([]byte(data["move"])),
	}
}

// copiedIn returns the pins that a StatefulSet was last applied with.
func copiedIn(set *appsv1.StatefulSet) Pins {
	if set != nil {
		if data := protocol.Decode[map[string]string]([]byte(set.Annotations[CopyAnnotation])); data != nil {
			return In(*data)
		}
	}
	return Pins{}
}

// evident are the pins of a cluster that has none stored: a new one, or one that has lost the copy too.
func evident(resource *v1.Postgres, set *appsv1.StatefulSet, claims volumes.Claims) Pins {
	status := resource.Status
	pins := Pins{
		Version:     cmp.Or(int(status.Version), resource.Spec.Version.IntValue()),
		Initialized: status.Initialized, Installation: status.Installation,
		EvidentFirst: members.RangeOf(set).First,
	}
	// Any fewer all count, and the most advanced of them leads.
	if last := claims.Last(); set == nil && last >= members.Most {
		for pins.EvidentFirst = last; claims[pins.EvidentFirst-1] != nil && last-pins.EvidentFirst < members.Most-1; {
			pins.EvidentFirst--
		}
	}
	if status.Takeover != nil {
		pins.Takeover.Phase = status.Takeover.Phase
	}
	if status.Standby != nil {
		pins.Standby = source.Following
	}
	if status.Version != 0 && set != nil {
		if scope := patroni.Scope(set.Spec.Template.Labels[patroni.ScopeLabel]); scope != patroni.FirstScope(resource.Name) {
			pins.Scope = scope
		}
		pins.Image = DatabaseImage(&set.Spec.Template.Spec)
	}
	return pins
}
