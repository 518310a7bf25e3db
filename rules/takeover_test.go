package rules_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/rules"
)

const takeoverSource = "source: {takeover: {zalando: acid-shop}}"

func renderInTakeover(t *testing.T, phase v1.TakeoverPhase, spec string) error {
	t.Helper()
	observed := facts{"takeover": facts{"state": "{}", "phase": phase, "selector": facts{"application": "spilo", "cluster-name": "acid-shop"}}}
	_, err := rules.Render(builtIn(t), admitted(t, shop(t, spec)), &observed)
	return err
}

func TestTheSourceOfATakeoverStaysUntilThatIsDone(t *testing.T) {
	for _, phase := range []v1.TakeoverPhase{v1.TakeoverFollowing, v1.TakeoverReleasing, v1.TakeoverStopping, v1.TakeoverSwitching, v1.TakeoverSwitched} {
		require.NoError(t, renderInTakeover(t, phase, takeoverSource), phase)
		require.ErrorContains(t, renderInTakeover(t, phase, ""), "spec.source.takeover: keep this field", phase)
	}
	require.NoError(t, renderInTakeover(t, v1.TakeoverDone, ""))
}

func TestATakeoverCannotHaveTheOldClustersNameOrAllItsLabels(t *testing.T) {
	require.ErrorContains(t, refusalOf(t, "source: {takeover: {zalando: shop}}"), "this resource's own name")

	labelled := func(cluster string) string {
		return fmt.Sprintf("%s\npodTemplate: {metadata: {labels: {application: spilo, cluster-name: %s}}}", takeoverSource, cluster)
	}
	require.ErrorContains(t, renderInTakeover(t, v1.TakeoverFollowing, labelled("acid-shop")), "finds pods to delete")
	require.NoError(t, renderInTakeover(t, v1.TakeoverFollowing, labelled("shop")))
}
