package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestTheResourceOwnsItsObjectsAndNoneOfItsData(t *testing.T) {
	t.Parallel()
	owned, kept := configMap("owned", "1"), data(configMap("kept", "1"))
	b := startWith(t, owned, kept)
	require.Equal(t, gadget, metav1.GetControllerOf(b.read(owned)).Name)
	before := b.read(kept)
	require.Empty(t, before.GetOwnerReferences())

	require.NoError(t, b.Client.Delete(t.Context(), named(gadget)))
	b.awaitGone(owned)
	require.Equal(t, before, b.read(kept))

	b.want(owned, data(configMap("kept", "2")))
	b.await("Applied")
	adopted := kubetest.Get[corev1.ConfigMap](b.Space, "kept")
	require.Equal(t, before.GetUID(), adopted.UID)
	require.Equal(t, "2", adopted.Data["value"])
}

func TestOnlyWhatDiffersIsSent(t *testing.T) {
	t.Parallel()
	unchanged := []string{service, statefulSet, secret("login", "one"), data(secret("kept", "two")), part("bulb")}
	b := startWith(t, append(unchanged, configMap("settings", "1"))...)
	since := time.Now()
	b.poke()
	b.operator.Restart()
	b.poke()
	require.Empty(t, b.writes(since))

	b.want(append(unchanged, configMap("settings", "2"))...)
	b.await("Applied")
	b.poke()
	require.Equal(t, []string{"patch configmaps settings"}, b.ObjectWrites(since))
	require.Empty(t, b.operator.Logs("Reconciler error"))
}

func TestAChangedSecretValueIsSentThoughNoDigestCoversIt(t *testing.T) {
	t.Parallel()
	b := startWith(t, secret("login", "one"))
	before, _ := b.progress(gadget)
	b.want(secret("login", "two"))
	b.await("Applied")
	require.Equal(t, "two", string(kubetest.Get[corev1.Secret](b.Space, "login").Data["password"]))

	// If the status is the same for two passwords, it cannot tell a right guess from a wrong one.
	after, _ := b.progress(gadget)
	first, second := before.Inventory(), after.Inventory()
	require.Len(t, second, 1)
	require.NotEqual(t, first[0].ResourceVersion, second[0].ResourceVersion)
	second[0].ResourceVersion = first[0].ResourceVersion
	require.Equal(t, first, second)
}

func TestALostStatusChangesNoObject(t *testing.T) {
	t.Parallel()
	b := startWith(t, service, secret("login", "one"))
	before, _ := b.progress(gadget)
	b.Kubectl("patch", "gadget", gadget, "--subresource=status", "--type=merge", "--patch", "status: {inventory: nonsense, written: nonsense, conditions: null}")
	b.poke()
	b.await("Applied")
	after, _ := b.progress(gadget)
	require.Equal(t, before.Inventory(), after.Inventory(), "it holds the uid and the version of each object")
}

func TestOneInvalidObjectKeepsAllFromBeingWritten(t *testing.T) {
	t.Parallel()
	b := startWith(t, configMap("settings", "1"))
	since := time.Now()
	for message, invalid := range map[string]string{
		"prots":                 strings.Replace(service, "ports", "prots", 1),
		"expected numeric":      strings.Replace(statefulSet, "replicas: 0", "replicas: none", 1),
		"duplicate entries":     strings.Replace(statefulSet, "name: B", "name: A", 1),
		"stringData":            "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: b}}",
		"is described twice":    configMap("settings", "3"),
		"ConfigMap away is out": "{apiVersion: v1, kind: ConfigMap, metadata: {name: away, namespace: default}}",
		"Namespace away is out": "{apiVersion: v1, kind: Namespace, metadata: {name: away}}",
	} {
		b.want(configMap("settings", "2"), invalid)
		stalled := b.await("InvalidObject")
		require.Equal(t, v1.ConditionStalled, stalled.Type)
		require.Contains(t, stalled.Message, message)
	}
	require.Empty(t, b.ObjectWrites(since))
}

func TestARefusedChangeIsReportedAndReplacesNothing(t *testing.T) {
	t.Parallel()
	b := startWith(t, statefulSet)
	uid := b.read(statefulSet).GetUID()
	b.want(strings.Replace(statefulSet, "1024Mi", "2Gi", 1))
	stalled := b.await("RequestRefused")
	require.Equal(t, v1.ConditionStalled, stalled.Type)
	require.Contains(t, stalled.Message, "StatefulSet web")
	b.want(statefulSet)
	b.await("Applied")
	require.Equal(t, uid, b.read(statefulSet).GetUID())
}

func TestAfterAFailedWriteObjectsAreRepairedButNoneIsMadeOrPruned(t *testing.T) {
	t.Parallel()
	dropped, added := configMap("dropped", "1"), configMap("added", "1")
	b := startWith(t, configMap("first", "1"), service, dropped)
	failing := b.faults.Fail("patch configmaps first")
	b.want(configMap("first", "2"), service, added)
	require.Equal(t, v1.ConditionReconciling, b.await("Retrying").Type)

	old := b.read(service)
	require.NoError(t, b.Client.Delete(t.Context(), old))
	kubetest.AwaitObject(b.Space, "web", "to be back", func(s *corev1.Service) bool { return s.UID != old.GetUID() })
	b.poke()
	require.Nil(t, b.read(added))
	require.NotNil(t, b.read(dropped))

	failing.Heal()
	b.poke()
	b.await("Applied")
	require.NotNil(t, b.read(added))
	require.Nil(t, b.read(dropped))
}

func TestACredentialThatCannotBeStoredIsNotHandedOn(t *testing.T) {
	t.Parallel()
	b := startWith(t, secret("copy", "one"), data(secret("original", "one")))
	b.faults.Fail("patch secrets original")
	b.want(secret("copy", "two"), data(secret("original", "two")))
	b.await("Retrying")
	require.Equal(t, "one", string(kubetest.Get[corev1.Secret](b.Space, "copy").Data["password"]))
}
