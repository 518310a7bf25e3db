package sql

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"strings"
	"time"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/rotation"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// longestPassword bounds the memory of a render, since templates repeat a password.
const longestPassword = 1024

// password is a login's password, and the name of the Secret that is to hold it.
type password struct {
	text, secret string
	rotation     rotation.Rotation
	// kept are the values that an adopted Secret has in place of ours, while its password is this one.
	kept map[string]*string
	// trouble says why the user's choice cannot be followed now. The last password then stays, so
	// that no revocation waits for a Secret.
	trouble error
}

func (r *Reconciler) choosePassword(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole, login bool) (password, error) {
	if !login {
		return password{}, nil
	}
	chosen := password{secret: secretNameOf(resource)}
	own, err := pass.List(ctx, kube.SecretKind)
	if err != nil {
		return password{}, err
	}
	// A Secret that is renamed keeps its password.
	var last string
	var stored metav1.Object = &metav1.ObjectMeta{}
	for _, name := range []string{resource.Status.SecretName, chosen.secret} {
		if text := passwordIn(own, name); text != "" {
			last, stored = text, kube.Find(own, kube.SecretKind, name)
		}
	}
	if source := cmp.Or(resource.Spec.Password, &v1.PasswordSource{}); source.SecretKeyRef.Name == "" {
		chosen.text, chosen.rotation = cmp.Or(last, rand.Text()), rotation.Of(source.Rotation, resource, stored, time.Now())
	} else if chosen.text, chosen.trouble = r.usersPassword(ctx, pass, resource, source.SecretKeyRef); chosen.trouble != nil {
		chosen.rotation = rotation.Of(nil, &metav1.ObjectMeta{}, stored, time.Now()) // The last password may be the second login's.
	}
	if chosen.text = cmp.Or(chosen.text, last); chosen.text == "" {
		return password{}, chosen.trouble
	}
	if chosen.text == last {
		chosen.kept = keptValues(kube.Find(own, kube.SecretKind, chosen.secret), resource.Spec.Secret, last)
	}
	return chosen, nil
}

func (p password) facts(role string, endpoint servers.Endpoint) roleFacts {
	facts := roleFacts{Password: p.text, Rotation: p.rotation.Text(), Kept: p.kept, Endpoint: endpoint}
	if p.rotation.Alternate {
		facts.Username = catalog.AlternateName(role)
	}
	return facts
}

func secretNameOf(resource *v1.PostgresRole) string {
	return cmp.Or(string(cmp.Or(resource.Spec.Secret, &v1.RoleSecret{}).Name), resource.Name)
}

// stored adds the version of the Secret, once that has been applied. The inventory alone would not
// do: it lacks a write whose pass never got to save it, and the server would keep the old password.
func (p password) stored(ctx context.Context, pass *engine.Pass) (*catalog.Password, error) {
	written := pass.LastWrite(kube.SecretKind, p.secret)
	stored := &catalog.Password{Text: p.text, SecretUID: string(written.UID), SecretVersion: written.ResourceVersion}
	own, err := pass.List(ctx, kube.SecretKind)
	for _, cached := range own {
		order, incomparable := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), written.ResourceVersion)
		if cached.GetUID() == written.UID && incomparable == nil && order > 0 {
			stored.SecretVersion = cached.GetResourceVersion()
		}
	}
	return stored, err
}

func (r *Reconciler) usersPassword(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole, reference v1.SecretKeyReference) (string, error) {
	secret, err := r.Servers.Secrets.Get(ctx, client.ObjectKey{Namespace: resource.Namespace, Name: string(reference.Name)})
	if apierrors.IsNotFound(err) {
		return "", engine.Reconciling(v1.ReasonWaitingForSecret, "waiting for Secret %s, which spec.password names", reference.Name)
	}
	if err != nil {
		return "", err
	}
	if err := r.requireConsent(ctx, pass, resource, secret); err != nil {
		return "", err
	}
	text := string(secret.Data[reference.Key])
	switch {
	case text == "":
		return "", engine.Stalled(v1.ReasonInvalidSecret, "the key %s of Secret %s is missing or empty", reference.Key, reference.Name)
	case !isUsable(text):
		return "", engine.Stalled(v1.ReasonInvalidSecret, "the key %s of Secret %s must be UTF-8 text of at most %d bytes, with no NUL character",
			reference.Key, reference.Name, longestPassword)
	}
	return text, nil
}

func passwordIn(own []*unstructured.Unstructured, name string) string {
	secret := kube.Find(own, kube.SecretKind, name)
	if secret == nil {
		return ""
	}
	return passwordUnder(secret, cmp.Or(secret.GetAnnotations()[passwordKeyAnnotation], "password"))
}

func passwordUnder(secret *unstructured.Unstructured, key string) string {
	text, err := base64.StdEncoding.DecodeString(dataOf(secret)[key])
	if err != nil || !isUsable(string(text)) {
		return ""
	}
	return string(text)
}

func isUsable(password string) bool {
	return len(password) <= longestPassword && utf8.ValidString(password) && !strings.ContainsRune(password, 0)
}
