package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/catalog"
	"github.com/pgsteady/pgsteady/internal/declared"
	"github.com/pgsteady/pgsteady/internal/secrets"
	"github.com/pgsteady/pgsteady/internal/servers"
	"github.com/pgsteady/pgsteady/internal/turns"
	"github.com/pgsteady/pgsteady/rules"
)

// A server that hangs ties up only its turns, so it takes many such servers to use up the workers.
const (
	turnsPerServer = 12
	sqlWorkers     = 256
	sqlTimeout     = 2 * time.Minute
)

var configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")

// SQL reconciles outside servers, databases and roles.
type SQL struct {
	Rules   *rules.Rules
	Servers *servers.Directory
	// Recheck is how often a server is read for what was changed there by hand.
	Recheck time.Duration

	turns turns.Turns[servers.Reference, waiter]
	wake  waker
}

// Register adds the three reconcilers to a manager.
func (r *SQL) Register(ctx context.Context, mgr manager.Manager) error {
	r.turns.Limit, r.turns.Call = turnsPerServer, r.wake.wake
	for _, options := range []engine.Options{
		{Kind: servers.OutsideKind, Reconcile: r.reconcileServer},
		{Kind: declared.DatabaseKind, Reconcile: r.reconcileDatabase, Children: []schema.GroupVersionKind{configMapKind}},
		{Kind: declared.RoleKind, Reconcile: r.reconcileRole, Children: []schema.GroupVersionKind{configMapKind, secrets.Kind}},
	} {
		options.Workers, options.Timeout = sqlWorkers, sqlTimeout
		controller, err := engine.Register(ctx, mgr, options)
		if err != nil {
			return err
		}
		if err := r.followDependencies(ctx, mgr.GetCache(), controller, options.Kind); err != nil {
			return fmt.Errorf("watching what a %s depends on: %w", options.Kind.Kind, err)
		}
	}
	return r.closePools(ctx, mgr)
}

// visit is one resource's turn on its server.
type visit struct {
	*servers.Server

	id  catalog.Identity
	end func()
}

// visit returns a server that sends no statement for a resource that has changed meanwhile.
func (r *SQL) visit(ctx context.Context, pass *engine.Pass) (*visit, error) {
	server, err := r.Servers.Find(ctx, pass.Resource)
	if err != nil {
		return nil, err
	}
	end := r.turns.Take(servers.ReferenceIn(pass.Resource), waiterFor(pass.Resource))
	if end == nil {
		return nil, engine.ErrPostponed
	}
	server.SQL = server.SQL.Guarded(pass.Confirm)
	id := catalog.Identity{Namespace: pass.Resource.GetNamespace(), Name: pass.Resource.GetName(), Installation: server.Installation}
	return &visit{Server: server, id: id, end: end}, nil
}

// holdIfMade follows the deletion policy, but holds nothing that has yet to reach its server: that
// must not wait for a server that never existed.
func holdIfMade(ctx context.Context, pass *engine.Pass, status *v1.SQLStatus) error {
	return pass.Hold(ctx, declared.DropsOnDeletion(pass.Resource) && (pass.Held() || status.AppliedGeneration > 0))
}

const letGo = "; to let this resource go without a drop, set spec.deletionPolicy to Retain"

type drop func(*catalog.Server, context.Context, catalog.Identity, string) (catalog.Changes, error)

func (r *SQL) finalize(ctx context.Context, pass *engine.Pass, drop drop) error {
	if !pass.Held() || !declared.DropsOnDeletion(pass.Resource) {
		return pass.Hold(ctx, false)
	}
	spared, err := pass.Spared(ctx)
	if err != nil {
		return err
	}
	if spared != "" {
		pass.Event(ctx, corev1.EventTypeWarning, "DataKept", "Nothing is dropped, because "+spared)
		return pass.Hold(ctx, false)
	}
	if err := r.dropFromServer(ctx, pass, drop); err != nil {
		if verdict, ok := errors.AsType[engine.Verdict](verdictOn(pass, err)); ok {
			verdict.Message += letGo
			return verdict
		}
		return err
	}
	if err := pass.DeleteData(ctx); err != nil {
		return err
	}
	return pass.Hold(ctx, false)
}

func (r *SQL) dropFromServer(ctx context.Context, pass *engine.Pass, drop drop) error {
	if gone, err := r.Servers.ClusterIsGone(ctx, pass.Resource); gone || err != nil {
		return err
	}
	server, err := r.visit(ctx, pass)
	if err != nil {
		return err
	}
	defer server.end()
	changes, err := drop(server.SQL, ctx, server.id, declared.Name(pass.Resource))
	announce(ctx, pass, corev1.EventTypeNormal, "Dropped", changes)
	return err
}

// reconcileServer only reports. Databases and roles do not rely on it, but its status wakes them.
func (r *SQL) reconcileServer(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	resource, err := decode[v1.PostgresServer](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	status := &resource.Status
	server, err := r.Servers.Outside(ctx, resource)
	if err == nil {
		var major int
		major, err = server.SQL.Check(ctx)
		status.Installation, status.Version = server.Installation, cmp.Or(int32(major), status.Version)
	}
	return r.conclude(pass, cmp.Or(engine.SetStatus(pass, status), err), "the administrator can log in, and manage databases and roles")
}
