package migrate

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

// originAnnotation is set once a translation has taken effect. From then on the status is ours, and no
// reason to adopt. A tenant can forge both, and gains nothing by it: adopting needs a privileged one.
const (
	originAnnotation = "pgsteady.io/origin"
	originAdopted    = "adopted"
	originCreated    = "created"
)

// Finalizer implements Finalizing.
func (*Movetokube) Finalizer() string { return "finalizer.db.movetokube.com" }

// Keeps implements Finalizing.
func (*Movetokube) Keeps(resource *unstructured.Unstructured) bool {
	drops, _, _ := unstructured.NestedBool(resource.Object, "spec", "dropOnDelete")
	return resource.GroupVersionKind() == MovetokubeDatabaseKind && !drops
}

func existsOnServer(resource *unstructured.Unstructured) bool {
	succeeded, _, _ := unstructured.NestedBool(resource.Object, "status", "succeeded")
	owner, _, _ := unstructured.NestedString(resource.Object, "status", "roles", "owner")
	login, _, _ := unstructured.NestedString(resource.Object, "status", "postgresRole")
	if resource.GroupVersionKind() == MovetokubeUserKind {
		return login != ""
	}
	return succeeded || owner != "" || resource.GetAnnotations()[adoptAnnotation] == "true"
}

func isHandedOver(resource *unstructured.Unstructured) bool {
	return resource.GetAnnotations()[originAnnotation] != ""
}

func awaitsAdoption(resource *unstructured.Unstructured) bool {
	return existsOnServer(resource) && !isHandedOver(resource)
}

// Prepare ties a user to its Postgres, so that they are deleted together. It removes movetokube's
// finalizer when the translation has its own, and only once, lest that operator and this take turns.
func (m *Movetokube) Prepare(ctx context.Context, pass *engine.Pass, writer client.Client, children []*unstructured.Unstructured) error {
	if pass.Deleting() {
		return nil
	}
	edited := pass.Resource.DeepCopy()
	if err := tieToPostgres(ctx, writer, edited); err != nil {
		return err
	}
	for _, child := range children {
		status, err := section[v1.SQLStatus](child, "status")
		if err != nil {
			return err
		}
		if status.AppliedGeneration > 0 && !isHandedOver(edited) && child.GetDeletionTimestamp() == nil {
			origin := originCreated
			if keeps, _, _ := unstructured.NestedBool(child.Object, "spec", "keepManualChanges"); keeps {
				origin = originAdopted
			}
			edited.SetAnnotations(labels.Merge(edited.GetAnnotations(), labels.Set{originAnnotation: origin}))
			controllerutil.RemoveFinalizer(edited, m.Finalizer())
		}
	}
	return Amend(ctx, writer, pass.Resource, edited)
}

func tieToPostgres(ctx context.Context, reader client.Reader, user *unstructured.Unstructured) error {
	isPostgres := func(owner metav1.OwnerReference) bool {
		return owner.APIVersion == user.GetAPIVersion() && owner.Kind == MovetokubeDatabaseKind.Kind
	}
	owners := user.GetOwnerReferences()
	if at := slices.IndexFunc(owners, isPostgres); user.GroupVersionKind() != MovetokubeUserKind || at >= 0 && owners[at].Name == databaseOf(user) {
		return nil
	}
	if len(validation.IsDNS1123Subdomain(databaseOf(user))) > 0 {
		return nil // No Postgres can have that name.
	}
	postgres := &unstructured.Unstructured{}
	postgres.SetGroupVersionKind(MovetokubeDatabaseKind)
	err := reader.Get(ctx, client.ObjectKey{Namespace: user.GetNamespace(), Name: databaseOf(user)}, postgres)
	if err != nil || postgres.GetDeletionTimestamp() != nil {
		return client.IgnoreNotFound(err)
	}
	user.SetOwnerReferences(slices.DeleteFunc(owners, isPostgres))
	owner := metav1.NewControllerRef(postgres, MovetokubeDatabaseKind)
	owner.Controller = new(metav1.GetControllerOfNoCopy(user) == nil)
	user.SetOwnerReferences(append(user.GetOwnerReferences(), *owner))
	return nil
}

// Amend writes what was edited in a resource. If there is anything, that ends the pass, and brings another.
func Amend(ctx context.Context, writer client.Writer, resource, edited *unstructured.Unstructured) error {
	if reflect.DeepEqual(resource, edited) {
		return nil
	}
	err := writer.Patch(ctx, edited, client.MergeFromWithOptions(resource, client.MergeFromWithOptimisticLock{}))
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("changing %s %s: %w", resource.GetKind(), resource.GetName(), err)
	}
	return engine.ErrPostponed
}
