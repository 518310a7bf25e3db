package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
)

// WantsDeletion reads the one field by itself, so that a resource that is no longer valid can be deleted.
func WantsDeletion(resource *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(resource.Object, "spec", "deletionPolicy")
	return policy == string(v1.Delete)
}

func finalize(ctx context.Context, pass *engine.Pass) error {
	if !pass.HasFinalizer() || !WantsDeletion(pass.Resource) {
		return pass.SetFinalizer(ctx, false)
	}
	spared, err := pass.Spared(ctx)
	if err != nil {
		return err
	}
	if protected, _, _ := unstructured.NestedBool(pass.Resource.Object, "spec", "deletionProtection"); protected {
		spared = "spec.deletionProtection is set"
	}
	if spared != "" {
		pass.Event(ctx, corev1.EventTypeWarning, "DataKept", "Volumes and credentials are kept, because "+spared)
		return pass.SetFinalizer(ctx, false)
	}
	if isPaused(pass.Resource) {
		return engine.Stalled(v1.ReasonPaused, "unset spec.paused to delete the data, or set spec.deletionPolicy to Retain to keep it").
			After(10 * time.Second)
	}
	// The spec may not decode. Neither may the status, and then the resource counts as one that never ran.
	resource := &v1.Postgres{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: pass.Resource.GetCreationTimestamp()}}
	status, _ := pass.Resource.Object["status"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &resource.Status)
	err = pass.DeleteData(ctx, func(data *unstructured.Unstructured) bool {
		return volumes.NeverUsed(resource, data.GroupVersionKind(), data)
	})
	if err != nil {
		return err
	}
	return pass.SetFinalizer(ctx, false)
}
