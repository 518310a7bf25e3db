package plan

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// view is what a person would call the content of an object. It is nil for none.
func view(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	fields, metadata := object.DeepCopy().Object, map[string]any{}
	// In a Secret, kubectl's copy has the values too.
	unstructured.RemoveNestedField(fields, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	stored, _ := fields["metadata"].(map[string]any)
	for _, name := range []string{"labels", "annotations"} {
		if entries, _ := stored[name].(map[string]any); len(entries) > 0 {
			metadata[name] = entries
		}
	}
	if owners, _ := stored["ownerReferences"].([]any); len(owners) > 0 {
		metadata["ownerReferences"] = owners
	}
	fields["metadata"] = metadata
	delete(fields, "status")
	return fields
}

// diff compares two versions of an object as YAML. Each hunk starts with the path of its first change.
func diff(before, after *unstructured.Unstructured) string {
	old, wanted := view(before), view(after)
	if before.GroupVersionKind() == kube.SecretKind {
		hideValues(old, wanted)
	}
	a, b := linesOf(old), linesOf(wanted)
	var text strings.Builder
	add := func(prefix string, lines []string) {
		for _, line := range lines {
			text.WriteString(prefix + line + "\n")
		}
	}
	for _, hunk := range difflib.NewMatcherWithJunk(a, b, false, nil).GetGroupedOpCodes(2) {
		first := hunk[slices.IndexFunc(hunk, func(part difflib.OpCode) bool { return part.Tag != 'e' })]
		path := pathAt(b, first.J1)
		if first.Tag == 'd' {
			path = pathAt(a, first.I1)
		}
		text.WriteString(strings.TrimSpace("@@ "+path) + "\n")
		for _, part := range hunk {
			if part.Tag == 'e' {
				add("  ", a[part.I1:part.I2])
			} else {
				add("- ", a[part.I1:part.I2])
				add("+ ", b[part.J1:part.J2])
			}
		}
	}
	return text.String()
}

func hideValues(before, after map[string]any) {
	old, _ := before["data"].(map[string]any)
	wanted, _ := after["data"].(map[string]any)
	for key, value := range wanted {
		wanted[key] = "(hidden)"
		if former, ok := old[key]; ok && former != value {
			wanted[key] = "(hidden, another value)"
		}
	}
	for key := range old {
		old[key] = "(hidden)"
	}
}

func linesOf(fields map[string]any) []string {
	text, _ := yaml.Marshal(unfolded(fields)) // It came from JSON.
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

// unfolded turns text that is JSON, such as Patroni's configuration, into fields, so that a diff shows one setting.
func unfolded(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := maps.Clone(value)
		for name, field := range fields {
			fields[name] = unfolded(field)
		}
		return fields
	case string:
		var fields map[string]any
		if json.Unmarshal([]byte(value), &fields) == nil && fields != nil {
			return fields
		}
	}
	return value
}

// pathAt names the keys that a line of YAML is under.
func pathAt(lines []string, at int) string {
	if at >= len(lines) {
		return ""
	}
	depthOf := func(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }
	var path []string
	depth := depthOf(lines[at])
	for _, line := range slices.Backward(lines[:at]) {
		if line != "" && depthOf(line) < depth {
			depth = depthOf(line)
			key, _, _ := strings.Cut(line[depth:], ":")
			path = append(path, key)
		}
	}
	slices.Reverse(path)
	return strings.Join(path, " > ")
}

// isRespelling reports whether two versions of a resource mean the same. idle says that the
// operator has rendered the second and found nothing to do.
func isRespelling(before, after *unstructured.Unstructured, idle bool) bool {
	old, wanted := view(before), view(after)
	if before.GroupVersionKind() == v1.PostgresKind && equality.Semantic.DeepEqual(meaningOf(before, idle), meaningOf(after, idle)) {
		old["spec"] = wanted["spec"]
	}
	return reflect.DeepEqual(old, wanted)
}

// meaningOf returns a cluster's spec in a form that can be compared. If the operator is idle, that
// leaves out the fields which only act through objects.
func meaningOf(resource *unstructured.Unstructured, idle bool) any {
	var typed v1.Postgres
	if runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Object, &typed) != nil {
		return resource.Object["spec"]
	}
	spec := typed.Spec
	spec.Version = intstr.FromInt(spec.Version.IntValue())
	if idle {
		spec.Parameters, spec.Sidecars, spec.PodTemplate, spec.Pooler, spec.Databases, spec.Roles = nil, nil, nil, nil, nil, nil
		spec.Failover, spec.Services = v1.Failover{}, v1.Services{}
	}
	return spec
}
