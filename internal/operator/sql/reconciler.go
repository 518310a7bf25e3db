// Package sql reconciles the three kinds that stand for something in SQL: PostgresServer, PostgresDatabase
// and PostgresRole. They are one package because they share each server's connections and its limit of passes.
package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/postgres/limiter"
	"github.com/pgsteady/pgsteady/rules"
)

// A server that hangs ties up only passesPerServer workers, so it takes many such servers to use up all.
// More passes at once are slower: they compete for the server's connections and catalog.
const (
	passesPerServer = 4
	sqlWorkers      = 256
	sqlTimeout      = 2 * time.Minute
)

// Reconciler reconciles outside servers, databases and roles.
type Reconciler struct {
	Rules   *rules.Rules
	Servers *servers.Directory
	// Recheck is how often a server is read for what was changed there by hand.
	Recheck time.Duration

	limiter limiter.Limiter[servers.Reference, waiter]
	wake    waker
	// justMet has the demand of each waiter.
	justMet *cache.Expiring
	// simulate replaces each server in a DryRun.
	simulate func(*servers.Server) sqlServer
}

// sqlServer is what a pass asks of a catalog.Server.
type sqlServer interface {
	Check(context.Context) (major int, err error)
	CheckRole(context.Context, catalog.Identity, catalog.Role) (adopted bool, err error)
	EnsureDatabase(context.Context, catalog.Identity, catalog.Database) (catalog.Changes, error)
	EnsureRole(context.Context, catalog.Identity, catalog.Role) (catalog.Changes, error)
	DropDatabase(context.Context, catalog.Identity, string) (catalog.Changes, error)
	DropRole(context.Context, catalog.Identity, string) (catalog.Changes, error)
	RevokeRole(context.Context, catalog.Identity, string) (catalog.Changes, error)
	SetSuspended(context.Context, catalog.Identity, bool) (catalog.Changes, error)
	AwaitReplicas(context.Context)
}

// Register adds the three reconcilers to a manager.
func (r *Reconciler) Register(ctx context.Context, mgr manager.Manager) error {
	r.justMet = cache.NewExpiring()
	r.limiter.Limit, r.limiter.Call = passesPerServer, r.wake.wake
	for _, options := range append([]engine.Options{{Kind: v1.ServerKind, Reconcile: r.reconcileServer}}, r.databasesAndRoles()...) {
		options.Workers, options.Timeout = sqlWorkers, sqlTimeout
		options.OwnersOfOwners = map[schema.GroupKind][]schema.GroupKind{
			migrate.MovetokubeUserKind.GroupKind(): {migrate.MovetokubeDatabaseKind.GroupKind()},
		}
		controller, err := engine.Register(ctx, mgr, options)
		if err != nil {
			return err
		}
		if err := r.followDependencies(ctx, mgr.GetCache(), controller, options.Kind); err != nil {
			return fmt.Errorf("watching what a %s depends on: %w", options.Kind.Kind, err)
		}
	}
	return errors.Join(r.followTenants(ctx, mgr), r.closePools(ctx, mgr))
}

func (r *Reconciler) databasesAndRoles() []engine.Options {
	return []engine.Options{
		{Kind: v1.DatabaseKind, Reconcile: r.reconcileDatabase, Children: []schema.GroupVersionKind{kube.ConfigMapKind}},
		{Kind: v1.RoleKind, Reconcile: r.reconcileRole, Children: []schema.GroupVersionKind{kube.ConfigMapKind, kube.SecretKind}},
	}
}

// visit is one pass's access to a server, within the limit.
type visit struct {
	*servers.Server

	SQL sqlServer
	// pool is SQL without its guard, and is replaced when the address or the administrator is.
	pool *catalog.Server
	id   catalog.Identity
	end  func()
}

type finder func(context.Context, *unstructured.Unstructured) (*servers.Server, error)

// visit returns a server that changes nothing unless the guard lets it.
func (r *Reconciler) visit(ctx context.Context, pass *engine.Pass, find finder, guard func(context.Context) error) (*visit, error) {
	server, err := find(ctx, pass.Resource)
	if err != nil {
		return nil, err
	}
	end := r.limiter.Take(servers.ReferenceIn(pass.Resource), waiterFor(pass.Resource))
	if end == nil {
		return nil, engine.ErrPostponed
	}
	var sql sqlServer = server.SQL.Guarded(guard)
	if r.simulate != nil {
		sql = r.simulate(server)
	}
	return &visit{Server: server, SQL: sql, pool: server.SQL, id: identityOn(server, pass.Resource), end: end}, nil
}

func identityOn(server *servers.Server, resource metav1.Object) catalog.Identity {
	return catalog.Identity{
		Namespace: resource.GetNamespace(), Name: resource.GetName(),
		Installation: server.Installation, Server: server.Name, Inherit: server.Inherit, Exclusive: server.Exclusive,
	}
}

// reconcileServer only reports. Databases and roles do not rely on it, but its status wakes them.
func (r *Reconciler) reconcileServer(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	resource, err := engine.Decode[v1.PostgresServer](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	status, ready := &resource.Status, "the administrator can log in, and manage databases and roles"
	server, err := r.Servers.Outside(ctx, resource)
	if err == nil {
		var major int
		major, err = server.SQL.Check(ctx)
		status.Installation, status.Version = server.Installation, cmp.Or(int32(major), status.Version)
	}
	if err == nil {
		// They are not pgsteady's to close: it cannot know who needs them.
		var open []string
		if open, err = server.SQL.OpenDatabases(ctx); len(open) > 0 {
			ready += "; every login can connect to these, until CONNECT is revoked from PUBLIC: " + postgres.OneLine(strings.Join(open, ", "), 300)
		}
	}
	return r.conclude(pass, cmp.Or(engine.SetStatus(pass, status), err), ready)
}
