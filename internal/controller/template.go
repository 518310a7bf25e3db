package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/cluster"
	"github.com/pgsteady/pgsteady/rules"
)

// memberSpec is a cluster's spec without the long lists that cannot concern its members.
func memberSpec(resource *unstructured.Unstructured) (string, error) {
	spec, _ := resource.Object["spec"].(map[string]any)
	spec = maps.Clone(spec)
	for _, field := range []string{"databases", "roles", "tenants"} {
		delete(spec, field)
	}
	text, err := json.Marshal(spec)
	return string(text), err
}

// specChangesTemplate reports whether the last spec gives other pods than the objects have, under
// today's rules. If that cannot be told, it does not, and the restart is held.
func (r *Postgres) specChangesTemplate(ctx context.Context, pass *engine.Pass, lastSpec string, facts *cluster.Facts,
	objects []*unstructured.Unstructured,
) (bool, error) {
	var spec map[string]any
	former, after := pass.Resource.DeepCopy(), statefulSetIn(objects, pass.Resource.GetName())
	unreadable := kjson.Unmarshal([]byte(lastSpec), &spec)
	former.Object["spec"] = spec
	formerObjects, unrenderable := rules.Render(r.Rules, former, facts)
	before := statefulSetIn(formerObjects, former.GetName())
	if unreadable != nil || unrenderable != nil || before == nil || after == nil || reflect.DeepEqual(templateOf(before), templateOf(after)) {
		return false, nil //nolint:nilerr // See above.
	}
	if err := pass.Confirm(ctx); err != nil {
		return false, err
	}
	// Only the API server knows its defaults, and what webhooks do.
	for _, set := range []*unstructured.Unstructured{before, after} {
		err := r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(set), client.ForceOwnership, client.DryRunAll)
		if apierrors.IsInvalid(err) {
			return true, nil // Two spellings of one template would both pass.
		}
		if err != nil {
			return false, fmt.Errorf("trying StatefulSet %s: %w", set.GetName(), err)
		}
	}
	return !reflect.DeepEqual(templateOf(before), templateOf(after)), nil
}

func statefulSetIn(objects []*unstructured.Unstructured, name string) *unstructured.Unstructured {
	at := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind() == cluster.StatefulSetKind && object.GetName() == name
	})
	if at < 0 {
		return nil
	}
	return objects[at].DeepCopy()
}

func templateOf(set *unstructured.Unstructured) any {
	template, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "template")
	return template
}
