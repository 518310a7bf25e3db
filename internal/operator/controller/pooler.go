package controller

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/rules"
)

// holdPoolers returns the objects with those poolers paused whose new pods have to wait. A Deployment
// rolls as soon as it has another template, so that is decided beforehand.
func (r *Postgres) holdPoolers(ctx context.Context, pass *engine.Pass, observed *cluster.Observed, facts *cluster.Facts,
	former, objects []*unstructured.Unstructured,
) ([]*unstructured.Unstructured, error) {
	var holding []string
	for _, name := range observed.PoolerNames() {
		if !observed.MayHold(name) {
			continue
		}
		before, after := objectIn(former, cluster.DeploymentKind, name), objectIn(objects, cluster.DeploymentKind, name)
		asked, err := r.templatesDiffer(ctx, pass, before, after)
		if err != nil {
			return nil, err
		}
		if asked && observed.Resource.Spec.Rollout.Policy != v1.RolloutManual {
			continue
		}
		rolls, err := r.wouldRoll(ctx, pass, observed.Poolers[name], after)
		if err != nil {
			return nil, err
		}
		if rolls || slices.Contains(facts.HeldPoolers, name) {
			holding = append(holding, name)
		}
	}
	if slices.Equal(holding, facts.HeldPoolers) {
		return objects, nil
	}
	facts.HeldPoolers = holding
	return rules.Render(r.Rules, pass.Resource, facts)
}

func (r *Postgres) wouldRoll(ctx context.Context, pass *engine.Pass, live *appsv1.Deployment, desired *unstructured.Unstructured) (bool, error) {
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
	var next appsv1.Deployment
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(tried.Object, &next)
	}
	return !equality.Semantic.DeepEqual(live.Spec.Template, next.Spec.Template), err
}
