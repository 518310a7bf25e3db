package v1

import (
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// InventoryEntry remembers the last write of one object, so that an unchanged one is not sent again.
type InventoryEntry struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`

	// Absent while the object could not be written.
	// +optional
	UID types.UID `json:"uid,omitempty"`

	// The version that the write returned.
	// +optional
	ResourceVersion string `json:"resourceVersion,omitempty"`

	// A digest of what was sent. It never covers a Secret's values.
	// +optional
	Sent string `json:"sent,omitempty"`

	// A digest of the operator's fields as the API server stored them. It never covers a Secret's values.
	// +optional
	Stored string `json:"stored,omitempty"`
}

// Inventory returns the objects made for a resource, from either form. An operator that knows
// only the list can leave the line behind, so the list wins.
func (p Progress) Inventory() []InventoryEntry {
	entries := slices.Clone(p.ListedInventory)
	if p.Written == nil {
		return entries
	}
	var entry InventoryEntry
	isListed := func(other InventoryEntry) bool {
		return other.APIVersion == entry.APIVersion && other.Kind == entry.Kind && other.Name == entry.Name
	}
	for word := range strings.FieldsSeq(*p.Written) {
		switch fields := strings.Split(word, ","); {
		case len(fields) == 2:
			entry.APIVersion, entry.Kind = fields[0], fields[1]
		case len(fields) == 5 && entry.Kind != "":
			entry.Name, _ = url.PathUnescape(fields[0])
			entry.UID, entry.ResourceVersion, entry.Sent, entry.Stored = types.UID(fields[1]), fields[2], fields[3], fields[4]
			if entry.Name != "" && !slices.ContainsFunc(p.ListedInventory, isListed) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// SetInventory stores them as one line, where kubectl describe would give the list seven for each. An older
// CRD would drop that line. It lacks the line's default too, and so is recognised without a request.
func (p *Progress) SetInventory(entries []InventoryEntry) {
	if p.Written == nil {
		p.ListedInventory = entries
		return
	}
	var words []string
	var heading string
	for _, entry := range entries {
		if kind := entry.APIVersion + "," + entry.Kind; kind != heading {
			words, heading = append(words, kind), kind
		}
		words = append(words, strings.Join([]string{url.PathEscape(entry.Name), string(entry.UID), entry.ResourceVersion, entry.Sent, entry.Stored}, ","))
	}
	p.ListedInventory, p.Written = nil, new(strings.Join(words, " "))
}
