package credentials

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// secretFields are the fields of the spec that name a Secret of the user's.
var secretFields = func() []string {
	fields := []string{"tls.secretName", "source.standby.secretName", "source.import.secretName"}
	for _, repository := range []string{"backup.repository.", "source.backup.repository.", "source.standby.repository."} {
		fields = append(fields, repository+"s3.secretName", repository+"gcs.secretName", repository+"azure.secretName", repository+"encryption.secretKeyRef.name")
	}
	return fields
}()

// SecretsNamedBy lists the Secrets that belong into UserSecrets.
func SecretsNamedBy(resource *unstructured.Unstructured) (names []string) {
	for _, field := range secretFields {
		if name, _, _ := unstructured.NestedString(resource.Object, strings.Split("spec."+field, ".")...); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// UserSecrets are the user's Secrets that a spec names, as far as they exist.
type UserSecrets map[string]*corev1.Secret

// Values returns those of some keys, none of which may be empty.
func (r UserSecrets) Values(name v1.ObjectName, keys ...string) (values []string, err error) {
	if r[string(name)] == nil {
		return nil, fmt.Errorf("the Secret %s does not exist", name)
	}
	for _, key := range keys {
		if values = append(values, r.Value(name, key)); r.Value(name, key) == "" {
			return nil, fmt.Errorf("the Secret %s lacks %s", name, key)
		}
	}
	return values, nil
}

// Value drops the newline that echo and editors add.
func (r UserSecrets) Value(name v1.ObjectName, key string) string {
	if secret := r[string(name)]; secret != nil {
		return strings.TrimSuffix(string(secret.Data[key]), "\n")
	}
	return ""
}
