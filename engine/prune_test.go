package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func TestWhatIsNoLongerDesiredGoesUnlessItIsData(t *testing.T) {
	t.Parallel()
	stays, kept := configMap("stays", "1"), data(configMap("kept", "1"))
	b := startWith(t, stays, kept, service, part("bulb"))
	b.want(stays)
	b.await("Applied")
	require.Nil(t, b.read(service))
	require.Nil(t, b.read(part("bulb")))
	require.NotNil(t, b.read(kept))
	b.Await("the inventory to shrink", func() error {
		if progress, _ := b.progress(gadget); len(progress.Inventory()) != 2 {
			return fmt.Errorf("it is %v", progress.Inventory())
		}
		return nil
	})
}

func TestACopyOfOurObjectIsNotPruned(t *testing.T) {
	t.Parallel()
	b := startWith(t, configMap("settings", "1"))
	backup := b.read(configMap("settings", ""))
	backup.SetName("backup")
	backup.SetResourceVersion("")
	backup.SetManagedFields(nil)
	require.NoError(t, b.Client.Create(t.Context(), backup))
	b.awaitCached(backup, func(cached *unstructured.Unstructured) bool { return cached != nil })
	b.want()
	b.await("Applied")
	require.Nil(t, b.read(configMap("settings", "")))
	require.NotNil(t, b.read(configMap("backup", "")))
}

func TestPruningSparesAReplacementThatTheCacheHasNotSeen(t *testing.T) {
	t.Parallel()
	settings := configMap("settings", "ours")
	b := startWith(t, settings)
	deleting := b.faults.Stall("delete configmaps settings")
	b.want()
	b.AwaitHit(deleting)
	require.NoError(t, b.Client.Delete(t.Context(), b.read(settings)))
	b.Apply(configMap("settings", "theirs"))
	theirs := b.read(settings)
	deleting.Heal()
	b.await("Applied")
	require.Equal(t, theirs, b.read(settings))
}

func TestAKindThatCannotBeReadIsNeitherPrunedNorForgotten(t *testing.T) {
	t.Parallel()
	b := startWith(t, service, part("bulb"))
	b.operator.Stop()
	unreadable := b.faults.Fail("(get|list|watch) parts.*")
	b.want()
	b.operator.Start()
	require.Contains(t, b.await("Retrying").Message, "listing Part")
	require.NotNil(t, b.read(service))
	require.NotNil(t, b.read(part("bulb")))

	unreadable.Heal()
	b.operator.Restart()
	b.await("Applied")
	require.Nil(t, b.read(service))
	require.Nil(t, b.read(part("bulb")))
}

func TestAnObjectDroppedBeforeTheCacheSawItIsPruned(t *testing.T) {
	t.Parallel()
	b := startWith(t, part("first"))
	b.want()
	b.await("Applied")
	b.awaitCached(parse(part("first")), func(cached *unstructured.Unstructured) bool { return cached == nil })

	behind := b.faults.Stall("(list|watch) parts")
	b.want(part("bulb"))
	b.awaitThere(part("bulb"))
	b.want()
	b.awaitCached(named(gadget), func(cached *unstructured.Unstructured) bool { return cached.GetGeneration() == 4 })
	b.awaitPasses(2)
	behind.Heal()
	b.awaitGone(part("bulb"))
}

func TestAnObjectIsPrunedThoughItsPassNeverFinished(t *testing.T) {
	t.Parallel()
	b := startWith(t)
	last := b.faults.Stall("patch services web")
	b.want(part("bulb"), configMap("settings", "1"), service)
	b.AwaitHit(last)
	b.operator.Stop()
	require.NotNil(t, b.read(part("bulb")))

	b.want()
	b.operator.Start()
	b.await("Applied")
	require.Nil(t, b.read(part("bulb")))
	require.Nil(t, b.read(configMap("settings", "")))
	require.Empty(t, b.operator.Logs("Reconciler error"), "being stopped is no failure")
}

func TestAKindThatIsNotInstalledIsReportedAndCanBeDropped(t *testing.T) {
	t.Parallel()
	b := startWith(t, service)
	b.want("{apiVersion: example.com/v1, kind: Unheard, metadata: {name: of}}")
	stalled := b.await("RequestRefused")
	require.Equal(t, v1.ConditionStalled, stalled.Type)
	require.Contains(t, stalled.Message, "Unheard")
	require.NotNil(t, b.read(service))

	// As if the kind had been uninstalled after an object of it was made.
	b.operator.Stop()
	b.Kubectl("patch", "gadget", gadget, "--subresource=status", "--type=json", "--patch",
		"[{op: add, path: /status/inventory, value: [{apiVersion: example.com/v1, kind: Unheard, name: of}]}]")
	b.want()
	b.operator.Start()
	b.await("Applied")
	require.Nil(t, b.read(service))
}

func TestAKindThatCannotBeWatchedIsReported(t *testing.T) {
	t.Parallel()
	b := startWith(t)
	b.faults.Stall("watch parts")
	b.want(part("bulb"))
	require.Contains(t, b.await("WaitingForWatch").Message, "Part")
}
