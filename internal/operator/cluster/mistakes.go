package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/check"
)

// classRecheck stands in for a watch on storage classes and volumes, which only a cluster that waits for them would need.
const classRecheck = 10 * time.Second

// refuseMistakes returns one verdict for all that is wrong with a spec. rendering is the error of the rules, or nil.
func (r *Reconciler) refuseMistakes(ctx context.Context, state State, spec string, rendering error) error {
	refusal, _ := errors.AsType[engine.Verdict](rendering)
	if rendering != nil && refusal.Reason != v1.ReasonInvalidSpec {
		return rendering
	}
	mistakes := state.newMistakes(spec)
	if rendering != nil {
		ofRules := kube.MistakesIn(refusal.Message)
		mistakes = slices.DeleteFunc(mistakes, func(m kube.Mistake) bool { return ofRules.Has(m.Field) })
	}
	class, err := r.missingClasses(ctx, state, spec)
	switch isOfSettings := !slices.ContainsFunc(mistakes, isOutsideSettings); {
	case len(mistakes)+len(class) == 0 || err != nil:
		return errors.Join(rendering, err)
	case rendering != nil:
		return engine.Stalled(v1.ReasonInvalidSpec, "%v; %v", rendering, append(mistakes, class...))
	case len(mistakes) == 0:
		return engine.Stalled(v1.ReasonNoStorageClass, "%v", class).After(classRecheck)
	case isOfSettings && len(class) == 0:
		return engine.Stalled(v1.ReasonInvalidSettings, "%v", mistakes)
	}
	return engine.Stalled(v1.ReasonInvalidSpec, "%v", append(mistakes, class...))
}

func isOutsideSettings(m kube.Mistake) bool {
	return !strings.HasPrefix(m.Field, "spec.parameters.") && !strings.HasPrefix(m.Field, "spec.hba[")
}

// newMistakes leaves out those that are in effect, so that neither a stricter operator nor an old mistake holds up a cluster that runs, or comes back to its volumes.
func (s State) newMistakes(spec string) kube.Mistakes {
	applied := s.Rollout.Status.AppliedSpec
	if applied == spec || applied == "" && (s.Members.StatefulSet != nil || s.Pins.Initialized) {
		return nil
	}
	mistakes := check.Spec(&s.Resource.Spec)
	var former v1.PostgresSpec
	if json.Unmarshal([]byte(applied), &former) != nil {
		return mistakes
	}
	return mistakes.Without(check.Spec(&former))
}

// missingClasses looks before the first claim of a class is made. Like newMistakes, it lets what is in effect pass.
func (r *Reconciler) missingClasses(ctx context.Context, state State, spec string) (mistakes kube.Mistakes, err error) {
	if state.Rollout.Status.AppliedSpec == spec && len(state.Volumes.Data) > 0 {
		return nil, nil
	}
	unused := state.Volumes.UnusedClasses(state.Layout)
	for _, field := range slices.Sorted(maps.Keys(unused)) {
		missing, err := r.missingClass(ctx, field, unused[field])
		if err != nil {
			return nil, err
		}
		mistakes = append(mistakes, missing...)
	}
	return mistakes, nil
}

// missingClass asks the API server, since a class may have come with the resource. Volumes that were made by hand need none.
func (r *Reconciler) missingClass(ctx context.Context, field, name string) (mistakes kube.Mistakes, err error) {
	classes, err := kube.List(ctx, r.live, kube.StorageClassKind)
	if kube.Find(classes, kube.StorageClassKind, name) != nil || err != nil {
		return nil, ignoreForbidden(err)
	}
	volumes, err := kube.List(ctx, r.live, kube.VolumeKind)
	isOfClass := func(volume *unstructured.Unstructured) bool {
		return kube.Field[string](volume, "spec", "storageClassName") == name
	}
	if slices.ContainsFunc(volumes, isOfClass) || err != nil {
		return nil, ignoreForbidden(err)
	}
	var names []string
	for _, class := range classes {
		names = append(names, class.GetName())
	}
	mistakes.Add(field, "there is no StorageClass %q, and no volume of that class%s", name, kube.DidYouMean(kube.Nearest(name, names)))
	return mistakes, nil
}

// ignoreForbidden lets the scheduler name a missing class, where the operator may not look.
func ignoreForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
