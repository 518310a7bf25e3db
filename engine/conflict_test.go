package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestAnotherObjectOfTheSameNameStaysUntouched(t *testing.T) {
	t.Parallel()
	b := startWith(t)
	for name, manifest := range map[string]string{
		"ConfigMap taken": configMap("taken", "1"), "Secret taken": data(secret("taken", "1")), "Service web": service, "Part taken": part("taken"),
	} {
		b.Apply(manifest)
		theirs := b.read(manifest)
		b.want(manifest)
		stalled := b.await("NameConflict")
		require.Equal(t, v1.ConditionStalled, stalled.Type)
		require.Contains(t, stalled.Message, name)
		b.want()
		b.await("Applied")
		require.Equal(t, theirs, b.read(manifest))
	}
}

func TestAConflictEndsByItselfWhenTheOtherObjectGoes(t *testing.T) {
	t.Parallel()
	b := startWith(t)
	b.Apply(service)
	b.want(service)
	b.await("NameConflict")
	b.poke()
	since := time.Now()
	b.poke()
	require.Empty(t, b.ObjectWrites(since), "a known conflict is not tried again")
	require.NoError(t, b.Client.Delete(t.Context(), b.read(service)))
	b.await("Applied")
	require.Equal(t, gadget, metav1.GetControllerOf(b.read(service)).Name)
}

func TestTwoResourcesNeverShareAnObject(t *testing.T) {
	t.Parallel()
	for name, manifest := range map[string]func(string) string{"owned": func(owned string) string { return owned }, "data": data} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := manifest(configMap("shared", "first"))
			b := startWith(t, first)
			before := b.read(first)
			b.wantFor("second", manifest(configMap("shared", "second")))
			b.awaitFor("second", "NameConflict")
			b.Kubectl("delete", "gadget", "second", "--cascade=foreground")
			require.Equal(t, before, b.read(first))
		})
	}
}

func TestAnObjectThatSomeoneReplacedIsNoLongerOurs(t *testing.T) {
	t.Parallel()
	b := startWith(t, configMap("settings", "ours"))
	b.operator.Stop()
	b.Kubectl("delete", "configmap", "settings")
	b.Apply(configMap("settings", "theirs"))
	b.operator.Start()
	b.await("NameConflict")
	require.Equal(t, "theirs", kubetest.Get[corev1.ConfigMap](b.Space, "settings").Data["value"])
}

func TestAWorkloadNeverGrowsOntoAnothersDataWhileOtherDataFails(t *testing.T) {
	t.Parallel()
	b := startWith(t, data(configMap("volume-0", "small")), configMap("workload", "one member"))
	b.Apply(configMap("volume-1", "theirs"))
	b.faults.Fail("patch configmaps volume-0")
	b.want(data(configMap("volume-0", "large")), data(configMap("volume-1", "large")), configMap("workload", "two members"))
	b.poke()
	require.Equal(t, "one member", kubetest.Get[corev1.ConfigMap](b.Space, "workload").Data["value"])
	b.await("NameConflict")
}

func TestASuccessorWaitsForWhatItsPredecessorOwned(t *testing.T) {
	t.Parallel()
	settings := configMap("settings", "1")
	b := startWith(t, settings)
	b.Kubectl("patch", "configmap", "settings", "--type=merge", "--patch", "metadata: {finalizers: [example.com/hold]}")
	old := b.read(settings)
	require.NoError(t, b.Client.Delete(t.Context(), named(gadget)))
	b.want(configMap("settings", "2"))
	require.Equal(t, v1.ConditionReconciling, b.await("WaitingForDeletion").Type)
	require.Equal(t, old.Object["data"], b.read(settings).Object["data"])

	b.Kubectl("patch", "configmap", "settings", "--type=merge", "--patch", "metadata: {finalizers: null}")
	b.await("Applied")
	require.NotEqual(t, old.GetUID(), b.read(settings).GetUID())
}
