package sql

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/render"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

const letGo = "; to let this resource go without a drop, set spec.deletionPolicy to Retain"

// followPolicy sets the finalizer whatever state the server is in, but not on a resource that has
// yet to reach one: that must not wait for a server that never existed.
func (r *Reconciler) followPolicy(ctx context.Context, pass *engine.Pass, status *v1.SQLStatus) error {
	if !needsFinalizer(pass.Resource) {
		return pass.SetFinalizer(ctx, false)
	}
	if pass.HasFinalizer() || status.AppliedGeneration == 0 {
		return nil
	}
	objects, err := render.Objects[struct{}](ctx, r.Rules, pass, nil, nil)
	if err != nil {
		return err
	}
	return setFinalizer(ctx, pass, objects)
}

// needsFinalizer is false for a role that gets it from its cluster. If this pass takes that away before
// the cluster has deleted the role, the deletion fails on its precondition and is repeated.
func needsFinalizer(resource *unstructured.Unstructured) bool {
	return desired.EndsOnDeletion(resource) && !desired.EndsWhenPruned(resource)
}

// setFinalizer sets or removes the finalizer. The objects have a #Witness, from rules/kube/sql.cue, whenever it is wanted.
func setFinalizer(ctx context.Context, pass *engine.Pass, objects []*unstructured.Unstructured) error {
	wanted := needsFinalizer(pass.Resource)
	at := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind() == kube.ConfigMapKind && strings.HasSuffix(object.GetName(), "."+strings.ToLower(pass.Resource.GetKind()))
	})
	if !wanted || at < 0 {
		return pass.SetFinalizer(ctx, wanted)
	}
	return pass.SetFinalizerAfter(ctx, objects[at])
}

type drop func(sqlServer, context.Context, catalog.Identity, string) (catalog.Changes, error)

func (r *Reconciler) finalize(ctx context.Context, pass *engine.Pass, drop drop) error {
	if !pass.HasFinalizer() || !desired.EndsOnDeletion(pass.Resource) {
		return pass.SetFinalizer(ctx, false)
	}
	spared, err := pass.Spared(ctx)
	if err != nil {
		return err
	}
	if desired.EndsWhenPruned(pass.Resource) && spared == "" {
		if isGone, err := r.Servers.ClusterIsGone(ctx, pass.Resource); err != nil {
			return err
		} else if isGone {
			spared = "its whole cluster is deleted"
		}
	}
	if spared != "" {
		pass.Event(ctx, corev1.EventTypeWarning, "DataKept", "Nothing is dropped, because "+spared)
		return pass.SetFinalizer(ctx, false)
	}
	if err := r.dropFromServer(ctx, pass, drop); err != nil {
		return err
	}
	err = pass.DeleteData(ctx, nil)
	if waiting, ok := errors.AsType[engine.Verdict](err); ok {
		return engine.Reconciling(v1.ReasonRemovingObjects, "nothing is left to drop; waiting for its ConfigMap or Secret to go").After(waiting.Recheck)
	}
	if err != nil {
		return err
	}
	return pass.SetFinalizer(ctx, false)
}

func (r *Reconciler) dropFromServer(ctx context.Context, pass *engine.Pass, drop drop) error {
	if pass.Condition(v1.ConditionReady).Reason == v1.ReasonRemovingObjects {
		return nil
	}
	if gone, err := r.Servers.ClusterIsGone(ctx, pass.Resource); gone || err != nil {
		return err
	}
	find := r.Servers.Find
	if pass.Resource.GroupVersionKind() == v1.RoleKind {
		find = r.Servers.FindToRevoke
	}
	server, err := r.visit(ctx, pass, find, func(ctx context.Context) error { return r.confirmDrop(ctx, pass.Resource) })
	if err != nil {
		return err
	}
	defer server.end()
	changes, err := drop(server.SQL, ctx, server.id, desired.Name(pass.Resource))
	announce(ctx, pass, corev1.EventTypeNormal, "Dropped", changes)
	return err
}

// confirmDrop asks at the last moment, as a person may have set Retain while a server kept us waiting.
// That change brings the next pass.
func (r *Reconciler) confirmDrop(ctx context.Context, resource *unstructured.Unstructured) error {
	live, err := kube.Get(ctx, r.Servers.Live, resource.GroupVersionKind(), client.ObjectKeyFromObject(resource))
	if apierrors.IsNotFound(err) || err == nil && (live.GetUID() != resource.GetUID() || !desired.EndsOnDeletion(live)) {
		return engine.ErrPostponed
	}
	return err
}
