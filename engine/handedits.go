package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

var (
	specPath        = fieldpath.MakePathOrDie("spec")
	restartedAtPath = fieldpath.MakePathOrDie("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
)

// kubectlHosts are the programs that have kubectl built in. Most of its commands call their field manager
// kubectl-edit or the like, but some, such as rollout undo, leave that to the name of the binary.
var kubectlHosts = []string{"k3s", "k0s", "oc"}

func isByHand(entry metav1.ManagedFieldsEntry) bool {
	isKubectl := strings.HasPrefix(entry.Manager, "kubectl") || slices.Contains(kubectlHosts, strings.TrimSuffix(entry.Manager, ".exe"))
	return isKubectl && entry.Subresource == ""
}

func (c *change) editsToUndo() *fieldpath.Set {
	return handEdits(c.live).Union(renumberedItems(c.live, c.desired))
}

// handEdits are the fields that kubectl put into a spec. An apply alone would leave them there.
// Data is exempt: a claim that a person restored cannot lose any part of its spec.
func handEdits(live *unstructured.Unstructured) *fieldpath.Set {
	edits := fieldpath.NewSet()
	if isData(live) {
		return edits
	}
	for path := range fieldsWhere(live, isByHand).All() {
		if hasPrefix(path, specPath) && !hasPrefix(restartedAtPath, path) {
			edits.Insert(path)
		}
	}
	return edits
}

// renumberedItems are the fields of list items that have the name of one of ours, and another key:
// a port whose number was edited, with any tool. Beside such an item, ours would be refused for ever.
func renumberedItems(live, desired *unstructured.Unstructured) *fieldpath.Set {
	foreign := fieldsWhere(live, func(entry metav1.ManagedFieldsEntry) bool { return !isOurApply(entry) && entry.Subresource == "" })
	renumbered := fieldpath.NewSet()
	for path := range foreign.All() {
		for end := range path {
			if path[end].Key != nil && hasPrefix(path, specPath) && isRenumbered(path[:end+1], live, desired) {
				renumbered.Insert(path)
			}
		}
	}
	return renumbered
}

func isRenumbered(item fieldpath.Path, live, desired *unstructured.Unstructured) bool {
	if wanted, _ := follow(desired.Object, item); wanted != nil {
		return false
	}
	theirs, _ := follow(live.Object, item)
	list, _ := follow(desired.Object, item[:len(item)-1])
	ours, _ := list.([]any)
	return slices.ContainsFunc(ours, func(our any) bool { return portName(our) != "" && portName(our) == portName(theirs) })
}

// portName is empty for items whose names may repeat, such as volume mounts.
func portName(item any) string {
	fields, _ := item.(map[string]any)
	if fields["port"] == nil && fields["containerPort"] == nil {
		return ""
	}
	name, _ := fields["name"].(string)
	return name
}

// takeOver makes fields ours alone, so that the next apply removes those that it does not mention.
func (p *Pass) takeOver(ctx context.Context, live *unstructured.Unstructured, fields *fieldpath.Set) (*unstructured.Unstructured, error) {
	if fields.Empty() {
		return live, nil
	}
	entries, err := reassign(live, fields)
	if err != nil {
		return nil, fmt.Errorf("undoing the edits of %s: %w", identify(live), err)
	}
	updated := live.DeepCopy()
	err = p.engine.client.Patch(ctx, updated, jsonPatch(
		test("/metadata/resourceVersion", live.GetResourceVersion()),
		set("/metadata/managedFields", entries)))
	if err != nil {
		return nil, staleIfTestFailed(fmt.Errorf("undoing the edits of %s: %w", identify(live), err))
	}
	return updated, nil
}

func reassign(live *unstructured.Unstructured, fields *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	entries := live.GetManagedFields()
	if !slices.ContainsFunc(entries, isOurApply) {
		entries = append(entries, metav1.ManagedFieldsEntry{
			Manager: FieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: live.GetAPIVersion(), FieldsType: "FieldsV1",
		})
	}
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		owned := fieldsOf(entry).Difference(fields)
		if isOurApply(entry) {
			owned = owned.Union(fields)
		}
		if owned.Empty() {
			continue
		}
		text, err := owned.ToJSON()
		if err != nil {
			return nil, err
		}
		entry.FieldsV1 = metav1.NewFieldsV1(string(text))
		kept = append(kept, entry)
	}
	return kept, nil
}
