package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan/dryrun"
	"github.com/pgsteady/pgsteady/internal/cli/plan/simulation"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/planner"
)

// kinds are those of the resources, each before those that depend on it.
var kinds = []schema.GroupVersionKind{v1.ServerKind, v1.PostgresKind, v1.DatabaseKind, v1.RoleKind, v1.BackupKind}

func rank(kind schema.GroupVersionKind) int { return slices.Index(kinds, kind) }

func isResource(kind schema.GroupVersionKind) bool { return rank(kind) >= 0 }

// subject is a resource that the plan follows.
type subject struct {
	key dryrun.Key
	// asked is true if the input names it. The others are made by those, or depend on them.
	asked  bool
	source string

	members *simulation.Cluster
	last    outcome
	dropped bool
	// assumed are members that do not serve now, and that the plan has let recover.
	assumed   []string
	collected bool
	failure   string
}

func (s *subject) String() string {
	return s.key.Kind.Kind + " " + strings.TrimPrefix(s.key.String(), "/")
}

// located puts the file, if there is one, before a message.
func (s *subject) located(message string) string {
	return strings.TrimPrefix(s.source+": "+message, ": ")
}

func (p *planning) subject(key dryrun.Key) *subject {
	if p.byKey[key] == nil {
		p.byKey[key] = &subject{key: key}
		p.subjects = append(p.subjects, p.byKey[key])
	}
	return p.byKey[key]
}

// reconcile runs the passes of one resource. Servers and backups only have a status to report.
func (p *planning) reconcile(ctx context.Context, s *subject) error {
	if s.failure != "" || s.key.Kind == v1.ServerKind || s.key.Kind == v1.BackupKind {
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
		s.dropped = s.dropped || s.last.Dropped
	}
	if err != nil || s.members == nil {
		return err
	}
	return s.members.React(ctx, s.last.Step)
}

// lookPastWait lets members recover for which a restart waits. It would happen all the same, only later.
func (p *planning) lookPastWait(ctx context.Context, s *subject) error {
	resource, err := p.dryRun.Current(ctx, s.key)
	if err != nil || s.last.Failed || isPaused(resource) {
		return err
	}
	if condition(resource, v1.ConditionRestartPending).Status != metav1.ConditionTrue &&
		s.last.Reason != string(planner.ScalingDown) && s.last.Reason != upgradeWaiting {
		return nil
	}
	ailing, err := s.members.Recover(ctx)
	s.assumed = append(s.assumed, ailing...)
	return err
}

const upgradeWaiting = "UpgradeWaiting"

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
	for _, entry := range progressOf(live).Inventory {
		if kind := schema.FromAPIVersionAndKind(entry.APIVersion, entry.Kind); !slices.Contains(owned, kind) {
			owned = append(owned, kind)
		}
	}
	for _, kind := range owned {
		objects, err := p.list(ctx, kind, s.key.Namespace)
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for _, object := range objects {
			if metav1.IsControlledBy(&object, live) {
				if err := p.dryRun.Delete(ctx, &object); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *planning) list(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := p.dryRun.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
	}
	return list.Items, nil
}

// progressOf is empty for a resource that is nil, or whose status cannot be read.
func progressOf(resource *unstructured.Unstructured) (progress v1.Progress) {
	if resource != nil {
		status, _ := resource.Object["status"].(map[string]any)
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &progress)
	}
	return progress
}

func condition(resource *unstructured.Unstructured, name string) metav1.Condition {
	if found := meta.FindStatusCondition(progressOf(resource).Conditions, name); found != nil {
		return *found
	}
	return metav1.Condition{}
}

func isPaused(resource *unstructured.Unstructured) bool {
	if resource == nil {
		return false
	}
	paused, _, _ := unstructured.NestedBool(resource.Object, "spec", "paused")
	return paused
}
