// Package controller has one reconciler for each kind. They only connect the steps of a pass.
package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/secrets"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/rules"
)

// Postgres reconciles clusters.
type Postgres struct {
	Rules   *rules.Rules
	Secrets *secrets.Reader
	// Namespaces are those that the cache covers, or none for all.
	Namespaces []string
	// AssignedIDs is true where the platform chooses the user ids of pods.
	AssignedIDs bool

	cache  cache.Cache
	client client.Client
	live   client.Reader

	// lateRefusals has, for each edit, the refusal that its dry runs did not foresee.
	lateRefusals *expiring.Expiring
	definition   definitionCheck
	// stepped is told of each step of a Preview.
	stepped func(planner.Step)
}

// Register adds the reconciler to a manager.
func (r *Postgres) Register(ctx context.Context, mgr manager.Manager) error {
	r.cache, r.client, r.live = mgr.GetCache(), client.WithFieldOwner(mgr.GetClient(), engine.FieldManager), mgr.GetAPIReader()
	r.lateRefusals = expiring.NewExpiring()
	clusters, err := engine.Register(ctx, mgr, engine.Options{Kind: cluster.Kind, Children: cluster.Children, Reconcile: r.reconcile})
	if err != nil {
		return err
	}
	return errors.Join(r.followNodes(ctx, clusters), r.followSecrets(ctx, clusters), r.followPodMonitors(ctx, clusters),
		r.followBackups(ctx, mgr, clusters))
}

func (r *Postgres) reconcile(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	if pass.Deleting() {
		return engine.Verdict{}, finalize(ctx, pass)
	}
	// A resource that has no objects yet gets its finalizer with the first of them.
	if wanted := wantsDeletion(pass.Resource); !wanted || appliedSpec(pass.Resource) != "" {
		if err := pass.Hold(ctx, wanted); err != nil {
			return engine.Verdict{}, err
		}
	}
	if isPaused(pass.Resource) {
		return r.reportPaused(ctx, pass)
	}
	recheck := r.removeOldDefault(ctx, pass)
	observed, err := r.observe(ctx, pass)
	var unlabelling error
	if err == nil {
		// No fault in the spec may keep clients on a lost primary.
		unlabelling = r.unlabel(ctx, pass, observed)
		err = r.converge(ctx, pass, observed, r.applyEdit)
	}
	if refusal, isRefused := engine.Refusal(err); isRefused && appliedSpec(pass.Resource) != "" {
		return engine.Verdict{}, r.keepUp(ctx, pass, refusal.After(recheck))
	}
	if observed == nil {
		return engine.Verdict{}, err
	}
	verdict, err := r.stepAndReport(ctx, pass, observed, cmp.Or(unlabelling, err))
	return verdict.After(recheck), err
}

