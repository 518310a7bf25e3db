package sql

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

// These annotations, on a Secret, list the PostgresRoles that may take a password from it, and the
// PostgresDatabases that may run it. "*" stands for all.
const (
	consentAnnotation       = "pgsteady.io/allow-roles"
	scriptConsentAnnotation = "pgsteady.io/allow-databases"
)

func allows(secret metav1.Object, annotation, name string) bool {
	allowed := strings.FieldsFunc(secret.GetAnnotations()[annotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	return slices.Contains(allowed, name) || slices.Contains(allowed, "*")
}

// requireConsent keeps a role's author from having any Secret of the namespace copied into one that they can read.
// Whoever writes a cluster can mount every Secret anyway, so what its own list says needs none.
func (r *Reconciler) requireConsent(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole, secret metav1.Object) error {
	if allows(secret, consentAnnotation, resource.Name) {
		return nil
	}
	own, err := r.Servers.OwnCluster(ctx, pass.Resource)
	if err != nil || slices.ContainsFunc(own.Roles, func(entry v1.InlineRole) bool {
		return string(entry.Name) == resource.Status.Name &&
			equality.Semantic.DeepEqual(entry.Password, resource.Spec.Password) && equality.Semantic.DeepEqual(entry.Secret, resource.Spec.Secret)
	}) {
		return err
	}
	return engine.Stalled(v1.ReasonInvalidSecret, "Secret %s does not allow this role to use it; its owner can add %s to its annotation %s",
		secret.GetName(), resource.Name, consentAnnotation)
}

// requireScriptConsent is the same for a script of init, whose contents a database's author can read once it has run.
func (r *Reconciler) requireScriptConsent(ctx context.Context, pass *engine.Pass, resource *v1.PostgresDatabase, secret metav1.Object) error {
	if allows(secret, scriptConsentAnnotation, resource.Name) {
		return nil
	}
	own, err := r.Servers.OwnCluster(ctx, pass.Resource)
	if err != nil || slices.ContainsFunc(own.Databases, func(entry v1.InlineDatabase) bool {
		return string(entry.Name) == resource.Status.Name && equality.Semantic.DeepEqual(entry.Init, resource.Spec.Init)
	}) {
		return err
	}
	return engine.Stalled(v1.ReasonInvalidSecret, "Secret %s does not allow this database to run it; its owner can add %s to its annotation %s",
		secret.GetName(), resource.Name, scriptConsentAnnotation)
}
