package plan

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/cli/plan/dryrun"
	"github.com/pgsteady/pgsteady/internal/kube/secrets"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/sql"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/rules"
)

// preview runs the operator's reconcilers on a dry-run client, with the settings of one operator.
type preview struct {
	Client *dryrun.Client
	Rules  *rules.Rules
	// Namespaces and AssignedIDs are as in cluster.Reconciler.
	Namespaces  []string
	AssignedIDs bool
}

// outcome is what one pass did, beside its writes.
type outcome struct {
	engine.Verdict

	// Failed is true if the verdict is why the pass could not do its work.
	Failed bool
	Step   planner.Step
	// Dropped is true if the resource's database or role was, and Revoked if a role only lost its login.
	Dropped, Revoked bool
}

// Pass runs one pass over a cluster, a database or a role.
func (p preview) Pass(ctx context.Context, kind schema.GroupVersionKind, name client.ObjectKey) (outcome, error) {
	if kind == v1.PostgresKind {
		return p.passOverCluster(ctx, name)
	}
	directory := &servers.Directory{Cache: p.Client, Live: p.Client, Secrets: secrets.Unwatched(p.Client), Namespaces: p.Namespaces}
	defer directory.Close()
	var did outcome
	for _, options := range (&sql.Reconciler{Rules: p.Rules, Servers: directory}).DryRun(func() { did.Dropped = true }, func() { did.Revoked = true }) {
		if options.Kind == kind {
			verdict, err := engine.RunOnce(ctx, p.Client, options, name)
			did.Verdict, did.Failed = verdict, verdict.Reason != v1.ReasonReady
			return did, err
		}
	}
	return did, fmt.Errorf("a %s has no preview", kind.Kind)
}

func (p preview) passOverCluster(ctx context.Context, name client.ObjectKey) (did outcome, err error) {
	clusters := &cluster.Reconciler{Rules: p.Rules, Secrets: secrets.Unwatched(p.Client), Namespaces: p.Namespaces, AssignedIDs: p.AssignedIDs}
	options, err := clusters.DryRun(ctx, p.Client, func(step planner.Step) { did.Step = step })
	if err != nil {
		return did, err
	}
	reconcile := options.Reconcile
	options.Reconcile = func(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
		verdict, err := reconcile(ctx, pass)
		did.Failed = err != nil
		return verdict, err
	}
	did.Verdict, err = engine.RunOnce(ctx, p.Client, options, name)
	return did, err
}
