package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

func inlineRole(name string, observedGeneration int64, verdict engine.Verdict) *unstructured.Unstructured {
	entry := &v1.PostgresRole{TypeMeta: metav1.TypeMeta{Kind: "PostgresRole"}, ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 2}}
	entry.Status.ObservedGeneration = observedGeneration
	for _, name := range []string{v1.ConditionReady, v1.ConditionStalled} {
		condition := metav1.Condition{Type: name, Status: metav1.ConditionFalse, Reason: verdict.Reason, Message: verdict.Message}
		if name == verdict.Condition {
			condition.Status = metav1.ConditionTrue
		}
		entry.Status.Conditions = append(entry.Status.Conditions, condition)
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(entry)
	return &unstructured.Unstructured{Object: fields}
}

func TestAClusterIsReadyOnlyOnceItsEntriesAre(t *testing.T) {
	ready, starting := engine.Ready("Ready", "all is well"), engine.Reconciling("Starting", "not yet")
	done, waiting := inlineRole("done", 2, ready), inlineRole("waiting", 2, starting)
	refused := inlineRole("refused", 2, engine.Stalled("NameConflict", "it is taken"))
	for name, c := range map[string]struct {
		entries       []*unstructured.Unstructured
		changed       bool
		cluster, want engine.Verdict
	}{
		"all ready":              {[]*unstructured.Unstructured{done}, false, ready, ready},
		"just written":           {[]*unstructured.Unstructured{done}, true, ready, engine.Reconciling("WaitingForSQL", "waiting for its databases and roles")},
		"ready for an old spec":  {[]*unstructured.Unstructured{inlineRole("old", 1, ready)}, false, ready, engine.Reconciling("WaitingForSQL", "waiting for PostgresRole old")},
		"one waits":              {[]*unstructured.Unstructured{done, waiting}, false, ready, engine.Reconciling("WaitingForSQL", "PostgresRole waiting: not yet")},
		"a refusal comes first":  {[]*unstructured.Unstructured{waiting, refused}, false, ready, engine.Stalled("NameConflict", "PostgresRole refused: it is taken")},
		"a refusal just mended":  {[]*unstructured.Unstructured{refused}, true, ready, engine.Reconciling("WaitingForSQL", "PostgresRole refused: it is taken")},
		"its own trouble counts": {[]*unstructured.Unstructured{refused}, false, starting, starting},
	} {
		require.Equal(t, c.want, withInline(c.cluster, c.entries, c.changed), name)
	}
}
