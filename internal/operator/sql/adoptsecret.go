package sql

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/render"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

const (
	// passwordKeyAnnotation says where a Secret has its password, if not under "password". The rules set it too.
	passwordKeyAnnotation = "pgsteady.io/password-key"
	// keptKeysAnnotation lists the keys in which an adopted Secret differed from ours. Applications work with those values.
	keptKeysAnnotation = "pgsteady.io/kept-keys"
)

// adoptSecret takes over the Secret of a login that is being adopted. It returns nil if there is none to take.
func (r *Reconciler) adoptSecret(ctx context.Context, pass *engine.Pass, resource *v1.PostgresRole, server *visit, role catalog.Role) error {
	wanted := resource.Spec.Secret
	if !role.Adopt || !role.Login || wanted == nil || wanted.PasswordKey == "" || desired.HasReachedServer(pass.Resource) {
		return nil
	}
	if own, err := pass.List(ctx, kube.SecretKind); err != nil || len(own) > 0 {
		return err
	}
	exists, err := server.SQL.CheckRole(ctx, server.id, role)
	if err != nil {
		return err
	}
	if !exists && role.KeepManualChanges {
		return engine.Reconciling(string(catalog.RoleNotFound), "waiting for role %q, which is to be adopted as it is: check the server, or remove adopt", role.Name)
	}
	name, live := secretNameOf(resource), kube.Blank(kube.SecretKind)
	err = r.Servers.Live.Get(ctx, client.ObjectKey{Namespace: resource.Namespace, Name: name}, live)
	if apierrors.IsNotFound(err) && exists {
		// A new password would lock out whoever has the present one, perhaps from a Secret of another name.
		return engine.Reconciling(v1.ReasonWaitingForSecret, "waiting for Secret %s, with the password of role %q under the key %s", name, role.Name, wanted.PasswordKey)
	}
	if err != nil {
		return client.IgnoreNotFound(fmt.Errorf("reading Secret %s: %w", name, err))
	}
	// The Secret of the PostgresUser that this role replaces is meant for it.
	if owner := metav1.GetControllerOf(live); owner == nil {
		if err := r.requireConsent(ctx, pass, resource, live); err != nil && live.GetAnnotations()[engine.RecordAnnotation] == "" {
			return err
		}
	} else if owner.Kind != migrate.MovetokubeUserKind.Kind || owner.Name != resource.Name {
		return engine.Stalled(string(catalog.NameConflict), "Secret %s belongs to %s %s; remove its owner reference, or choose another name", name, owner.Kind, owner.Name)
	}
	facts := roleFacts{Password: passwordUnder(live, wanted.PasswordKey), Endpoint: server.Endpoint}
	if facts.Password == "" {
		return engine.Stalled(v1.ReasonInvalidSecret, "the key %s of Secret %s holds no usable password", wanted.PasswordKey, name)
	}
	objects, err := render.Objects(ctx, r.Rules, pass, &facts, &roleFacts{Endpoint: server.Endpoint})
	if err != nil {
		return err
	}
	// The finalizer comes first, as nothing else would remove the Secret once it has no owner.
	if err := setFinalizer(ctx, pass, nil); err != nil {
		return err
	}
	annotations := map[string]string{passwordKeyAnnotation: wanted.PasswordKey}
	if kept := strings.Join(differingKeys(live, kube.Find(objects, kube.SecretKind, name)), ","); kept != "" {
		annotations[keptKeysAnnotation] = kept
		pass.Event(ctx, corev1.EventTypeWarning, "KeysKept", fmt.Sprintf(
			"Secret %s keeps its values of %s, which differ from the spec's; remove its annotation %s to replace them", name, kept, keptKeysAnnotation))
	}
	return pass.AdoptData(ctx, live, annotations)
}

// differingKeys include those that the Secret lacks: through envFrom, a new PORT would reach the application.
func differingKeys(live, desired *unstructured.Unstructured) []string {
	stored := dataOf(live)
	var keys []string
	for key, ours := range dataOf(desired) {
		if value, there := stored[key]; !there || ours != value {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// keptValues has nil for a key that stays absent. It leaves out a value that has an earlier password.
func keptValues(secret *unstructured.Unstructured, wanted *v1.RoleSecret, password string) map[string]*string {
	if secret == nil || wanted == nil || secret.GetAnnotations()[keptKeysAnnotation] == "" {
		return nil
	}
	kept, data := map[string]*string{}, dataOf(secret)
	for key := range strings.SplitSeq(secret.GetAnnotations()[keptKeysAnnotation], ",") {
		value, there := data[key]
		text, _ := base64.StdEncoding.DecodeString(value)
		switch {
		case !there:
			kept[key] = nil
		case !strings.Contains(string(wanted.Templates[key]), ".Password"),
			strings.Contains(string(text), password), strings.Contains(string(text), url.QueryEscape(password)):
			kept[key] = &value
		}
	}
	return kept
}

// dataOf gives a Secret's values in base64.
func dataOf(secret *unstructured.Unstructured) map[string]string {
	data, _, _ := unstructured.NestedStringMap(secret.Object, "data")
	return data
}
