package sqltest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

// These send the requests that kubectl would, without the cost of starting it.

func (w *world) tryApply(object manifest) error {
	object = object.DeepCopy()
	if object.GetKind() != "PostgresServer" {
		object.SetNamespace(w.Name)
	}
	return w.Client.Apply(w.T.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("gitops"), client.ForceOwnership)
}

func (w *world) apply(objects ...manifest) {
	w.T.Helper()
	for _, object := range objects {
		require.NoError(w.T, w.tryApply(object))
	}
}

// establish applies resources, and waits until all are ready.
func (w *world) establish(resources ...manifest) {
	w.T.Helper()
	w.apply(resources...)
	for _, resource := range resources {
		w.await(resource, "Ready")
	}
}

func (w *world) patch(object manifest, patch string) {
	w.T.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(w.pg.Name(patch)))
	require.NoError(w.T, err)
	require.NoError(w.T, w.Client.Patch(w.T.Context(), object.DeepCopy(), client.RawPatch(types.MergePatchType, encoded)))
}

func (w *world) delete(objects ...manifest) {
	w.T.Helper()
	w.cascade(metav1.DeletePropagationBackground, objects...)
}

func (w *world) cascade(policy metav1.DeletionPropagation, objects ...manifest) {
	w.T.Helper()
	for _, object := range objects {
		require.NoError(w.T, w.Client.Delete(w.T.Context(), object.DeepCopy(), client.PropagationPolicy(policy)))
	}
}

// live returns nil for an object that does not exist.
func (w *world) live(object manifest) manifest {
	w.T.Helper()
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	err := w.Client.Get(w.T.Context(), client.ObjectKey{Name: object.GetName()}, live)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(w.T, err)
	return live
}

func (w *world) awaitLive(object manifest, what string, wanted func(manifest) bool) {
	w.T.Helper()
	w.Await(object.GetKind()+" "+object.GetName()+" "+what, func() error {
		if live := w.live(object); !wanted(live) {
			return fmt.Errorf("it is %v", live)
		}
		return nil
	})
}

func (w *world) awaitGone(objects ...manifest) {
	w.T.Helper()
	for _, object := range objects {
		w.awaitLive(object, "to go", func(live manifest) bool { return live == nil })
	}
}

// condition is empty unless the status is about the current spec.
func (w *world) condition(live manifest, name string) metav1.Condition {
	w.T.Helper()
	var resource struct {
		Status v1.Progress `json:"status"`
	}
	if live == nil {
		return metav1.Condition{}
	}
	require.NoError(w.T, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &resource))
	if resource.Status.ObservedGeneration != live.GetGeneration() {
		return metav1.Condition{}
	}
	return *cmp.Or(meta.FindStatusCondition(resource.Status.Conditions, name), &metav1.Condition{})
}

// await waits until the condition Ready has a reason, and a message with all these texts.
func (w *world) await(resource manifest, reason string, texts ...string) {
	w.T.Helper()
	w.awaitCondition(resource, v1.ConditionReady, reason, texts...)
}

// awaitRefusal is await for what needs a person.
func (w *world) awaitRefusal(resource manifest, reason string, texts ...string) {
	w.T.Helper()
	w.awaitCondition(resource, v1.ConditionStalled, reason, texts...)
	require.Equal(w.T, metav1.ConditionTrue, w.condition(w.live(resource), v1.ConditionStalled).Status)
}

func (w *world) awaitCondition(resource manifest, name, reason string, texts ...string) {
	w.T.Helper()
	w.Await(fmt.Sprintf("%s %s to say %s %q", resource.GetKind(), resource.GetName(), reason, texts), func() error {
		if found := w.condition(w.live(resource), name); found.Reason != reason || !w.mentions(found.Message, texts) {
			return fmt.Errorf("it says %s: %s", found.Reason, found.Message)
		}
		return nil
	})
}

func (w *world) mentions(message string, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(message, w.pg.Name(text)) })
}

func (w *world) events() []eventsv1.Event {
	w.T.Helper()
	var list eventsv1.EventList
	require.NoError(w.T, w.Client.List(w.T.Context(), &list))
	return list.Items
}

func (w *world) awaitWarning(resource manifest, reason string, texts ...string) {
	w.T.Helper()
	w.Await(fmt.Sprintf("a warning %s %q", reason, texts), func() error {
		if !slices.ContainsFunc(w.events(), func(event eventsv1.Event) bool {
			return event.Regarding.Name == resource.GetName() && event.Type == "Warning" && event.Reason == reason && w.mentions(event.Note, texts)
		}) {
			return errors.New("there is none")
		}
		return nil
	})
}

// made lists the Secrets and ConfigMaps that the operator has in this namespace.
func (w *world) made() []string {
	w.T.Helper()
	var names []string
	for _, kind := range []string{"ConfigMap", "Secret"} {
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind + "List"}}
		require.NoError(w.T, w.Client.List(w.T.Context(), list, client.MatchingLabels{"app.kubernetes.io/managed-by": "pgsteady"}))
		for _, item := range list.Items {
			names = append(names, kind+" "+item.Name)
		}
	}
	return names
}
