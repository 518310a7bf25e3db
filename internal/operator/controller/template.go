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
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/rules"
)

var longLists = []string{"databases", "roles", "tenants"}

// memberSpec is a cluster's spec without the long lists that cannot concern its members.
func memberSpec(resource *unstructured.Unstructured) (string, error) {
	spec, _ := resource.Object["spec"].(map[string]any)
	spec = maps.Clone(spec)
	for _, field := range longLists {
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

// templatesDiffer reports whether two renderings of a workload give different pods. Either may be nil.
func (r *Postgres) templatesDiffer(ctx context.Context, pass *engine.Pass, before, after *unstructured.Unstructured) (bool, error) {
	if before == nil || after == nil || reflect.DeepEqual(templateOf(before), templateOf(after)) {
		return false, nil
	}
	before, err := r.dryRun(ctx, pass, before)
	if err == nil {
		after, err = r.dryRun(ctx, pass, after)
	}
	if apierrors.IsInvalid(err) {
		return true, nil // Two spellings of one template would both pass.
	}
	return err == nil && !reflect.DeepEqual(templateOf(before), templateOf(after)), err
}

// dryRun returns an object as it would be stored. Only the API server knows its defaults, and what webhooks do.
func (r *Postgres) dryRun(ctx context.Context, pass *engine.Pass, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := pass.Confirm(ctx); err != nil {
		return nil, err
	}
	object = object.DeepCopy()
	if err := r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.ForceOwnership, client.DryRunAll); err != nil {
		return nil, fmt.Errorf("trying %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return object, nil
}

func objectIn(objects []*unstructured.Unstructured, kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	at := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind() == kind && object.GetName() == name
	})
	if at < 0 {
		return nil
	}
	return objects[at]
}

func templateOf(set *unstructured.Unstructured) any {
	template, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "template")
	return template
}
