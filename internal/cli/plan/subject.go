package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan/dryrun"
	"github.com/pgsteady/pgsteady/internal/cli/plan/simulation"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

func rank(kind schema.GroupVersionKind) int { return slices.Index(v1.Kinds, kind) }

func isResource(kind schema.GroupVersionKind) bool { return rank(kind) >= 0 }

// subject is a resource that the plan follows.
type subject struct {
	key dryrun.Key
	// asked is true if the input names it. The others are made by those, or depend on them.
	asked    bool
	document *manifest.Document
	mistakes kube.Mistakes
	// isRefused is true if the plan cannot go on with it.
	isRefused bool

	members          *simulation.Cluster
	last             outcome
	dropped, revoked bool
	// assumed are members that do not serve now, and that the plan has let recover.
	assumed   []string
	collected bool
}

func (s *subject) String() string {
	return s.key.Kind.Kind + " " + strings.TrimPrefix(s.key.String(), "/")
}

func (p *planning) subject(key dryrun.Key) *subject {
	if p.byKey[key] == nil {
		p.byKey[key] = &subject{key: key}
		p.subjects = append(p.subjects, p.byKey[key])
	}
	return p.byKey[key]
}

// reconcile runs the passes of one resource. Servers, backups and updates only have a status to report.
func (p *planning) reconcile(ctx context.Context, s *subject) error {
	if s.isRefused || s.key.Kind == v1.ServerKind || s.key.Kind == v1.BackupKind || s.key.Kind == v1.UpdateKind {
		return nil
	}
	preview, err := p.previewIn(s.key.Namespace)
	if err == nil && s.key.Kind == v1.PostgresKind && s.members == nil {
		s.members, err = simulation.Follow(ctx, p.dryRun, s.key.ObjectKey)
	}
	if err == nil {
		err = p.untilRest(func() error { return p.pass(ctx, preview, s) })
	}
	if err != nil || s.members == nil {
		return err
	}
	return p.lookPastWait(ctx, s)
}

func (p *planning) pass(ctx context.Context, preview *preview, s *subject) error {
	resource, err := p.dryRun.Current(ctx, s.key)
	s.last = outcome{}
	switch {
	case err != nil:
	case resource == nil:
		err = p.collectGarbage(ctx, s)
	default:
		s.last, err = preview.Pass(ctx, s.key.Kind, s.key.ObjectKey)
		s.dropped, s.revoked = s.dropped || s.last.Dropped, s.revoked || s.last.Revoked
		// The operator would report this refusal of the API server, and try again.
		if s.last.Condition == v1.ConditionStalled && !isGeneral(err) {
			err = nil
		}
	}
	if err != nil || s.members == nil {
		return err
	}
	return s.members.React(ctx, s.last.Step, s.last.Condition == v1.ConditionStalled)
}

// lookPastWait lets members recover for which a restart waits. It would happen all the same, only later.
func (p *planning) lookPastWait(ctx context.Context, s *subject) error {
	resource, err := p.dryRun.Current(ctx, s.key)
	if err != nil || s.last.Failed || cluster.IsPaused(resource) {
		return err
	}
	if condition(resource, v1.ConditionRestartPending).Status != metav1.ConditionTrue &&
		!slices.Contains([]string{v1.ReasonScalingDown, v1.ReasonUpgradeWaiting, v1.ReasonMovingVolumes}, s.last.Reason) {
		return nil
	}
	ailing, err := s.members.Recover(ctx)
	s.assumed = append(s.assumed, ailing...)
	return err
}

// collectGarbage deletes what a deleted resource owned.
func (p *planning) collectGarbage(ctx context.Context, s *subject) error {
	live, _ := p.dryRun.History(s.key)
	if live == nil || s.collected {
		return nil
	}
	s.collected = true
	owned := []schema.GroupVersionKind{kube.ConfigMapKind}
	if s.key.Kind == v1.PostgresKind {
		owned = slices.Clone(cluster.Children)
	}
	for _, entry := range kube.Field[v1.Progress](live, "status").Inventory() {
		if kind := schema.FromAPIVersionAndKind(entry.APIVersion, entry.Kind); !slices.Contains(owned, kind) {
			owned = append(owned, kind)
		}
	}
	for _, kind := range owned {
		objects, err := kube.List(ctx, p.dryRun, kind, client.InNamespace(s.key.Namespace))
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for _, object := range objects {
			if metav1.IsControlledBy(object, live) {
				if err := p.dryRun.Delete(ctx, object); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func condition(resource *unstructured.Unstructured, name string) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(kube.Field[v1.Progress](resource, "status").Conditions, name), &metav1.Condition{})
}
