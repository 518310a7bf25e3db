// Package extending decides what a cluster's members provide for its extensions: first the extended image, then
// the settings. What was once ready is pinned, since data may use it whether or not it is still declared.
package extending

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Pin is what the pins store.
type Pin struct {
	// Ready are the extensions that the members have provided, and Inherited those that came with the data. CronDatabase is where pg_cron is.
	Ready        []string `json:"ready,omitempty"`
	Inherited    []string `json:"inherited,omitempty"`
	CronDatabase string   `json:"cronDatabase,omitempty"`
	// Extended stays true whatever the pinned name of the image becomes.
	Extended bool `json:"extended,omitempty"`
	// Ignored were declared before declaring had any effect on members. They count once they are declared anew.
	Ignored []string `json:"ignored,omitempty"`
	// OldImage was pinned before there were extended images, and so has none.
	OldImage string `json:"oldImage,omitempty"`
}

// Facts are #Extensions in rules/postgres/extensions.cue.
type Facts struct {
	InUse        bool     `json:"inUse"`
	Extended     bool     `json:"extended"`
	Configured   []string `json:"configured,omitempty"`
	CronDatabase string   `json:"cronDatabase,omitempty"`
	Pinned       string   `json:"pinned"`

	// Status is to be stored once the objects are in place.
	Status []v1.ExtensionStatus `json:"-"`
}

// AskTheSame is true if two sets of facts give the members the same image and settings.
func (f Facts) AskTheSame(other Facts) bool {
	return f.Extended == other.Extended && f.CronDatabase == other.CronDatabase && slices.Equal(f.Configured, other.Configured)
}

// Cluster is all that the decision depends on.
type Cluster struct {
	// Pin is nil if none is stored, and Image is the pinned name. HasOwnImage is true with spec.image.
	Pin         *Pin
	Image       string
	HasOwnImage bool
	// IsNew is true for a resource whose objects have never been applied. Applied is its status.
	IsNew   bool
	Applied []v1.ExtensionStatus
	// IsFrozen is true during an upgrade or a restore, whose Jobs and pods keep their image.
	IsFrozen bool

	// Listed is spec.extensions, and CronDatabase the user's own choice in spec.parameters.
	Listed       []v1.SQLName
	CronDatabase string
	// Databases are those of the cluster's own namespace. The first that declares pg_cron gets it.
	Databases []v1.InlineDatabase
	// Inherited are those that come with the first data, each with a database that has it or "".
	Inherited map[string]string

	// Images are those of the members' pods.
	Images []string
	// IsServing is true while a member serves. Running are the parameters that all have started with, or nil if that is not certain.
	IsServing bool
	Running   map[string]string
}

// Next returns the facts for this pass, and the name of the image to pin, which is "" for the operator's default.
func (c Cluster) Next() (facts Facts, image string) {
	pin := c.pin()
	pin.Ignored = slices.DeleteFunc(pin.Ignored, func(name string) bool { _, isDeclared := c.declared()[name]; return !isDeclared })
	pin.Inherited = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(pin.Inherited), maps.Keys(c.Inherited)))))
	pin.CronDatabase = cmp.Or(pin.CronDatabase, c.Inherited[extensions.Cron])
	wanted := c.wanted(pin)
	var status []v1.ExtensionStatus
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		extension := v1.ExtensionStatus{Name: name}
		if name == extensions.Cron {
			extension.Database = cmp.Or(c.CronDatabase, pin.CronDatabase, wanted[name])
		}
		if extension.Phase = c.phase(extension, pin); extension.Phase == v1.ExtensionReady {
			pin = pin.with(extension)
		}
		status = append(status, extension)
	}
	// An upgrade, and lost pins, leave the name that the pods have.
	image = c.Image
	if !c.HasOwnImage {
		image, pin.Extended = Plain(image), pin.Extended || IsExtended(image) || len(pin.Ready) > 0
	}
	if image == pin.OldImage && !c.HasOwnImage && len(status) > 0 {
		if c.IsNew || slices.ContainsFunc(c.Images, IsPlain) {
			image = ""
		} else {
			pin.OldImage = "" // Today's default has the same name.
		}
	}
	return c.facts(pin, status), image
}

