package volumes

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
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
	return kind == kube.ClaimKind && !slices.ContainsFunc(resource.Status.Inventory(), func(entry v1.InventoryEntry) bool { return entry.UID == data.GetUID() })
}

// Retired names the claims from an ordinal on that are to be deleted, because a scale-down left them
// and no pod uses them. One that an earlier resource of the same name left stays.
func (v Volumes) Retired(owner *v1.Postgres, from int) (retired []string) {
	if owner.Spec.DeletionPolicy != v1.Delete || owner.Spec.DeletionProtection {
		return nil
	}
	for _, k := range v.kinds() {
		for _, ordinal := range slices.Sorted(maps.Keys(k.claims)) {
			if claim := k.claims[ordinal]; ordinal >= from && v.Members.Pods[ordinal] == nil && claim.DeletionTimestamp == nil && !NeverUsed(owner, kube.ClaimKind, claim) {
				retired = append(retired, claim.Name)
			}
		}
	}
	return retired
}
