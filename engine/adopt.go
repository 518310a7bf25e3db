package engine

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AdoptData makes an object that somebody else made the data of this resource: it gets the marks and
// these annotations, and loses its owners, whose deletion would take it along. Its content stays.
// The error that it always returns ends the pass, and the next one finds the object in List.
func (p *Pass) AdoptData(ctx context.Context, live *unstructured.Unstructured, annotations map[string]string) error {
	switch {
	case p.isMarked(live):
		return errStale
	case recordOf(live) != "" && recordOf(live) != p.record(), isDying(live):
		return nameConflict(live)
	}
	marks := with(maps.Clone(annotations), RecordAnnotation, p.record())
	if err := p.disown(ctx, live, map[string]string{DataLabel: "true"}, marks); err != nil {
		return err
	}
	return errStale
}

// Assign marks an object that somebody else made as that of a resource: this one, or one that it is to make. The next apply then takes it as it is.
func (p *Pass) Assign(ctx context.Context, live, heir *unstructured.Unstructured) error {
	return p.disown(ctx, live, nil, map[string]string{RecordAnnotation: heir.GetKind() + "/" + heir.GetName()})
}

func (p *Pass) disown(ctx context.Context, live *unstructured.Unstructured, labels, annotations map[string]string) error {
	if err := p.Confirm(ctx); err != nil {
		return err
	}
	adopted := live.DeepCopy()
	for key, value := range with(labels, managedByLabel, FieldManager) {
		adopted.SetLabels(with(adopted.GetLabels(), key, value))
	}
	for key, value := range annotations {
		adopted.SetAnnotations(with(adopted.GetAnnotations(), key, value))
	}
	adopted.SetOwnerReferences(nil)
	if err := p.engine.client.Patch(ctx, adopted, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{})); err != nil {
		return staleIfOvertaken(fmt.Errorf("adopting %s: %w", identify(live), err))
	}
	p.announce(ctx, "Adopted", []string{identify(live).String()})
	return nil
}
