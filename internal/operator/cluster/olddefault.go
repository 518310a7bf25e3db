package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// The first CRD defaulted spec.replication.synchronous to 0, and the API server stored that as if a
// person had asked for asynchronous commits.

var synchronousField = []string{"spec", "replication", "synchronous"}

// definitionRecheck is how often the CRD is read while a cluster waits for it. The operator may not watch it.
const definitionRecheck = 10 * time.Second

// removeOldDefault removes a 0 that nobody wrote, and says when to look again if it cannot yet.
// A failure is only logged, since it must not hold up the rest of the pass.
func (r *Reconciler) removeOldDefault(ctx context.Context, pass *engine.Pass) time.Duration {
	if !hasUnwrittenZero(pass.Resource) {
		return 0
	}
	comesBack, err := r.definition.hasOldDefault(ctx, r.live)
	if err == nil && !comesBack {
		err = pass.RemoveField(ctx, "/spec/replication/synchronous")
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Removing the old default of spec.replication.synchronous")
	}
	if hasUnwrittenZero(pass.Resource) {
		return definitionRecheck
	}
	pass.Event(ctx, corev1.EventTypeNormal, "DefaultRemoved", "Removed spec.replication.synchronous, which held only the former default of 0. "+
		"With two or more members, a commit now waits for one replica; set the field to 0 for asynchronous commits")
	return 0
}

// hasUnwrittenZero is true only if the resource's metadata shows that its 0 came from the default.
func hasUnwrittenZero(resource *unstructured.Unstructured) bool {
	if value, found, _ := unstructured.NestedInt64(resource.Object, synchronousField...); !found || value != 0 {
		return false
	}
	var lastApplied map[string]any
	if text, found := resource.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; found {
		if json.Unmarshal([]byte(text), &lastApplied) != nil {
			return false
		}
		if value, _, _ := unstructured.NestedFieldNoCopy(lastApplied, synchronousField...); value != nil {
			return false
		}
	}
	// Somebody owns a required field, unless the managed fields were reset.
	if len(engine.Owners(resource, "spec", "version")) == 0 {
		return false
	}
	// A server-side apply owns only what it sends. Any other write also owns the defaults that it causes,
	// so for the manager that keeps the last applied manifest, that manifest decides.
	keepers := engine.Owners(resource, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return !slices.ContainsFunc(engine.Owners(resource, synchronousField...), func(owner metav1.ManagedFieldsEntry) bool {
		isKeeper := slices.ContainsFunc(keepers, func(keeper metav1.ManagedFieldsEntry) bool { return keeper.Manager == owner.Manager })
		return owner.Operation == metav1.ManagedFieldsOperationApply || !isKeeper
	})
}

// definitionCheck lets all clusters share one read of the CRD, which is large.
type definitionCheck struct {
	mutex      sync.Mutex
	read       time.Time
	hasDefault bool
}

func (c *definitionCheck) hasOldDefault(ctx context.Context, reader client.Reader) (bool, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.read) < definitionRecheck {
		return c.hasDefault, nil
	}
	definition, err := kube.Get(ctx, reader, definitionKind, client.ObjectKey{Name: "postgreses.pgsteady.io"})
	if err != nil {
		return false, err
	}
	versions, _, _ := unstructured.NestedSlice(definition.Object, "spec", "versions")
	c.read, c.hasDefault = time.Now(), slices.ContainsFunc(versions, func(version any) bool {
		fields, _ := version.(map[string]any)
		_, found, _ := unstructured.NestedFieldNoCopy(fields,
			"schema", "openAPIV3Schema", "properties", "spec", "properties", "replication", "properties", "synchronous", "default")
		return found
	})
	return c.hasDefault, nil
}
