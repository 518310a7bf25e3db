// Package controller has one reconciler for each kind. They only connect the steps of a pass.
package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/cluster"
	"github.com/pgsteady/pgsteady/internal/declared"
	"github.com/pgsteady/pgsteady/rules"
)

// Postgres reconciles clusters.
type Postgres struct {
	Rules *rules.Rules
	// AssignedIDs is true where the platform chooses the user ids of pods.
	AssignedIDs bool
}

// Register adds the reconciler to a manager.
func (r *Postgres) Register(ctx context.Context, mgr manager.Manager) error {
	_, err := engine.Register(ctx, mgr, engine.Options{Kind: cluster.Kind, Children: cluster.Children, Reconcile: r.reconcile})
	return err
}

func (r *Postgres) reconcile(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	if pass.Deleting() {
		return engine.Verdict{}, finalize(ctx, pass)
	}
	if err := pass.Hold(ctx, wantsDeletion(pass.Resource)); err != nil {
		return engine.Verdict{}, err
	}
	resource, err := decode[v1.Postgres](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	observed, err := cluster.Observe(ctx, pass, resource)
	if err != nil {
		return engine.Verdict{}, err
	}
	status, verdict := observed.Status(), observed.Verdict()
	if resource.Spec.Paused {
		verdict.Reason, verdict.Message = "Paused", "the operator changes nothing while spec.paused is set; "+verdict.Message
	} else {
		err = r.converge(ctx, pass, observed, status)
		verdict = observed.WithInline(verdict, pass.Changed(declared.DatabaseKind, declared.RoleKind))
	}
	reason, message := observed.RestartPending()
	pass.SetCondition(v1.ConditionRestartPending, reason != "", cmp.Or(reason, "UpToDate"), message)
	return verdict, cmp.Or(engine.SetStatus(pass, status), err)
}

func (r *Postgres) converge(ctx context.Context, pass *engine.Pass, observed *cluster.Observed, status *v1.PostgresStatus) error {
	facts, err := observed.Facts(time.Now())
	if err != nil {
		return err
	}
	facts.AssignedIDs = r.AssignedIDs
	objects, err := rules.Render(r.Rules, pass.Resource, facts)
	if err != nil {
		// CUE quotes the values that an error is about, so the error that is shown comes from stand-ins.
		_, err = rules.Render(r.Rules, pass.Resource, facts.WithoutCredentials())
		return renderVerdict(cmp.Or(err, errors.New("the rules fail on the value of a password or key")))
	}
	if err := pass.Apply(ctx, objects); err != nil {
		return err
	}
	status.Version = int32(facts.Version)
	return nil
}

func renderVerdict(err error) engine.Verdict {
	if errors.Is(err, rules.ErrRefused) {
		return engine.Stalled("InvalidSpec", "%v", err)
	}
	return engine.Stalled("RenderFailed", "%v", err)
}

// wantsDeletion reads the one field by itself, so that a resource that is no longer valid can be deleted.
func wantsDeletion(resource *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(resource.Object, "spec", "deletionPolicy")
	return policy == string(v1.Delete)
}

func finalize(ctx context.Context, pass *engine.Pass) error {
	if !pass.Held() || !wantsDeletion(pass.Resource) {
		return pass.Hold(ctx, false)
	}
	spared, err := pass.Spared(ctx)
	if err != nil {
		return err
	}
	if spared != "" {
		pass.Event(ctx, corev1.EventTypeWarning, "DataKept", "Volumes and credentials are kept, because "+spared)
		return pass.Hold(ctx, false)
	}
	if paused, _, _ := unstructured.NestedBool(pass.Resource.Object, "spec", "paused"); paused {
		return engine.Stalled("Paused", "unset spec.paused to delete the data, or set spec.deletionPolicy to Retain to keep it").
			After(10 * time.Second)
	}
	if err := pass.DeleteData(ctx); err != nil {
		return err
	}
	return pass.Hold(ctx, false)
}
