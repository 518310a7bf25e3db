package cluster

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// NeverUsed is true of data that an earlier resource of the same name left, and on which this one has
// not run. Its deletionPolicy does not cover that.
func NeverUsed(resource *v1.Postgres, kind schema.GroupVersionKind, data metav1.Object) bool {
	if made := data.GetCreationTimestamp(); made.IsZero() || !made.Before(&resource.CreationTimestamp) {
		return false
	}
	// Members that a predecessor orphaned make even a refused resource look initialized.
	if !resource.Status.Initialized || resource.Status.Rollout.AppliedSpec == "" {
		return true
	}
	// A retired claim is not rendered, and so is in the inventory only if it was once a member's.
	return kind == ClaimKind && !slices.ContainsFunc(resource.Status.Inventory, func(entry v1.InventoryEntry) bool { return entry.UID == data.GetUID() })
}
