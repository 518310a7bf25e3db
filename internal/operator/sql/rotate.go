package sql

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/rotation"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// rotate returns the password to publish. If that is the other login's, the server has it first. After an
// interruption the rotation is still due, and the password that nobody has seen is replaced.
func rotate(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole, server *visit, role catalog.Role, current password) (password, error) {
	next := password{text: rand.Text(), secret: current.secret, rotation: current.rotation.Rotated()}
	if next.rotation.InGrace() {
		role.UseAlternate, role.KeepPrevious = next.rotation.Alternate, true
		role.Password = &catalog.Password{Text: next.text, SecretUID: "unpublished", SecretVersion: rand.Text()}
		_, err := server.SQL.CheckRole(ctx, server.id, role)
		if err := cmp.Or(requireSecondLogin(resource), err); err != nil {
			return current, err
		}
		if _, err := server.SQL.EnsureRole(ctx, server.id, role); err != nil {
			return current, err
		}
		server.SQL.AwaitReplicas(ctx)
	}
	pass.Event(ctx, corev1.EventTypeNormal, "Rotating", "Secret "+next.secret+" gets a new password")
	return next, nil
}

func requireSecondLogin(resource *v1.PostgresRole) error {
	if resource.Spec.KeepManualChanges {
		return engine.Stalled(v1.ReasonInvalidSpec, "the second login of a rotation would lack what keepManualChanges keeps; "+
			"put that into the spec and remove the field, or set the grace to 0s")
	}
	secret := resource.Spec.Secret
	hasUsername := func(template v1.Template) bool { return strings.Contains(string(template), ".Username") }
	if secret == nil || secret.PasswordKey == "" || slices.ContainsFunc(slices.Collect(maps.Values(secret.Templates)), hasUsername) {
		return nil
	}
	return engine.Stalled(v1.ReasonInvalidSpec, "a rotation changes the username, which this Secret lacks; add a template with {{.Username}}, or set the grace to 0s")
}

// secretGuard precedes each change on a server. A cache that missed a rotation would have the published login turned off.
type secretGuard struct {
	pass *engine.Pass
	live client.Reader
	// secret is to have this state. It is empty once that is confirmed, and for a role that does not rotate.
	secret, state string
}

func (g *secretGuard) relyOn(secret string, current rotation.Rotation) {
	if g.secret, g.state = "", current.Text(); current.Status() != nil || kube.Field[*v1.RotationStatus](g.pass.Resource, "status", "rotation") != nil {
		g.secret = secret
	}
}

func (g *secretGuard) confirm(ctx context.Context) error {
	if err := g.pass.Confirm(ctx); err != nil || g.secret == "" {
		return err
	}
	live, err := kube.Get(ctx, g.live, kube.SecretKind, client.ObjectKey{Namespace: g.pass.Resource.GetNamespace(), Name: g.secret})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err != nil || live.GetAnnotations()[rotation.StateAnnotation] != g.state {
		return engine.ErrPostponed // The change brings a pass.
	}
	g.secret = ""
	return nil
}
