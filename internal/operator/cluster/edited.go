package cluster

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// NoteEdits remembers which parameters have their values from an edit of the spec, and which from new
// rules. former are the objects of the last spec under today's rules, or nil if that is the same.
func (o *Observed) NoteEdits(former, rendered []*unstructured.Unstructured) {
	rollout := &o.Resource.Status.Rollout
	live, wanted := o.liveParameters(), o.parametersIn(rendered)
	changed := differing(live, wanted)
	edited := slices.DeleteFunc(slices.Clone(rollout.Edited), func(name string) bool { return slices.Contains(changed, name) })
	switch {
	case former != nil:
		edited = append(edited, differing(o.parametersIn(former), wanted)...)
	case o.Resource.Status.Version == 0 && o.pins().Initialized:
		// A new resource on kept volumes has asked for all that it says.
		edited = append(edited, changed...)
	}
	rollout.Edited = slices.Compact(slices.Sorted(slices.Values(edited)))
}

// mayRestart is true if the parameters that a member waits for are not held.
func (o *Observed) mayRestart(pod *corev1.Pod) bool {
	rollout := o.Resource.Status.Rollout
	return rollout.Released || o.isAutomatic() && slices.ContainsFunc(patroni.StatusOf(pod).PendingParameters(), func(name string) bool {
		return slices.Contains(rollout.Edited, strings.ToLower(name))
	})
}

func (o *Observed) liveParameters() map[string]string {
	var inEffect string
	if config := o.patroniState("config"); config != nil {
		inEffect = config.Annotations[settingsAnnotation]
	}
	return parametersOf(cmp.Or(o.trial().proposed, inEffect))
}

func (o *Observed) parametersIn(objects []*unstructured.Unstructured) map[string]string {
	var proposed, inEffect string
	for _, object := range objects {
		switch {
		case object.GroupVersionKind() != ConfigMapKind:
		case object.GetName() == protocol.ConfigMapName(o.Resource.Name):
			proposed, _, _ = unstructured.NestedString(object.Object, "data", protocol.SettingsKey)
		case object.GetName() == patroni.ConfigMapName(o.Resource.Name, "config"):
			inEffect = object.GetAnnotations()[settingsAnnotation]
		}
	}
	return parametersOf(cmp.Or(proposed, inEffect))
}

func parametersOf(text string) map[string]string {
	var settings protocol.Settings
	_ = json.Unmarshal([]byte(text), &settings) // What cannot be read has none.
	return settings.Parameters
}

func differing(before, after map[string]string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	return slices.DeleteFunc(names, func(name string) bool { return before[name] == after[name] })
}
