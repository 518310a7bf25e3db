package faulttest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// names gives each random value a name after the place and the phase in which it was first seen. So
// two runs agree only if the same things were kept, copied and replaced.
type names map[string]string

func (n names) add(value, place, phase string) {
	if value != "" && n[value] == "" {
		n[value] = "<" + place + " since " + phase + ">"
	}
}

// state is a site as text that is the same in every run.
type state struct {
	parts map[string]string
	names names
}

func (s state) differenceFrom(wanted state) error {
	all := maps.Clone(wanted.parts)
	maps.Copy(all, s.parts)
	var differences []error
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if s.parts[name] != wanted.parts[name] {
			diff, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: difflib.SplitLines(wanted.parts[name]), B: difflib.SplitLines(s.parts[name]), Context: 2})
			differences = append(differences, err, fmt.Errorf("%s differs:\n%s", name, diff))
		}
	}
	return errors.Join(differences...)
}

var (
	// A value that gets a name: a uid, a generated password, a key or a certificate.
	random = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[A-Z2-7]{26}\b|-----BEGIN[^-]+-----[^-]+-----END[^-]+-----`)
	// A field whose value says nothing: times, versions, addresses, and digests that cover a uid.
	incidental = regexp.MustCompile(`(?m)^([ -]*(creationTimestamp|lastTransitionTime|expires|resourceVersion|generation|observedGeneration|clusterIP|sent|stored):) .*$`)
)

func (s *site) describe(all objects, phase string) state {
	described := state{parts: map[string]string{}, names: maps.Clone(s.names)}
	sorted := slices.Sorted(maps.Keys(all))
	for _, name := range sorted {
		described.names.add(string(all[name].GetUID()), "uid of "+name, phase)
	}
	rename := func(text, place string) string {
		return random.ReplaceAllStringFunc(text, func(value string) string {
			described.names.add(value, place, phase)
			return described.names[value]
		})
	}
	for _, name := range sorted {
		object := essence(all[name], all)
		values := s.takeSecretValues(object)
		text, err := yaml.Marshal(object)
		require.NoError(s.T, err)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text = fmt.Appendf(text, "%s = %s\n", key, rename(values[key], key+" of "+name))
		}
		described.parts[name] = s.anonymous(incidental.ReplaceAllString(rename(string(text), name), "$1"))
	}
	if s.pg != nil {
		described.parts["PostgreSQL"] = s.anonymous(rename(s.describeServer(all, described.names, phase), "a mark"))
	}
	return described
}

func (s *site) anonymous(text string) string {
	if s.pg != nil {
		text = strings.ReplaceAll(text, s.pg.Name("@"), "@")
	}
	return strings.ReplaceAll(text, s.Name, "NAMESPACE")
}

// essence leaves out the test's own input, and what Kubernetes and the members write at their own pace.
func essence(live *unstructured.Unstructured, all objects) *unstructured.Unstructured {
	object := live.DeepCopy()
	object.SetManagedFields(nil)
	unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
	switch {
	case object.GroupVersionKind().Group == v1.GroupVersion.Group:
		delete(object.Object, "spec")
		sortConditions(object)
		// As a list, its versions and digests are fields that can be left out.
		if status := kube.Field[map[string]any](object, "status"); status != nil {
			status["written"] = kube.Field[v1.Progress](live, "status").Inventory()
		}
		return object
	case object.GetKind() == "Pod":
		labels := object.GetLabels()
		labels[appsv1.StatefulSetRevisionLabel] = fmt.Sprint("is newest: ", labels[appsv1.StatefulSetRevisionLabel] == newestRevision(all))
		object.SetLabels(labels)
		object.SetAnnotations(nil)
		delete(object.Object, "spec")
	case object.GetKind() == "ConfigMap" && strings.Contains(object.GetName(), "-patroni-"):
		annotations := object.GetAnnotations()
		maps.DeleteFunc(annotations, func(key, _ string) bool { return key != "config" && !strings.HasPrefix(key, "pgsteady.io/") })
		object.SetAnnotations(annotations)
	}
	delete(object.Object, "status")
	return object
}

// sortConditions is sound, as the API declares them a map. Their order is that of their first appearance.
func sortConditions(resource *unstructured.Unstructured) {
	field, _, _ := unstructured.NestedFieldNoCopy(resource.Object, "status", "conditions")
	conditions, _ := field.([]any)
	typeOf := func(condition any) string { return condition.(map[string]any)["type"].(string) }
	slices.SortFunc(conditions, func(a, b any) int { return strings.Compare(typeOf(a), typeOf(b)) })
}

func newestRevision(all objects) (revision string) {
	if set := all["StatefulSet/shop"]; set != nil {
		revision, _, _ = unstructured.NestedString(set.Object, "status", "updateRevision")
	}
	return revision
}

func (s *site) takeSecretValues(object *unstructured.Unstructured) map[string]string {
	values := s.secretValues(object)
	if values != nil {
		delete(object.Object, "data")
	}
	return values
}

// secretValues is nil for any other kind.
func (s *site) secretValues(object *unstructured.Unstructured) map[string]string {
	if object.GetKind() != "Secret" {
		return nil
	}
	values, _, _ := unstructured.NestedStringMap(object.Object, "data")
	for key, encoded := range values {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		require.NoError(s.T, err)
		values[key] = string(decoded)
	}
	return values
}
