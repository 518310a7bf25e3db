package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// The API server stores a default as if a person had written it. The first CRD had two that must not count as
// that: spec.replication.synchronous of 0, and the deletionPolicy Retain of each inline role.

// definitionRecheck is how often the CRD is read while a cluster waits for it. The operator may not watch it.
const definitionRecheck = 10 * time.Second

// storedDefault is a field that has a former default's value.
type storedDefault struct {
	pointer string
	path    fieldpath.Path
	// isIn reports whether a manifest has the field.
	isIn func(manifest *unstructured.Unstructured) bool
	// consequence is told once it has gone.
	consequence string
}

func storedDefaults(resource *unstructured.Unstructured) (found []storedDefault) {
	if value, isSet, _ := unstructured.NestedInt64(resource.Object, "spec", "replication", "synchronous"); isSet && value == 0 {
		found = append(found, storedDefault{
			"/spec/replication/synchronous", fieldpath.MakePathOrDie("spec", "replication", "synchronous"),
			func(manifest *unstructured.Unstructured) bool {
				value, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, "spec", "replication", "synchronous")
				return value != nil
			},
			"Removed spec.replication.synchronous, which held only the former default of 0. " +
				"With two or more members, a commit now waits for one replica; set the field to 0 for asynchronous commits",
		})
	}
	for at, role := range policiesOfRoles(resource) {
		if role.DeletionPolicy == v1.Retain {
			found = append(found, storedDefault{
				fmt.Sprintf("/spec/roles/%d/deletionPolicy", at), fieldpath.MakePathOrDie("spec", "roles", fieldpath.KeyByFields("name", role.Name), "deletionPolicy"),
				func(manifest *unstructured.Unstructured) bool {
					return slices.Contains(policiesOfRoles(manifest), role)
				},
				"Removed the former default deletionPolicy of spec.roles. A role that leaves the list now loses its access; write Retain to keep it usable",
			})
		}
	}
	return found
}

type rolePolicy struct {
	Name           string            `json:"name"`
	DeletionPolicy v1.DeletionPolicy `json:"deletionPolicy"`
}

func policiesOfRoles(resource *unstructured.Unstructured) []rolePolicy {
	type spec struct {
		Roles []rolePolicy `json:"roles"`
	}
	return kube.Field[spec](resource, "spec").Roles
}

// removeOldDefaults removes those that nobody wrote, and says when to look again if it cannot yet.
// A failure is only logged, since it must not hold up the rest of the pass.
func (r *Reconciler) removeOldDefaults(ctx context.Context, pass *engine.Pass) time.Duration {
	var pointers, consequences []string
	for _, field := range unwrittenDefaults(pass.Resource) {
		pointers, consequences = append(pointers, field.pointer), append(consequences, field.consequence)
	}
	if pointers == nil {
		return 0
	}
	comesBack, err := r.definition.hasOldDefault(ctx, r.live)
	if err == nil && !comesBack {
		err = pass.RemoveFields(ctx, pointers...)
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Removing former defaults")
	}
	if len(unwrittenDefaults(pass.Resource)) > 0 {
		return definitionRecheck
	}
	for _, consequence := range slices.Compact(consequences) {
		pass.Event(ctx, corev1.EventTypeNormal, "DefaultRemoved", consequence)
	}
	return 0
}

// unwrittenDefaults has only those for which the resource's metadata shows that they came from a default.
func unwrittenDefaults(resource *unstructured.Unstructured) []storedDefault {
	found, lastApplied := storedDefaults(resource), &unstructured.Unstructured{}
	// Somebody owns a required field, unless the managed fields were reset.
	if found == nil || len(engine.Owners(resource, fieldpath.MakePathOrDie("spec", "version"))) == 0 {
		return nil
	}
	if text, isSet := resource.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; isSet && json.Unmarshal([]byte(text), &lastApplied.Object) != nil {
		return nil
	}
	// A server-side apply owns only what it sends. Any other write also owns the defaults that it causes,
	// so for the manager that keeps the last applied manifest, that manifest decides.
	keepers := engine.Owners(resource, fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation))
	return slices.DeleteFunc(found, func(field storedDefault) bool {
		return field.isIn(lastApplied) || slices.ContainsFunc(engine.Owners(resource, field.path), func(owner metav1.ManagedFieldsEntry) bool {
			isKeeper := slices.ContainsFunc(keepers, func(keeper metav1.ManagedFieldsEntry) bool { return keeper.Manager == owner.Manager })
			return owner.Operation == metav1.ManagedFieldsOperationApply || !isKeeper
		})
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
