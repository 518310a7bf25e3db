package sql

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// DropAbandoned drops what a database or a role would adopt, without the resource ever being created.
func (r *Reconciler) DropAbandoned(ctx context.Context, pass *engine.Pass, object *unstructured.Unstructured) (kept string, err error) {
	if adopts, _, _ := unstructured.NestedBool(object.Object, "spec", "adopt"); !adopts || !desired.EndsOnDeletion(object) || desired.IsOnlyRevoked(object) {
		return "", nil
	}
	// One of that name, such as a converted one, would have the same mark.
	_, err = kube.Get(ctx, r.Servers.Live, object.GroupVersionKind(), client.ObjectKeyFromObject(object))
	if err == nil {
		return fmt.Sprintf("%s %s has taken its place", object.GetKind(), object.GetName()), nil
	}
	if client.IgnoreNotFound(err) != nil {
		return "", err
	}
	server, err := r.Servers.Find(ctx, object)
	if err != nil {
		return "", err
	}
	var changes catalog.Changes
	sql, id := server.SQL.Guarded(pass.Confirm), identityOn(server, object)
	if object.GroupVersionKind() == v1.DatabaseKind {
		var database v1.PostgresDatabase
		if err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &database); err == nil {
			changes, err = sql.DropAbandonedDatabase(ctx, id, desired.Database(&database, server.Privileged))
		}
	} else {
		changes, err = sql.DropAbandonedRole(ctx, id, catalog.Role{Name: desired.Name(object), Adopt: true, Privileged: server.Privileged})
	}
	announce(ctx, pass, corev1.EventTypeNormal, "Dropped", changes)
	if refusal, ok := errors.AsType[*catalog.Error](err); ok && (refusal.Reason == catalog.NameConflict || refusal.Reason == catalog.ReservedName) {
		return refusal.Message, nil
	}
	return "", err
}
