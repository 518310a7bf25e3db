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

// formerObjects are those of the last spec under today's rules. They are nil if the spec is the same,
// or if they cannot be rendered: any restart is then held.
func (r *Postgres) formerObjects(pass *engine.Pass, lastSpec, spec string, facts *cluster.Facts) []*unstructured.Unstructured {
	var fields map[string]any
	if lastSpec == spec || kjson.Unmarshal([]byte(lastSpec), &fields) != nil {
		return nil
	}
	former := pass.Resource.DeepCopy()
	former.Object["spec"] = fields
	objects, _ := rules.Render(r.Rules, former, facts)
	return objects
}

// templatesDiffer reports whether two sets of objects give different pods.
func (r *Postgres) templatesDiffer(ctx context.Context, pass *engine.Pass, former, objects []*unstructured.Unstructured) (bool, error) {
	before, after := statefulSetIn(former, pass.Resource.GetName()), statefulSetIn(objects, pass.Resource.GetName())
	if before == nil || after == nil || reflect.DeepEqual(templateOf(before), templateOf(after)) {
		return false, nil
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
