package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/cli/plan/dryrun"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
)

var strict = client.FieldValidation(metav1.FieldValidationStrict)

// admit returns a resource as the API server would store it. Which fields go when a manifest drops
// them depends on who applies it and how, so the dry run is sent as the last manifest was.
func (p *planning) admit(ctx context.Context, live, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// They come with the output of kubectl get.
	delete(wanted.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(wanted.Object, "metadata", field)
	}
	if live == nil {
		return wanted, p.admitNew(ctx, wanted)
	}
	var err error
	if manager := cmp.Or(p.FieldManager, serverSideAuthor(live)); manager != "" {
		err = p.dryRun.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(wanted), client.FieldOwner(manager), client.ForceOwnership)
	} else {
		err = p.admitClientSide(ctx, live, wanted)
	}
	// Tools add labels, annotations and finalizers of their own to a manifest, and would again.
	wanted.SetLabels(overlay(live.GetLabels(), wanted.GetLabels()))
	wanted.SetAnnotations(overlay(live.GetAnnotations(), wanted.GetAnnotations()))
	wanted.SetFinalizers(live.GetFinalizers())
	return wanted, err
}

func (p *planning) admitNew(ctx context.Context, wanted *unstructured.Unstructured) error {
	err := p.dryRun.Client.Create(ctx, wanted, strict) // Only the API server knows the schema.
	if !dryrun.LacksNamespace(err) {
		return err
	}
	p.warn("the namespace %s does not exist yet, so the API server has not checked what goes into it", wanted.GetNamespace())
	namespace := kube.Blank(kube.NamespaceKind)
	namespace.SetName(wanted.GetNamespace())
	if err := cmp.Or(p.assume(ctx, namespace), manifest.Admit(ctx, wanted, "")); err != nil {
		return err
	}
	wanted.SetUID(uuid.NewUUID())
	wanted.SetGeneration(1)
	return nil
}

// admitClientSide sends the patch that kubectl apply or Helm would.
func (p *planning) admitClientSide(ctx context.Context, live, wanted *unstructured.Unstructured) error {
	var texts [3][]byte
	for i, fields := range []map[string]any{{"spec": lastSpec(live)}, wanted.Object, live.Object} {
		var err error
		if texts[i], err = json.Marshal(fields); err != nil {
			return err
		}
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(texts[0], texts[1], texts[2])
	if err != nil {
		return err
	}
	return p.dryRun.Client.Patch(ctx, wanted, client.RawPatch(types.MergePatchType, patch), strict)
}

// serverSideAuthor is the manager that applies most of a spec, or "" if the last apply was on the client's side.
func serverSideAuthor(live *unstructured.Unstructured) string {
	author := chiefAuthor(live, metav1.ManagedFieldsOperationApply)
	isLater := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationUpdate && author.Time.Before(entry.Time) &&
			strings.Contains(string(entry.FieldsV1.GetRawBytes()), corev1.LastAppliedConfigAnnotation)
	}
	// Somebody who applied a few fields is not the author of a resource that Helm made.
	isMinor := !ownsRequired(author) && ownsRequired(chiefAuthor(live, metav1.ManagedFieldsOperationUpdate))
	if isMinor || slices.ContainsFunc(live.GetManagedFields(), isLater) {
		return ""
	}
	return author.Manager
}

// ownsRequired is true of whoever has written a whole manifest, which cannot lack these fields.
func ownsRequired(entry metav1.ManagedFieldsEntry) bool {
	fields := specFields(entry)
	return fields["f:version"] != nil || fields["f:server"] != nil || fields["f:host"] != nil
}

// lastSpec is that of the last manifest: kubectl's copy of it, or else what the resource's maker still owns.
func lastSpec(live *unstructured.Unstructured) any {
	var last map[string]any
	if json.Unmarshal([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &last) == nil {
		return last["spec"]
	}
	return ownedPart(live.Object["spec"], specFields(chiefAuthor(live, metav1.ManagedFieldsOperationUpdate)))
}

// chiefAuthor is empty if nobody has written the spec in this way.
func chiefAuthor(live *unstructured.Unstructured, operation metav1.ManagedFieldsOperationType) (chief metav1.ManagedFieldsEntry) {
	for _, entry := range live.GetManagedFields() {
		if entry.Operation == operation && entry.Subresource == "" && entry.Manager != engine.FieldManager && len(specFields(entry)) > len(specFields(chief)) {
			chief = entry
		}
	}
	return chief
}

// specFields are a tree, in which the name of each field has the prefix "f:".
func specFields(entry metav1.ManagedFieldsEntry) map[string]any {
	var tree struct {
		Spec map[string]any `json:"f:spec"`
	}
	if entry.FieldsV1 != nil {
		_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &tree) // One in an unknown format owns nothing.
	}
	return tree.Spec
}

// ownedPart takes a list whole, as a merge patch does.
func ownedPart(value any, owned map[string]any) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	part := map[string]any{}
	for name, field := range fields {
		if below, ok := owned["f:"+name].(map[string]any); ok {
			part[name] = ownedPart(field, below)
		}
	}
	return part
}

func overlay(base, over map[string]string) map[string]string {
	if base == nil {
		return over
	}
	maps.Copy(base, over)
	return base
}
