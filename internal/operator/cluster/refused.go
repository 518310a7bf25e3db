package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
)

// An edit of a cluster takes effect as a whole or not at all. While it is refused, each pass goes on
// with the last applied spec.

const (
	// refusalRecheck is for what no watch shows, such as a raised quota or a new right.
	refusalRecheck = 10 * time.Second
	// lateRefusalRecheck is long, because each attempt writes a part of the edit and takes it back.
	lateRefusalRecheck = 5 * time.Minute
)

// UnderLastSpec parts, in a message, the refusal of an edit from how the cluster stands without it.
const UnderLastSpec = "; under the last applied spec: "

// immediate are the fields that no object depends on. They count at once, even beside a refused field.
var immediate = []string{"paused", "deletionPolicy", "deletionProtection", "rollout"}

// whichSpec is the spec that a pass runs on.
type whichSpec int

const (
	wantedSpec whichSpec = iota
	lastAppliedSpec
)

// refusal returns the verdict for an error after which the pass has to run again, on the last applied spec.
func (spec whichSpec) refusal(pass *engine.Pass, err error) (engine.Verdict, bool) {
	verdict, isRefused := engine.Refusal(err)
	return verdict, isRefused && spec == wantedSpec && appliedSpec(pass.Resource) != ""
}

type generation struct {
	resource types.UID
	number   int64
}

func appliedSpec(resource *unstructured.Unstructured) string {
	return kube.Field[string](resource, "status", "rollout", "appliedSpec")
}

func hasPendingEdit(resource *unstructured.Unstructured) bool {
	spec, _ := memberSpec(resource) // It came from JSON.
	return appliedSpec(resource) != "" && appliedSpec(resource) != spec
}

// applyEdit tries a new spec first. If a part of it were applied and the rest refused, keepUp would
// take that part back, in every pass.
func (r *Reconciler) applyEdit(ctx context.Context, pass *engine.Pass, state State, objects []*unstructured.Unstructured) error {
	if !hasPendingEdit(pass.Resource) {
		return pass.Apply(ctx, objects)
	}
	key := generation{pass.Resource.GetUID(), pass.Resource.GetGeneration()}
	if refusal, found := r.lateRefusals.Get(key); found {
		return refusal.(engine.Verdict)
	}
	if err := pass.Try(ctx, objects); err != nil {
		return err
	}
	err := pass.Apply(ctx, objects)
	if refusal, isRefused := engine.Refusal(explainRefusal(err, state)); isRefused {
		r.lateRefusals.Set(key, refusal.After(lateRefusalRecheck), lateRefusalRecheck)
	}
	return err
}

// LastGoodSpec is the last applied spec with the immediate fields and the long lists of the present one, or nil.
func LastGoodSpec(resource *unstructured.Unstructured) map[string]any {
	var spec map[string]any
	if kjson.Unmarshal([]byte(appliedSpec(resource)), &spec) != nil || spec == nil {
		return nil
	}
	wanted, _ := resource.Object["spec"].(map[string]any)
	for _, field := range slices.Concat(immediate, longLists) {
		if delete(spec, field); wanted[field] != nil {
			spec[field] = wanted[field]
		}
	}
	return spec
}

// inEffect returns a cluster with the spec that its objects follow. The result must not be changed.
func inEffect(resource *unstructured.Unstructured) *unstructured.Unstructured {
	if kube.Field[int64](resource, "status", "observedGeneration") != resource.GetGeneration() || !hasPendingEdit(resource) {
		return resource
	}
	fields := maps.Clone(resource.Object)
	if spec := LastGoodSpec(resource); spec != nil {
		fields["spec"] = spec
	}
	return &unstructured.Unstructured{Object: fields}
}

