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

// consentAnnotation, on a Secret, lists the PostgresRoles that may take a password from it, or is "*".
const consentAnnotation = "pgsteady.io/allow-roles"

// requireConsent keeps a role's author from having any Secret of the namespace copied into one that they can read.
// Whoever writes a cluster can mount every Secret anyway, so what its own list says needs none.
func (r *Reconciler) requireConsent(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole, secret metav1.Object) error {
	allowed := strings.FieldsFunc(secret.GetAnnotations()[consentAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if slices.Contains(allowed, resource.Name) || slices.Contains(allowed, "*") {
		return nil
	}
	entries, err := r.Servers.InlineRoles(ctx, pass.Resource)
	if err != nil || slices.ContainsFunc(entries, func(entry v1.InlineRole) bool {
		return string(entry.Name) == resource.Status.Name &&
			equality.Semantic.DeepEqual(entry.Password, resource.Spec.Password) && equality.Semantic.DeepEqual(entry.Secret, resource.Spec.Secret)
	}) {
		return err
	}
	return engine.Stalled(v1.ReasonInvalidSecret, "Secret %s does not allow this role to use it; its owner can add %s to its annotation %s",
		secret.GetName(), resource.Name, consentAnnotation)
}
