package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

const longestMessage = 4096

// SetStatus replaces the fields of the status that its kind adds to v1.Progress.
func SetStatus[Status any](pass *Pass, status *Status) error {
	details, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	if err != nil {
		return fmt.Errorf("encoding the status: %w", err)
	}
	pass.details = details
	return nil
}

// SetCondition sets a condition beside those that the verdict decides.
func (p *Pass) SetCondition(name string, isTrue bool, reason, message string) {
	status := metav1.ConditionFalse
	if isTrue {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&p.progress.Conditions, metav1.Condition{
		Type: name, Status: status, Reason: reason, Message: shorten(message, longestMessage),
		ObservedGeneration: p.Resource.GetGeneration(),
	})
}

// Condition returns a condition as it stands, or one with no type.
func (p *Pass) Condition(name string) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(p.progress.Conditions, name), &metav1.Condition{})
}

func (p *Pass) report(ctx context.Context, verdict Verdict) error {
	if p.Deleting() && !p.HasFinalizer() {
		return nil
	}
	if p.engine.isForeign() {
		return p.reportForeign(ctx, verdict)
	}
	before := meta.FindStatusCondition(p.progress.Conditions, v1.ConditionReady)
	isNew := before == nil || before.Reason != verdict.Reason
	for _, name := range []string{v1.ConditionReady, v1.ConditionReconciling, v1.ConditionStalled} {
		message := ""
		if name == verdict.Condition || name == v1.ConditionReady {
			message = verdict.Message
		}
		p.SetCondition(name, name == verdict.Condition, verdict.Reason, message)
	}
	p.progress.ObservedGeneration = p.Resource.GetGeneration()
	if err := p.saveStatus(ctx, p.details, p.progress); err != nil || !isNew {
		return err
	}
	eventType := corev1.EventTypeNormal
	if verdict.Condition == v1.ConditionStalled {
		eventType = corev1.EventTypeWarning
	}
	p.Event(ctx, eventType, verdict.Reason, verdict.Message)
	return nil
}

// saveInventory records the writes of an unfinished pass, and nothing else that it found.
func (p *Pass) saveInventory(ctx context.Context) error {
	stored := p.engine.begin(p.Resource)
	if p.engine.isForeign() || slices.Equal(stored.inventory, p.inventory) {
		return nil
	}
	return p.saveStatus(ctx, stored.details, stored.progress)
}

// saveStatus patches, because an apply ignores the uid here and could land on a successor.
func (p *Pass) saveStatus(ctx context.Context, details map[string]any, progress v1.Progress) error {
	progress.SetInventory(p.inventory)
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&progress)
	if err != nil {
		return fmt.Errorf("encoding the status: %w", err)
	}
	details = maps.Clone(details)
	for _, shared := range []string{"observedGeneration", "conditions", "inventory", "written"} {
		delete(details, shared)
	}
	maps.Copy(status, details)
	return p.writeStatus(ctx, status)
}

func (p *Pass) writeStatus(ctx context.Context, status map[string]any) error {
	if reflect.DeepEqual(status, p.Resource.Object["status"]) {
		return nil
	}
	// Once confirmed, this pass holds the newest inventory, which an edit of the spec must not cost us.
	guard := test("/metadata/resourceVersion", p.Resource.GetResourceVersion())
	if p.confirmed {
		guard = test("/metadata/uid", string(p.Resource.GetUID()))
	}
	if err := p.engine.client.Status().Patch(ctx, p.Resource.DeepCopy(), jsonPatch(guard, set("/status", status))); err != nil {
		return staleIfTestFailed(fmt.Errorf("writing the status of %s: %w", identify(p.Resource), err))
	}
	p.Resource.Object["status"] = status
	return nil
}

// Finding is the state of a condition beside the verdict. Without a reason, the condition does not apply.
type Finding struct {
	IsTrue          bool
	Reason, Message string
}

// SetFinding sets or removes a condition.
func (p *Pass) SetFinding(name string, finding Finding) {
	if finding.Reason == "" {
		meta.RemoveStatusCondition(&p.progress.Conditions, name)
		return
	}
	p.SetCondition(name, finding.IsTrue, finding.Reason, finding.Message)
}
