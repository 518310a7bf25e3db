package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Digests go into the status, where more people can read them than can read Secrets. So they leave
// out a Secret's values, against which a guess could be tested. Those are compared directly: the
// server adds no defaults to them.

func isSecret(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Secret"}
}

func secretValues(object *unstructured.Unstructured) map[string]any {
	if !isSecret(object) {
		return nil
	}
	values, _ := object.Object["data"].(map[string]any)
	return values
}

func holdsSecretValues(live, desired *unstructured.Unstructured) bool {
	stored := secretValues(live)
	for key, value := range secretValues(desired) {
		if stored[key] != value {
			return false
		}
	}
	return true
}

func withoutSecretValues(object *unstructured.Unstructured) map[string]any {
	if !isSecret(object) {
		return object.Object
	}
	fields := maps.Clone(object.Object)
	fields["data"] = slices.Sorted(maps.Keys(secretValues(object)))
	return fields
}

func digestOfDesired(desired *unstructured.Unstructured) string {
	return digest(withoutSecretValues(desired))
}

// digestOfStored covers the paths that we own, their values, and the places of our items in lists.
func digestOfStored(live *unstructured.Unstructured) string {
	fields := withoutSecretValues(live)
	var owned []any
	for path := range ownFields(live).Leaves().All() {
		value, places := follow(fields, path)
		owned = append(owned, path.String(), places, value)
	}
	return digest(owned)
}

func digest(value any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(value); err != nil {
		panic(err) // It came from JSON.
	}
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:12])
}
