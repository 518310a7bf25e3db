package review

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
)

// Finding is a mistake, and where it stands.
type Finding struct {
	manifest.Place
	kube.Mistake
}

func (f Finding) String() string { return f.About("") }

// About puts the name of a resource after the place.
func (f Finding) About(resource string) string {
	return strings.Join(slices.DeleteFunc([]string{f.Place.String(), resource, f.Mistake.String()}, func(part string) bool { return part == "" }), ": ")
}

// Locate returns mistakes in the order of their lines.
func Locate(document manifest.Document, mistakes kube.Mistakes) (findings []Finding) {
	for _, mistake := range mistakes {
		if isVague(mistake.Field) {
			mistake.Field = cmp.Or(mentioned(document.Object, mistake), mistake.Field)
		}
		findings = append(findings, Finding{document.Place(mistake.Field), mistake})
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return findings
}

// InCluster turns the mistakes of a database or a role into those of the cluster that lists it.
func InCluster(entry *unstructured.Unstructured, mistakes kube.Mistakes) (moved kube.Mistakes) {
	list := map[string]string{v1.DatabaseKind.Kind: "spec.databases", v1.RoleKind.Kind: "spec.roles"}[entry.GetKind()]
	for _, mistake := range mistakes {
		below, isInSpec := strings.CutPrefix(cmp.Or(mistake.Field, "spec"), "spec")
		if !isInSpec {
			below, mistake.Message = "", fmt.Sprintf("as %s %q: %s", entry.GetKind(), entry.GetName(), mistake)
		}
		moved.Add(list+"["+desired.Name(entry)+"]"+below, "%s", mistake.Message)
	}
	return moved
}

var wholeSpec = regexp.MustCompile(`^(spec(\.(databases|roles)\[.*\])?)?$`)

// isVague is true for the path of a whole resource, or of a whole entry of a cluster.
func isVague(field string) bool { return wholeSpec.MatchString(field) }

// mentioned finds the field that a message is most likely about. Kubernetes and PostgreSQL name no field of ours, but quote what it says.
func mentioned(object *unstructured.Unstructured, mistake kube.Mistake) (field string) {
	words := strings.FieldsFunc(mistake.Message, func(r rune) bool { return strings.ContainsRune(" ,;:/()", r) })
	best := 0
	var visit func(path, key string, value any)
	visit = func(path, key string, value any) {
		text, _ := value.(string)
		// The later of these say more.
		signs := []bool{
			strings.ContainsAny(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") && slices.ContainsFunc(words, func(word string) bool { return word == key || strings.HasSuffix(word, "."+key) }),
			key == "server" && slices.Contains(words, "tenant"),
			key != "name" && key != "spec" && slices.Contains(words, key) && strings.Contains(mistake.Message, "use "+key),
			strings.HasSuffix(key, "Name") && slices.Contains(words, text),
			text != "" && strings.Contains(mistake.Message, fmt.Sprintf("%q", text)),
			slices.Contains(words, path),
		}
		for weight, isThere := range signs {
			if isThere && weight >= best && strings.HasPrefix(path, mistake.Field) {
				field, best = path, weight+1
			}
		}
		fields, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			visit(path+"."+key, key, fields[key])
		}
		items, _ := value.([]any)
		for i, item := range items {
			index := fmt.Sprint(i)
			if path == "spec.databases" || path == "spec.roles" {
				index = kube.Field[string](&unstructured.Unstructured{Object: map[string]any{"item": item}}, "item", "name")
			}
			visit(path+"["+index+"]", "", item)
		}
	}
	visit("spec", "", object.Object["spec"])
	if field == "" && !strings.HasSuffix(mistake.Field, "]") && strings.Contains(mistake.Message, object.GetName()) {
		return "metadata.name"
	}
	return field
}
