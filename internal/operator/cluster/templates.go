package cluster

import (
	"context"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/rules"
)

// formerObjects are those of the last spec and its extensions, under today's rules. They are nil if both are the same,
// or if they cannot be rendered: any restart is then held.
func (r *Reconciler) formerObjects(pass *engine.Pass, state State, spec string, facts *Facts) []*unstructured.Unstructured {
	var fields map[string]any
	lastSpec, lastFacts := state.Rollout.Status.AppliedSpec, *facts
	lastFacts.Extensions = state.extending(facts.Pins).Last()
	if lastSpec == spec && lastFacts.Extensions.AskTheSame(facts.Extensions) || kjson.Unmarshal([]byte(lastSpec), &fields) != nil {
		return nil
	}
	former := pass.Resource.DeepCopy()
	former.Object["spec"] = fields
	objects, _ := rules.Render(r.Rules, former, &lastFacts)
	return objects
}

// templatesDiffer reports whether two renderings of a workload give different pods. Either may be nil.
func (r *Reconciler) templatesDiffer(ctx context.Context, pass *engine.Pass, before, after *unstructured.Unstructured) (bool, error) {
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
func (r *Reconciler) dryRun(ctx context.Context, pass *engine.Pass, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := pass.Confirm(ctx); err != nil {
		return nil, err
	}
	object = object.DeepCopy()
	if err := r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.ForceOwnership, client.DryRunAll); err != nil {
		return nil, fmt.Errorf("trying %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return object, nil
}

func templateOf(set *unstructured.Unstructured) any {
	return kube.Field[map[string]any](set, "spec", "template")
}

// wouldRoll reports whether applying a Deployment gives it another template.
func (r *Reconciler) wouldRoll(ctx context.Context, pass *engine.Pass, live *appsv1.Deployment, desired *unstructured.Unstructured) (bool, error) {
	if desired == nil {
		return false, nil
	}
	if settled, err := pass.Settled(ctx, desired); err != nil || settled {
		return false, err
	}
	tried, err := r.dryRun(ctx, pass, desired)
	if apierrors.IsInvalid(err) {
		return false, nil // Applying it brings the same refusal, and reports it.
	}
	if err != nil {
		return false, err
	}
	return !equality.Semantic.DeepEqual(live.Spec.Template, kube.Field[corev1.PodTemplateSpec](tried, "spec", "template")), nil
}
