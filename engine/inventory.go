package engine

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func kindOf(entry v1.InventoryEntry) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(entry.APIVersion, entry.Kind)
}

func identityOf(entry v1.InventoryEntry) identity {
	return identity{kindOf(entry).GroupKind(), entry.Name}
}

func entryFor(object *unstructured.Unstructured) v1.InventoryEntry {
	return v1.InventoryEntry{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName()}
}

func (p *Pass) remembered(id identity) (v1.InventoryEntry, bool) {
	for _, entry := range p.inventory {
		if identityOf(entry) == id {
			return entry, true
		}
	}
	return v1.InventoryEntry{}, false
}

// LastWrite gives the uid and the version that an object had when Apply last wrote it.
func (p *Pass) LastWrite(kind schema.GroupVersionKind, name string) v1.InventoryEntry {
	entry, _ := p.remembered(identity{kind.GroupKind(), name})
	return entry
}

func (p *Pass) remember(entry v1.InventoryEntry) {
	p.forget(func(id identity) bool { return id == identityOf(entry) })
	p.inventory = append(p.inventory, entry)
	slices.SortFunc(p.inventory, func(a, b v1.InventoryEntry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.APIVersion, b.APIVersion))
	})
}

func (p *Pass) forget(matches func(identity) bool) {
	p.inventory = slices.DeleteFunc(p.inventory, func(entry v1.InventoryEntry) bool {
		return matches(identityOf(entry))
	})
}

// kinds are all in which this resource may have objects.
func (p *Pass) kinds() []schema.GroupVersionKind {
	kinds := slices.Clone(p.engine.Children)
	for _, entry := range p.inventory {
		if !slices.Contains(kinds, kindOf(entry)) {
			kinds = append(kinds, kindOf(entry))
		}
	}
	return kinds
}
