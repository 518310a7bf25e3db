package translated

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/operator/sql"
	"github.com/pgsteady/pgsteady/rules"
)

const abandonedRetry = 5 * time.Second

// finalize does what a predecessor's finalizer stands for. A resource still has one if it was deleted
// before it had been adopted.
func (r *Reconciler) finalize(ctx context.Context, pass *engine.Pass, children []*unstructured.Unstructured) error {
	predecessor, ok := r.Predecessor.(migrate.Finalizing)
	if !ok || !slices.Contains(pass.Resource.GetFinalizers(), predecessor.Finalizer()) {
		return nil
	}
	kept, err := pass.Spared(ctx)
	if err == nil && kept == "" {
		kept, err = r.dropAbandoned(ctx, pass, children)
	}
	if verdict, waiting := errors.AsType[engine.Verdict](sql.VerdictOn(pass, err)); waiting {
		pass.Event(ctx, corev1.EventTypeWarning, verdict.Reason,
			fmt.Sprintf("%s; to let this resource go without a drop, remove its finalizer %s", verdict.Message, predecessor.Finalizer()))
		return verdict.After(abandonedRetry)
	}
	if err != nil {
		return err
	}
	if kept != "" {
		pass.Event(ctx, corev1.EventTypeWarning, "DataKept", "Nothing is dropped, because "+kept)
	}
	released := pass.Resource.DeepCopy()
	controllerutil.RemoveFinalizer(released, predecessor.Finalizer())
	return migrate.Amend(ctx, r.client, pass.Resource, released)
}

// dropAbandoned may return a reason why nothing is dropped, now or later.
func (r *Reconciler) dropAbandoned(ctx context.Context, pass *engine.Pass, children []*unstructured.Unstructured) (kept string, err error) {
	// They go first, or they would make it all again. Their end brings the next pass.
	for _, child := range children {
		if err := r.client.Delete(ctx, child.DeepCopy(), client.Preconditions{UID: new(child.GetUID())}); client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("deleting %s %s: %w", child.GetKind(), child.GetName(), err)
		}
	}
	if len(children) > 0 {
		return "", engine.ErrPostponed
	}
	translation, err := migrate.Resource(ctx, r.Rules, r.Predecessor, pass.Resource, r.surroundings(pass, nil))
	if errors.Is(err, rules.ErrRefused) {
		return "its translation is " + err.Error(), nil
	}
	for _, object := range translation.Objects {
		object.SetNamespace(pass.Resource.GetNamespace())
		if kept, err := r.SQL.DropAbandoned(ctx, pass, object); kept != "" || err != nil {
			return kept, err
		}
	}
	return "", err
}
