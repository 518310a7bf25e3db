package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
)

// verbatim are the kinds that the API server stores as they are sent. Sparing them a dry run spares
// the user the right to write them, and no password leaves this process.
var verbatim = []schema.GroupKind{
	{Kind: "ConfigMap"}, {Kind: "Secret"}, {Kind: "ServiceAccount"},
	{Group: "rbac.authorization.k8s.io", Kind: "Role"}, {Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"},
}

// Apply keeps in memory what a forced server-side apply would store.
func (s *Client) Apply(ctx context.Context, configuration runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	content, ok := configuration.(runtime.Unstructured)
	if !ok {
		return fmt.Errorf("an apply of %T has no preview", configuration)
	}
	desired, how := (&unstructured.Unstructured{Object: content.UnstructuredContent()}).DeepCopy(), (&client.ApplyOptions{}).ApplyOptions(options)
	found, err := s.load(ctx, KeyOf(desired))
	if err != nil {
		return err
	}
	if version := desired.GetResourceVersion(); version != "" && found.current != nil && version != found.current.GetResourceVersion() {
		return apierrors.NewConflict(resourceOf(desired.GroupVersionKind()), desired.GetName(), errors.New("it has another version"))
	}
	desired.SetResourceVersion("")
	desired.SetUID("")
	result, err := s.applied(ctx, found, desired, how.FieldManager)
	if err != nil {
		return err
	}
	inherit(result, found.current)
	if len(how.DryRun) == 0 {
		s.write(found, result)
	}
	content.SetUnstructuredContent(result.DeepCopy().Object)
	return nil
}

func (s *Client) applied(ctx context.Context, found *slot, desired *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	if slices.Contains(verbatim, desired.GroupVersionKind().GroupKind()) {
		return merge(found.current, desired, manager)
	}
	if found.reassigned && found.live != nil && !slices.Contains(found.writes, nil) {
		return s.appliedOverEdits(ctx, found, desired, manager)
	}
	// Owners stay as they are: changing one takes the right to delete, where the API server enforces that.
	result := desired.DeepCopy()
	result.SetOwnerReferences(nil)
	switch {
	case found.live == nil:
	case slices.Contains(found.writes, nil):
		// The server still has the object that was deleted here, and would refuse another value of a field that cannot change.
		result.SetName("new-" + string(found.live.GetUID())[:8])
	default:
		result.SetOwnerReferences(found.live.GetOwnerReferences())
	}
	err := s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(result), client.FieldOwner(manager), client.ForceOwnership)
	if !LacksNamespace(err) {
		result.SetName(desired.GetName())
		result.SetOwnerReferences(desired.GetOwnerReferences())
		return result, err
	}
	if desired.GroupVersionKind().Group == v1.GroupVersion.Group {
		if err := manifest.Admit(ctx, desired, ""); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	return merge(found.current, desired, manager)
}

// appliedOverEdits is for hand edits that are being undone. A dry run of the apply would keep them,
// as the server has not seen them change their manager. So it only checks and completes the result.
func (s *Client) appliedOverEdits(ctx context.Context, found *slot, desired *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	result, err := merge(found.current, desired, manager)
	if err != nil {
		return nil, err
	}
	tried := found.live.DeepCopy()
	tried.Object["spec"] = result.Object["spec"]
	err = s.Client.Patch(ctx, tried, client.MergeFrom(found.live))
	result.Object["spec"] = tried.Object["spec"]
	return result, err
}

// inherit carries over what this client has stored, of which a dry run knows nothing.
func inherit(result, current *unstructured.Unstructured) {
	if current == nil {
		result.SetUID(cmp.Or(result.GetUID(), uuid.NewUUID()))
		if result.Object["spec"] != nil {
			result.SetGeneration(1)
		}
		return
	}
	result.SetUID(current.GetUID())
	result.SetCreationTimestamp(current.GetCreationTimestamp())
	result.SetResourceVersion(current.GetResourceVersion())
	result.SetFinalizers(current.GetFinalizers())
	result.SetGeneration(current.GetGeneration())
	if !reflect.DeepEqual(result.Object["spec"], current.Object["spec"]) {
		result.SetGeneration(current.GetGeneration() + 1)
	}
	if status, ok := current.DeepCopy().Object["status"]; ok {
		result.Object["status"] = status
	}
}

// LacksNamespace is true if a dry run failed only because its namespace has yet to be made.
func LacksNamespace(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && refusal.Status().Details != nil && refusal.Status().Details.Kind == "namespaces"
}
