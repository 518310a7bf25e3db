package engine_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// generatePassword makes one up whenever it sees none, as the controller of clusters does.
func generatePassword(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	secrets, err := pass.List(ctx, secretKind)
	if err != nil {
		return engine.Verdict{}, err
	}
	password := []byte(rand.Text())
	if len(secrets) > 0 {
		encoded, _, _ := unstructured.NestedString(secrets[0].Object, "data", "password")
		if password, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return engine.Verdict{}, err
		}
	}
	return apply(ctx, pass, configMap("copy", string(password)), data(secret("login", string(password))))
}

func TestAStaleCacheGeneratesAPasswordOnlyOnce(t *testing.T) {
	t.Parallel()
	for name, lostWrites := range map[string]string{"with an inventory": "nothing", "without one": "patch gadgets/status lamp"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			b.options.Reconcile = generatePassword
			b.operator.Start()
			b.awaitCaches()
			behind, lost := b.faults.Stall("(list|watch) secrets"), b.faults.Fail(lostWrites)
			b.want()
			b.awaitThere(configMap("copy", ""))
			first := kubetest.Get[corev1.Secret](b.Space, "login")
			b.awaitPasses(3)
			require.Equal(t, string(first.Data["password"]), kubetest.Get[corev1.ConfigMap](b.Space, "copy").Data["value"])

			behind.Heal()
			lost.Heal()
			b.poke()
			b.await("Applied")
			require.Equal(t, first, kubetest.Get[corev1.Secret](b.Space, "login"))
		})
	}
}

func TestAPasswordSurvivesTheLossOfItsLabels(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.options.Reconcile = generatePassword
	b.operator.Start()
	b.want()
	b.await("Applied")
	before := kubetest.Get[corev1.Secret](b.Space, "login")
	b.Kubectl(jsonPatch("secret/login", "{op: remove, path: /metadata/labels}")...)
	after := kubetest.AwaitObject(b.Space, "login", "to have its labels", func(s *corev1.Secret) bool { return len(s.Labels) == len(before.Labels) })
	require.Equal(t, before.Data, after.Data)
}

func TestNothingComesBackForADeletionThatTheCacheHasNotSeen(t *testing.T) {
	t.Parallel()
	for _, propagation := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
		t.Run(string(propagation), func(t *testing.T) {
			t.Parallel()
			b := startWith(t, service)
			since := time.Now()
			b.faults.Stall("(list|watch) gadgets")
			require.NoError(t, b.Client.Delete(t.Context(), named(gadget), client.PropagationPolicy(propagation)))
			b.awaitCached(parse(service), func(cached *unstructured.Unstructured) bool { return cached == nil })
			b.awaitPasses(2)
			require.Empty(t, b.writes(since))
		})
	}
}

func TestARunningPassMakesNothingMoreOnceDeletionHasBegun(t *testing.T) {
	t.Parallel()
	b := startWith(t)
	b.Kubectl("patch", "gadget", gadget, "--type=merge", "--patch", "metadata: {finalizers: [example.com/hold]}")
	since := time.Now()
	first := b.faults.Stall("patch configmaps first")
	b.want(configMap("first", "1"), configMap("second", "1"))
	b.AwaitHit(first)
	require.NoError(t, b.Client.Delete(t.Context(), named(gadget)))
	b.awaitCached(named(gadget), func(cached *unstructured.Unstructured) bool { return cached.GetDeletionTimestamp() != nil })
	first.Heal()
	b.poke()
	require.Equal(t, []string{"patch configmaps first"}, b.ObjectWrites(since))
}

func TestAStatusNeverLandsOnASuccessor(t *testing.T) {
	t.Parallel()
	b := startWith(t)
	report := b.faults.Stall("patch gadgets/status lamp")
	b.want(service)
	b.AwaitHit(report)
	b.faults.Stall("(list|watch) gadgets")
	require.NoError(t, b.Client.Delete(t.Context(), named(gadget)))
	b.want()
	report.Heal()
	b.awaitPasses(1)
	progress, _ := b.progress(gadget)
	require.Equal(t, v1.Progress{Written: new("")}, progress, "that is the schema's default")
}

func holdUntilDeleted(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	return engine.Ready("Held", "held"), pass.SetFinalizer(ctx, !pass.Deleting())
}

func TestAFinalizerDisplacesNoOther(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.options.Reconcile = holdUntilDeleted
	b.operator.Start()
	const theirs = "example.com/hold"

	adding := b.faults.Stall("patch gadgets lamp")
	b.want()
	b.AwaitHit(adding)
	b.Kubectl("patch", "gadget", gadget, "--type=merge", "--patch", "metadata: {finalizers: ["+theirs+"]}")
	adding.Heal()
	b.await("Held")
	require.Equal(t, theirs+" pgsteady.io/delete-data", b.Kubectl("get", "gadget", gadget, "--output=jsonpath={.metadata.finalizers[*]}"))

	removing := b.faults.Stall("patch gadgets lamp")
	require.NoError(t, b.Client.Delete(t.Context(), named(gadget)))
	b.AwaitHit(removing)
	b.Kubectl(jsonPatch("gadget/lamp", "{op: remove, path: /metadata/finalizers/0}")...)
	removing.Heal()
	b.AwaitGone("gadget", gadget)
	require.Empty(t, b.operator.Logs("level=ERROR"))
}

func TestAFinalizerRevivesNoResource(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.options.Reconcile = holdUntilDeleted
	b.operator.Start()
	late := b.faults.Stall("patch gadgets lamp")
	b.want()
	b.AwaitHit(late)
	b.faults.Stall("(list|watch) gadgets")
	require.NoError(t, b.Client.Delete(t.Context(), named(gadget)))
	late.Heal()
	b.awaitPasses(2)
	require.Empty(t, b.Kubectl("get", "gadgets", "--output=name"))
	require.Empty(t, b.operator.Logs("level=ERROR"))
}