// keepUp runs the pass on the last good spec. It always returns an error: the refusal, or a request for another pass.
func (r *Reconciler) keepUp(ctx context.Context, pass *engine.Pass, refusal engine.Verdict) error {
	wanted, _ := pass.Resource.Object["spec"].(map[string]any)
	spec := LastGoodSpec(pass.Resource)
	if spec == nil {
		return refusal
	}
	if err := keepRunningMembers(ctx, pass, spec, wanted); err != nil {
		return err
	}
	pass.Resource.Object["spec"] = spec
	defer func() { pass.Resource.Object["spec"] = wanted }()
	verdict, err := report(pass, r.run(ctx, pass, lastAppliedSpec))
	if failure, _ := engine.Refusal(err); failure.Reason == v1.ReasonInvalidSpec || failure.Reason == v1.ReasonRenderFailed {
		// The fault may be in the lists.
		maps.DeleteFunc(spec, func(field string, _ any) bool { return slices.Contains(longLists, field) })
		verdict, err = report(pass, r.run(ctx, pass, lastAppliedSpec))
	}
	failure, isRefused := engine.Refusal(err)
	switch {
	case err != nil && !isRefused:
		return fmt.Errorf("%s; keeping up the last applied spec: %w", refusal.Message, err)
	case isRefused && failure.Message != refusal.Message:
		refusal.Message += UnderLastSpec + failure.Message
	case !isRefused && verdict.Condition != v1.ConditionReady:
		refusal.Message += UnderLastSpec + verdict.Message
	}
	if refusal.Reason == v1.ReasonRequestRefused || failure.Reason == v1.ReasonRequestRefused {
		refusal = refusal.After(refusalRecheck)
	}
	return refusal.After(verdict.Recheck).After(failure.Recheck)
}

// applyUnedited prunes nothing, and leaves out the inline entries that the edit adds or changes.
func applyUnedited(ctx context.Context, pass *engine.Pass, objects []*unstructured.Unstructured) error {
	return pass.ApplySome(ctx, slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool {
		kind := object.GroupVersionKind()
		return (kind == v1.DatabaseKind || kind == v1.RoleKind) && !pass.Unedited(object)
	}))
}

// keepRunningMembers amends the last good spec, so that it stops no member which the edit has
// started and still wants. A pass that failed halfway can leave such members.
func keepRunningMembers(ctx context.Context, pass *engine.Pass, spec, wanted map[string]any) error {
	sets, err := pass.List(ctx, kube.StatefulSetKind)
	set := kube.Find(sets, kube.StatefulSetKind, pass.Resource.GetName())
	if set == nil || wanted["hibernated"] == true {
		return err
	}
	running, _, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
	if running > 0 && spec["hibernated"] == true {
		delete(spec, "hibernated")
	}
	applied, _ := spec["instances"].(int64)
	asked, _ := wanted["instances"].(int64)
	spec["instances"] = max(applied, min(asked, running))
	return nil
}

// ReadInEffect returns a cluster with the spec that is in effect, or nil for one that does not exist.
func ReadInEffect(ctx context.Context, reader client.Reader, name client.ObjectKey) (*v1.Postgres, *unstructured.Unstructured, error) {
	stored, err := kube.Get(ctx, reader, v1.PostgresKind, name)
	if err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	stored = inEffect(stored)
	resource, err := kube.Decode[v1.Postgres](stored)
	return resource, stored, err
}

var longLists = []string{"databases", "roles", "tenants"}

// memberSpec is a cluster's spec without the long lists that cannot concern its members.
func memberSpec(resource *unstructured.Unstructured) (string, error) {
	spec, _ := resource.Object["spec"].(map[string]any)
	spec = maps.Clone(spec)
	for _, field := range longLists {
		delete(spec, field)
	}
	text, err := json.Marshal(spec)
	return string(text), err
}

// explainRefusal recognises a claim that may not grow, as under a quota.
func explainRefusal(err error, state State) error {
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal || !apierrors.IsForbidden(err) || refusal.Status().Details == nil || refusal.Status().Details.Kind != "persistentvolumeclaims" {
		return err
	}
	if undo := state.Volumes.UndoGrowth(refusal.Status().Details.Name); undo != "" {
		return engine.Stalled(v1.ReasonCannotExpand, "%v; change the storage class or quota, or %s", refusal, undo).After(30 * time.Second)
	}
	return err
}