func (r *Postgres) reportPaused(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	observed, err := r.observe(ctx, pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	verdict, err := report(pass, observed)
	verdict.Reason, verdict.Message = "Paused", "the operator changes nothing while spec.paused is set; "+verdict.Message
	return verdict, err
}

// stepAndReport ends a pass. failure is why the objects may not be in place.
func (r *Postgres) stepAndReport(ctx context.Context, pass *engine.Pass, observed *cluster.Observed, failure error) (engine.Verdict, error) {
	if failure == nil && !pass.Changed(cluster.StatefulSetKind, cluster.ConfigMapKind) {
		observed.ReviewRollout()
		failure = r.takeStep(ctx, pass, observed)
	} else if goal := observed.Step().Goal; failure != nil && (goal == planner.LeavingNode || goal == planner.Rebuilding || goal == planner.SwitchingOver) {
		// These depend on nothing in the spec.
		failure = cmp.Or(r.takeStep(ctx, pass, observed), failure)
	}
	verdict, err := report(pass, observed)
	return verdict, cmp.Or(err, failure)
}

func (r *Postgres) observe(ctx context.Context, pass *engine.Pass) (*cluster.Observed, error) {
	resource, err := decode[v1.Postgres](pass)
	if err != nil {
		return nil, err
	}
	observed, err := cluster.Observe(ctx, pass, resource, time.Now())
	if err == nil {
		observed.Cordoned, err = r.cordoned(ctx, observed)
	}
	if err == nil {
		observed.Referenced, err = r.referenced(ctx, pass.Resource)
	}
	if err == nil {
		observed.Source, err = r.sourceCluster(ctx, observed)
	}
	if err != nil {
		return nil, err
	}
	return observed, nil
}

// applier puts a cluster's rendered objects in place.
type applier func(context.Context, *engine.Pass, *cluster.Observed, []*unstructured.Unstructured) error

// converge applies the objects, and then notes in the observed status what has taken effect.
func (r *Postgres) converge(ctx context.Context, pass *engine.Pass, observed *cluster.Observed, apply applier) error {
	if err := yieldToOthers(ctx, pass, observed); err != nil {
		return err
	}
	facts, err := observed.Facts()
	if err == nil {
		facts.PodMonitors, err = r.hasPodMonitors(ctx)
	}
	if err == nil {
		facts.BackupRequests, err = r.requests(ctx, observed.Resource)
	}
	if err != nil {
		return err
	}
	facts.AssignedIDs = r.AssignedIDs
	status, superseding := &observed.Resource.Status, false
	spec, err := memberSpec(pass.Resource)
	if err != nil {
		return err
	}
	// First, because the rules still remember the last rendering.
	former := r.formerObjects(pass, status.Rollout.AppliedSpec, spec, facts)
	objects, err := render(ctx, r.Rules, pass, facts, facts.WithoutCredentials())
	if err != nil {
		return err
	}
	if observed.StatefulSet != nil {
		name := pass.Resource.GetName()
		superseding, err = r.templatesDiffer(ctx, pass, objectIn(former, cluster.StatefulSetKind, name), objectIn(objects, cluster.StatefulSetKind, name))
	}
	if err == nil {
		objects, err = r.holdPoolers(ctx, pass, observed, facts, former, objects)
	}
	if err == nil && wantsDeletion(pass.Resource) {
		// Every cluster has this object, and it depends on no fact.
		err = pass.HoldAfter(ctx, objectIn(objects, corev1.SchemeGroupVersion.WithKind("ServiceAccount"), pass.Resource.GetName()+"-members"))
	}
	if err == nil {
		err = apply(ctx, pass, observed, objects)
	}
	if err != nil {
		return explainRefusal(err, observed)
	}
	if superseding {
		observed.Supersede()
	}
	observed.NoteEdits(former, objects)
	observed.Pinned, status.Rollout.AppliedSpec = facts.Version, spec
	return nil
}

// explainRefusal recognises a storage class that cannot expand. The API server says so only by refusing the claim.
func explainRefusal(err error, observed *cluster.Observed) error {
	inEffect := observed.Status().StorageSize
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal || !apierrors.IsForbidden(err) || refusal.Status().Details == nil || refusal.Status().Details.Kind != "persistentvolumeclaims" ||
		inEffect == nil || inEffect.Cmp(observed.Resource.Spec.Storage.Size) >= 0 {
		return err
	}
	return engine.Stalled("CannotExpand", "%v; change the storage class or quota, or set spec.storage.size back to %s", refusal, inEffect).After(30 * time.Second)
}

func report(pass *engine.Pass, observed *cluster.Observed) (engine.Verdict, error) {
	verdict := observed.Verdict()
	// What was observed precedes this pass's writes. Whoever waits for a new spec must not see the old Ready.
	if isNew := observed.Resource.Generation != observed.Resource.Status.ObservedGeneration; isNew && verdict.Condition == v1.ConditionReady &&
		pass.Changed(cluster.StatefulSetKind, cluster.DeploymentKind, cluster.ConfigMapKind, cluster.ClaimKind) {
		verdict = engine.Reconciling("Updating", "the new spec has been applied, and has yet to take effect")
	}
	verdict = observed.WithInline(verdict, pass.Changed(desired.DatabaseKind, desired.RoleKind))
	reason, message, nextWindow := observed.RestartPending()
	pass.SetCondition(v1.ConditionRestartPending, reason != "", cmp.Or(reason, "UpToDate"), message)
	reason, message = observed.StorageWarning()
	pass.SetCondition(v1.ConditionStorageWarning, reason != "", cmp.Or(reason, "None"), message)
	setFinding(pass, v1.ConditionDurable, observed.Durability())
	archiving, backedUp := observed.BackupFindings()
	setFinding(pass, v1.ConditionArchiving, archiving)
	setFinding(pass, v1.ConditionBackedUp, backedUp)
	return verdict.After(nextWindow).After(observed.NextLook()), engine.SetStatus(pass, observed.Status())
}

func setFinding(pass *engine.Pass, name string, finding cluster.Finding) {
	if finding.Reason == "" {
		pass.RemoveCondition(name)
		return
	}
	pass.SetCondition(name, finding.Holds, finding.Reason, finding.Message)
}

// The reasons of a spec that gives no objects.
const invalidSpec, renderFailed = "InvalidSpec", "RenderFailed"

func renderVerdict(err error) engine.Verdict {
	if errors.Is(err, rules.ErrRefused) {
		return engine.Stalled(invalidSpec, "%v", err)
	}
	return engine.Stalled(renderFailed, "%v", err)
}

// wantsDeletion reads the one field by itself, so that a resource that is no longer valid can be deleted.
func wantsDeletion(resource *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(resource.Object, "spec", "deletionPolicy")
	return policy == string(v1.Delete)
}

func isPaused(resource *unstructured.Unstructured) bool {
	paused, _, _ := unstructured.NestedBool(resource.Object, "spec", "paused")
	return paused
}

func finalize(ctx context.Context, pass *engine.Pass) error {
	if !pass.Held() || !wantsDeletion(pass.Resource) {
		return pass.Hold(ctx, false)
	}
	spared, err := pass.Spared(ctx)
	if err != nil {
		return err
	}
	if protected, _, _ := unstructured.NestedBool(pass.Resource.Object, "spec", "deletionProtection"); protected {
		spared = "spec.deletionProtection is set"
	}
	if spared != "" {
		pass.Event(ctx, corev1.EventTypeWarning, "DataKept", "Volumes and credentials are kept, because "+spared)
		return pass.Hold(ctx, false)
	}
	if isPaused(pass.Resource) {
		return engine.Stalled("Paused", "unset spec.paused to delete the data, or set spec.deletionPolicy to Retain to keep it").
			After(10 * time.Second)
	}
	// The spec may not decode. Neither may the status, and then the resource counts as one that never ran.
	resource := &v1.Postgres{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: pass.Resource.GetCreationTimestamp()}}
	status, _ := pass.Resource.Object["status"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &resource.Status)
	err = pass.DeleteData(ctx, func(data *unstructured.Unstructured) bool {
		return cluster.NeverUsed(resource, data.GroupVersionKind(), data)
	})
	if err != nil {
		return err
	}
	return pass.Hold(ctx, false)
}