// Last returns the facts that the objects were last applied with. A difference from them is an edit.
func (c Cluster) Last() Facts { return c.facts(c.pin(), c.Applied) }

func (c Cluster) facts(pin Pin, status []v1.ExtensionStatus) Facts {
	facts := Facts{Status: status, Pinned: protocol.Encode(&pin), InUse: pin.Extended || len(status) > 0}
	facts.Extended = pin.Extended || facts.InUse && !c.HasOwnImage
	for _, extension := range status {
		if extension.Phase != v1.ExtensionAwaitsImage {
			facts.Configured, facts.CronDatabase = append(facts.Configured, extension.Name), cmp.Or(extension.Database, facts.CronDatabase)
		}
	}
	return facts
}

// pin returns a copy of the stored one. Without that, the status says what has been provided, and the rest was declared too early.
func (c Cluster) pin() Pin {
	if c.Pin != nil {
		pin := *c.Pin
		pin.Ignored = slices.Clone(pin.Ignored)
		return pin
	}
	var pin Pin
	early := c.declared()
	for _, extension := range c.Applied {
		if delete(early, extension.Name); extension.Phase == v1.ExtensionReady {
			pin = pin.with(extension)
		}
	}
	if !c.IsNew {
		pin.Ignored = slices.Sorted(maps.Keys(early))
	}
	if IsPlain(c.Image) {
		pin.OldImage = c.Image
	}
	return pin
}

func (p Pin) with(ready v1.ExtensionStatus) Pin {
	p.Ready = slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(p.Ready), ready.Name))))
	p.CronDatabase = cmp.Or(ready.Database, p.CronDatabase)
	return p
}

// declared has, for each extension, the first database that declares it.
func (c Cluster) declared() map[string]string {
	first := map[string]string{}
	for _, database := range c.Databases {
		for _, extension := range database.Extensions {
			if name := string(extension.Name); extensions.IsExtended(name) {
				first[name] = cmp.Or(first[name], string(database.Name))
			}
		}
	}
	return first
}

// wanted has the extensions to provide, each with a database that has it or "".
func (c Cluster) wanted(pin Pin) map[string]string {
	wanted, names := map[string]string{}, slices.Concat(pin.Ready, pin.Inherited)
	if c.IsFrozen {
		for _, extension := range c.Applied {
			wanted[extension.Name] = extension.Database
		}
	} else {
		wanted = c.declared()
		maps.DeleteFunc(wanted, func(name, _ string) bool {
			return slices.Contains(pin.Ignored, name) && !slices.Contains(c.Listed, v1.SQLName(name))
		})
		for _, name := range c.Listed {
			names = append(names, string(name))
		}
	}
	for _, name := range names {
		if _, isWanted := wanted[name]; !isWanted && extensions.IsExtended(name) {
			wanted[name] = ""
		}
	}
	return wanted
}

func (c Cluster) phase(extension v1.ExtensionStatus, pin Pin) v1.ExtensionPhase {
	isPinned := slices.Contains(pin.Ready, extension.Name)
	switch {
	case isPinned && (extension.Name != extensions.Cron || extension.Database == pin.CronDatabase):
		return v1.ExtensionReady
	case !isPinned && !c.HasOwnImage && slices.ContainsFunc(c.Images, IsPlain):
		// Such a member would refuse the settings, and could not start with them.
		return v1.ExtensionAwaitsImage
	case c.IsServing && c.runsWith(extension):
		return v1.ExtensionReady
	}
	return v1.ExtensionAwaitsSettings
}

func (c Cluster) runsWith(extension v1.ExtensionStatus) bool {
	switch traits := extensions.Extended[extension.Name]; {
	case traits.IsOutputPlugin:
		return strings.EqualFold(c.Running["wal_level"], "logical")
	case traits.IsPreloaded:
		return slices.Contains(extensions.Libraries(c.Running["shared_preload_libraries"]), extension.Name) &&
			(extension.Database == "" || c.Running[extensions.CronDatabase] != "")
	}
	return true
}
