package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/secrets"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/rules"
)

// Preview runs the operator's reconcilers on a dry-run client, and sends no SQL.
type Preview struct {
	Client engine.IndexedClient
	Rules  *rules.Rules
	// Namespaces and AssignedIDs are as in Postgres.
	Namespaces  []string
	AssignedIDs bool
}

// Outcome is what one pass did, beside its writes.
type Outcome struct {
	engine.Verdict

	// Failed is true if the verdict is why the pass could not do its work.
	Failed bool
	Step   planner.Step
	// Dropped is true if the resource's database or role was.
	Dropped bool
}

// Pass runs one pass over a cluster, a database or a role.
func (p Preview) Pass(ctx context.Context, kind schema.GroupVersionKind, name client.ObjectKey) (outcome Outcome, err error) {
	if err := p.Client.IndexField(ctx, blank(BackupKind), waitsFor, awaitedCluster); err != nil {
		return outcome, err
	}
	clusters, sql := p.clusters(&outcome), p.sql(&outcome)
	defer sql.Servers.Close()
	reconcile := func(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
		verdict, err := clusters.reconcile(ctx, pass)
		outcome.Failed = err != nil
		return verdict, err
	}
	for _, options := range append(sql.declaredKinds(), engine.Options{Kind: cluster.Kind, Children: cluster.Children, Reconcile: reconcile}) {
		if options.Kind == kind {
			outcome.Verdict, err = engine.RunOnce(ctx, p.Client, options, name)
			outcome.Failed = outcome.Failed || kind != cluster.Kind && outcome.Reason != "Ready"
			return outcome, err
		}
	}
	return outcome, fmt.Errorf("a %s has no preview", kind.Kind)
}

func (p Preview) clusters(outcome *Outcome) *Postgres {
	return &Postgres{
		Rules: p.Rules, Secrets: secrets.Unwatched(p.Client), Namespaces: p.Namespaces, AssignedIDs: p.AssignedIDs,
		cache: readingCache{Reader: p.Client}, client: client.WithFieldOwner(p.Client, engine.FieldManager), live: p.Client,
		lateRefusals: expiring.NewExpiring(),
		stepped:      func(step planner.Step) { outcome.Step = step },
	}
}

func (p Preview) sql(outcome *Outcome) *SQL {
	sql := &SQL{
		Rules: p.Rules, Recheck: time.Minute, justMet: expiring.NewExpiring(),
		Servers:  &servers.Directory{Cache: p.Client, Live: p.Client, Secrets: secrets.Unwatched(p.Client), Namespaces: p.Namespaces},
		simulate: func(server *servers.Server) sqlServer { return willingServer{server.Reserved, outcome} },
	}
	sql.limiter.Limit = 1
	return sql
}

// readingCache will do for a pass: only Register needs informers.
type readingCache struct {
	client.Reader
	cache.Informers
}

// willingServer agrees to all that cannot be refused without a connection.
type willingServer struct {
	reserved catalog.Reserved
	outcome  *Outcome
}

func (willingServer) Check(context.Context) (int, error) { return 0, nil }

func (s willingServer) CheckRole(_ context.Context, _ catalog.Identity, role catalog.Role) (bool, error) {
	return role.Adopt, role.Validate(s.reserved)
}

func (s willingServer) EnsureDatabase(_ context.Context, _ catalog.Identity, database catalog.Database) (catalog.Changes, error) {
	return nil, database.Validate(s.reserved)
}

func (s willingServer) EnsureRole(_ context.Context, _ catalog.Identity, role catalog.Role) (catalog.Changes, error) {
	return nil, role.Validate(s.reserved)
}

func (s willingServer) DropDatabase(context.Context, catalog.Identity, string) (catalog.Changes, error) {
	s.outcome.Dropped = true
	return nil, nil
}

func (s willingServer) DropRole(context.Context, catalog.Identity, string) (catalog.Changes, error) {
	s.outcome.Dropped = true
	return nil, nil
}
