package cluster

import (
	"cmp"
	"strconv"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// pinsAnnotation, on the StatefulSet, holds a copy of the pins as a JSON object.
const pinsAnnotation = "pgsteady.io/pins"

// Pins are what a cluster keeps from its creation, for as long as it has volumes.
type Pins struct {
	Version int    `json:"version"`
	Image   string `json:"image,omitempty"`
	// Resolved is about the last image whose digest was learnt, so that an edit that is taken back finds it again.
	Resolved    *Resolved `json:"resolved,omitempty"`
	Initialized bool      `json:"initialized"`
	// Members is how many volumes count, or zero for all.
	Members      int    `json:"members,omitempty"`
	Installation string `json:"installation,omitempty"`
	// Standby is empty for a cluster that takes writes.
	Standby string `json:"standby"`
	// UpgradedFrom is the version before the last major upgrade.
	UpgradedFrom int `json:"upgradedFrom,omitempty"`
	// Upgrade is there from the moment that the members are to stop for one.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
}

// pins bind the resource that made them, and a successor only if they come with data.
func (o *Observed) pins() Pins {
	var pins Pins
	if kept := o.configMaps[o.Resource.Name+"-pins"]; kept != nil {
		pins = pinsIn(kept.Data)
	}
	if pins.Version == 0 {
		pins = o.copiedPins()
	}
	if pins.Version == 0 || o.Resource.Status.Version == 0 && (!pins.Initialized || o.lastVolume(mostMembers) < 0 && !o.inheritsData()) {
		return o.evidentPins()
	}
	return pins
}

func pinsIn(data map[string]string) Pins {
	number := func(key string) int {
		value, _ := strconv.Atoi(data[key])
		return value
	}
	return Pins{
		Version: number("version"), Image: data["image"], Resolved: protocol.Decode[Resolved]([]byte(data["resolved"])),
		Initialized: data["initialized"] == "true", Members: min(number("members"), mostMembers),
		Installation: data["installation"], Standby: data["standby"],
		UpgradedFrom: number("upgradedFrom"), Upgrade: protocol.Decode[Upgrade]([]byte(data["upgrade"])),
	}
}

// copiedPins are those that the StatefulSet was last applied with.
func (o *Observed) copiedPins() Pins {
	if o.StatefulSet != nil {
		if data := protocol.Decode[map[string]string]([]byte(o.StatefulSet.Annotations[pinsAnnotation])); data != nil {
			return pinsIn(*data)
		}
	}
	return Pins{}
}

// evidentPins are for a cluster that has none stored: a new one, or one that has lost the copy too.
func (o *Observed) evidentPins() Pins {
	status := o.Resource.Status
	pins := Pins{
		Version:     cmp.Or(int(status.Version), o.Resource.Spec.Version.IntValue()),
		Initialized: status.Initialized, Installation: status.Installation,
	}
	if status.Standby != nil {
		pins.Standby = following
	}
	if status.Version != 0 && o.StatefulSet != nil {
		pins.Image = databaseImage(&o.StatefulSet.Spec.Template.Spec)
	}
	return pins
}

// nextPins are those to store in this pass.
func (o *Observed) nextPins() Pins {
	pins := o.pins()
	if o.NeedsOrigin() {
		pins.Installation = o.installation(pins.Installation)
	}
	pins.Standby, pins.Resolved = o.nextStandby(pins), cmp.Or(o.resolve(pins), pins.Resolved)
	next := o.advanceUpgrade(pins)
	if next.Version != pins.Version {
		next.Resolved = nil // The same name may stand for the new version now.
	}
	return next
}
