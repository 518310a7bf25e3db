package engine

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

const (
	// FieldManager is the author of every write.
	FieldManager = "pgsteady"
	// DataLabel, set to "true" on a desired object, makes it data: it gets no owner reference, is
	// never pruned, and outlives its resource unless DeleteData removes it.
	DataLabel = "pgsteady.io/data"
	// RecordAnnotation holds "Kind/name" of the resource that an object belongs to.
	RecordAnnotation = "pgsteady.io/resource"

	managedByLabel = "app.kubernetes.io/managed-by"
	// parentAnnotation is on the data of a resource that was itself made for another. It holds the
	// record of that other, whose data this is too.
	parentAnnotation = "pgsteady.io/parent"
)

// identity names an object within the namespace of its resource, in any version of its API.
type identity struct {
	kind schema.GroupKind
	name string
}

func identify(object *unstructured.Unstructured) identity {
	return identity{object.GroupVersionKind().GroupKind(), object.GetName()}
}

func (id identity) String() string { return id.kind.Kind + " " + id.name }

func kindOfOwner(owner *metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

func isData(object metav1.Object) bool { return object.GetLabels()[DataLabel] == "true" }

func isDying(object metav1.Object) bool { return object.GetDeletionTimestamp() != nil }

func recordOf(object metav1.Object) string { return object.GetAnnotations()[RecordAnnotation] }

func (p *Pass) record() string { return p.engine.kindName() + "/" + p.Resource.GetName() }

// mark makes an object visible to the cache, and to the passes of this resource.
func (p *Pass) mark(object metav1.Object) {
	object.SetLabels(with(object.GetLabels(), managedByLabel, FieldManager))
	object.SetAnnotations(with(object.GetAnnotations(), RecordAnnotation, p.record()))
}

func (p *Pass) isMarked(object metav1.Object) bool {
	return object.GetLabels()[managedByLabel] == FieldManager && recordOf(object) == p.record()
}

func with(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}

// controllerManagers are the names under which Kubernetes' controllers write: that of their binary.
var controllerManagers = []string{"kube-controller-manager", "k3s", "kubelite"}

// isOriginal tells an object that we made, or that Kubernetes made from our template, from a copy
// that a person made of it, marks and all.
func isOriginal(object metav1.Object) bool {
	record := fieldpath.MakePathOrDie("metadata", "annotations", RecordAnnotation)
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager || slices.Contains(controllerManagers, entry.Manager) && fieldsOf(entry).Has(record)
	})
}

// Keepers returns, as "Kind/name", the resource whose data an object is, and the one that this was
// itself made for, if any. Both are empty for what is not data, and for a person's copy.
func Keepers(object metav1.Object) (resource, parent string) {
	if !isData(object) || object.GetLabels()[managedByLabel] != FieldManager || !isOriginal(object) {
		return "", ""
	}
	return recordOf(object), object.GetAnnotations()[parentAnnotation]
}
