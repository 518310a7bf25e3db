package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
)

// WantsDeletion reads the one field by itself, so that a resource that is no longer valid can be deleted.
func WantsDeletion(resource *unstructured.Unstructured) bool {
	return kube.Field[string](resource, "spec", "deletionPolicy") == string(v1.Delete)
}

func finalize(ctx context.Context, pass *engine.Pass) error {
	if !pass.HasFinalizer() || !WantsDeletion(pass.Resource) {
		return pass.SetFinalizer(ctx, false)
	}
	spared, err := pass.Spared(ctx)
	if err != nil {
		return err
	}
	if kube.Field[bool](pass.Resource, "spec", "deletionProtection") {
		spared = "spec.deletionProtection is set"
	}
	if spared != "" {
		pass.Event(ctx, corev1.EventTypeWarning, "DataKept", "Volumes and credentials are kept, because "+spared)
		return pass.SetFinalizer(ctx, false)
	}
	if IsPaused(pass.Resource) {
		return engine.Stalled(v1.ReasonPaused, "unset spec.paused to delete the data, or set spec.deletionPolicy to Retain to keep it").
			After(10 * time.Second)
	}
	// The spec may not decode. Neither may the status, and then the resource counts as one that never ran.
	resource := &v1.Postgres{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: pass.Resource.GetCreationTimestamp()}}
	resource.Status = kube.Field[v1.PostgresStatus](pass.Resource, "status")
	err = pass.DeleteData(ctx, func(data *unstructured.Unstructured) bool {
		return volumes.NeverUsed(resource, data.GroupVersionKind(), data)
	})
	if err != nil {
		return err
	}
	return pass.SetFinalizer(ctx, false)
}
