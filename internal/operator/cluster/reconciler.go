// Package cluster reconciles Postgres resources. A pass has four parts, each in the file of its name:
// observe reads, decide renders the objects, act applies them and takes a step, and status reports.
//
// State is what follows from the observation. Its parts come from the subpackages, which are pure
// functions of the few values that each needs. docs/architecture.md describes the mechanisms.
package cluster

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/secrets"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/operator/waves"
	"github.com/pgsteady/pgsteady/rules"
)

// Reconciler reconciles clusters.
type Reconciler struct {
	Rules   *rules.Rules
	Secrets *secrets.Reader
	// Namespaces are those that the cache covers, or none for all.
	Namespaces []string
	// AssignedIDs is true where the platform chooses the user ids of pods.
	AssignedIDs bool
	// Waves is nil where PostgresUpdates are not followed.
	Waves *waves.Reconciler

	cache  client.Reader
	live   client.Reader
	client client.Client

	// lateRefusals has, for each edit, the refusal that its dry runs did not foresee.
	lateRefusals *expiring.Expiring
	definition   definitionCheck
	// stepped is told of each step of a DryRun.
	stepped func(planner.Step)
}

func (r *Reconciler) connect(cached, live client.Reader, writer client.Client) engine.Options {
	r.cache, r.live, r.client = cached, live, client.WithFieldOwner(writer, engine.FieldManager)
	r.lateRefusals = expiring.NewExpiring()
	return engine.Options{Kind: v1.PostgresKind, Children: Children, Reconcile: r.reconcile, FinalizeWhenPruned: endsAccess}
}

// endsAccess is true for a role that is revoked when it leaves the cluster's list.
func endsAccess(entry *unstructured.Unstructured) bool {
	return desired.EndsWhenPruned(entry) && desired.HasReachedServer(entry)
}

// Register adds the reconciler to a manager.
func (r *Reconciler) Register(ctx context.Context, mgr manager.Manager) error {
	informers := mgr.GetCache()
	clusters, err := engine.Register(ctx, mgr, r.connect(informers, mgr.GetAPIReader(), mgr.GetClient()))
	if err == nil && r.Waves != nil {
		err = clusters.Watch(r.Waves.Wakes())
	}
	if err != nil {
		return err
	}
	return r.watchSurroundings(ctx, informers, clusters)
}

// DryRun returns the reconciler for engine.RunOnce. It calls stepped for each step that it takes.
func (r *Reconciler) DryRun(ctx context.Context, dryRun engine.IndexedClient, stepped func(planner.Step)) (engine.Options, error) {
	r.stepped = stepped
	return r.connect(dryRun, dryRun, dryRun), errors.Join(
		dryRun.IndexField(ctx, kube.Blank(v1.BackupKind), waitsFor, awaitedCluster),
		dryRun.IndexField(ctx, kube.Blank(v1.DatabaseKind), extends, ExtendedCluster))
}

func (r *Reconciler) reconcile(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	if pass.Deleting() {
		if err := r.resumeIncumbent(ctx, pass, v1.TakeoverFollowing, v1.TakeoverReleasing, v1.TakeoverStopping); err != nil {
			return engine.Verdict{}, err
		}
		return engine.Verdict{}, finalize(ctx, pass)
	}
	// A resource that has no objects yet gets its finalizer with the first of them.
	if wanted := WantsDeletion(pass.Resource) || mayHoldIncumbent(pass.Resource); !wanted || appliedSpec(pass.Resource) != "" {
		if err := pass.SetFinalizer(ctx, wanted); err != nil {
			return engine.Verdict{}, err
		}
	}
	if IsPaused(pass.Resource) {
		return r.reportPaused(ctx, pass)
	}
	recheck := r.removeOldDefaults(ctx, pass)
	result := r.run(ctx, pass, wantedSpec)
	if refusal, isRefused := wantedSpec.refusal(pass, result.applyErr); isRefused {
		return engine.Verdict{}, r.keepUp(ctx, pass, refusal.After(recheck))
	}
	verdict, err := report(pass, result)
	return verdict.After(recheck), err
}

// run is the way through a pass, up to its report.
func (r *Reconciler) run(ctx context.Context, pass *engine.Pass, spec whichSpec) result {
	observed, err := r.observe(ctx, pass)
	if err != nil {
		return result{applyErr: err}
	}
	if spec == lastAppliedSpec {
		observed.Resource.Spec.DeletionPolicy = v1.Retain // The refused edit may want a retired volume back.
		observed.Resource.Spec.Databases = nil            // Nor may an extension that it declares restart the members.
	}
	state := StateOf(observed)
	// This one write cannot wait for the decision: no fault in the spec, and no webhook that hangs on
	// a dry run, may keep clients on a lost primary.
	unlabelErr := r.unlabel(ctx, pass, state)
	done := r.act(ctx, pass, r.decide(ctx, pass, state), spec, unlabelErr)
	r.tellWaves(ctx, pass, done)
	return done
}

// IsPaused is false for nil.
func IsPaused(resource *unstructured.Unstructured) bool {
	return kube.Field[bool](resource, "spec", "paused")
}
