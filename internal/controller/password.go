package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/secrets"
)

// password is a login's password, and the name of the Secret that is to hold it.
type password struct {
	text, secret string
	// trouble says why the user's choice cannot be followed now. The last password then stays, so
	// that no revocation waits for a Secret.
	trouble error
}

func (r *SQL) choosePassword(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole, login bool) (password, error) {
	if !login {
		return password{}, nil
	}
	chosen := password{secret: resource.Name}
	if resource.Spec.Secret != nil {
		chosen.secret = cmp.Or(string(resource.Spec.Secret.Name), resource.Name)
	}
	own, err := pass.List(ctx, secrets.Kind)
	if err != nil {
		return password{}, err
	}
	// A Secret that is renamed keeps its password.
	last := cmp.Or(passwordIn(own, chosen.secret), passwordIn(own, resource.Status.SecretName))
	if resource.Spec.Password == nil {
		chosen.text = cmp.Or(last, rand.Text())
		return chosen, nil
	}
	chosen.text, chosen.trouble = r.usersPassword(ctx, resource.Namespace, resource.Spec.Password.SecretKeyRef)
	if chosen.text = cmp.Or(chosen.text, last); chosen.text == "" {
		return password{}, chosen.trouble
	}
	return chosen, nil
}

func (r *SQL) usersPassword(ctx context.Context, namespace string, reference v1.SecretKeyReference) (string, error) {
	secret, err := r.Servers.Secrets.Get(ctx, client.ObjectKey{Namespace: namespace, Name: string(reference.Name)})
	if apierrors.IsNotFound(err) {
		return "", engine.Reconciling("WaitingForSecret", "waiting for Secret %s, which spec.password names", reference.Name)
	}
	if err != nil {
		return "", err
	}
	text := string(secret.Data[reference.Key])
	switch {
	case text == "":
		return "", engine.Stalled("InvalidSecret", "the key %s of Secret %s is missing or empty", reference.Key, reference.Name)
	case !isText(text):
		return "", engine.Stalled("InvalidSecret", "the key %s of Secret %s has a NUL character, or is not UTF-8", reference.Key, reference.Name)
	}
	return text, nil
}

func passwordIn(own []*unstructured.Unstructured, name string) string {
	for _, secret := range own {
		encoded, _, _ := unstructured.NestedString(secret.Object, "data", "password")
		if text, err := base64.StdEncoding.DecodeString(encoded); err == nil && secret.GetName() == name && isText(string(text)) {
			return string(text)
		}
	}
	return ""
}

func isText(password string) bool {
	return utf8.ValidString(password) && !strings.ContainsRune(password, 0)
}
