package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func TestHandEditsAreUndoneUnlessPaused(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.start()
	revision, lives := s.revision(), s.lives()
	state := func() string {
		return s.Kubectl("get", "service/shop-ro", "service/shop-rw", "statefulset/shop", "--ignore-not-found",
			"--output=jsonpath={range .items[*]}{.metadata.name} {.spec.ports} {.spec.template.spec['containers','initContainers'][*].command};{end}")
	}
	rendered := state()
	edits := [][]string{
		{"delete", "service", "shop-ro"},
		{"patch", "service", "shop-rw", "--type=json", `--patch=[{"op": "replace", "path": "/spec/ports/0/port", "value": 6543}]`},
		{"patch", "statefulset", shop, `--patch={"spec": {"template": {"spec": {"containers": [{"name": "postgres", "command": ["sleep"]}]}}}}`},
		{"patch", "statefulset", shop, `--patch={"spec": {"template": {"spec": {"initContainers": [{"name": "pgsteady", "command": ["true"]}]}}}}`},
	}
	awaitRepair := func() {
		s.Await("the repair", func() error { return expect(rendered)(state(), nil) })
		require.Equal(t, revision, s.revision())
	}
	for _, edit := range edits {
		s.Kubectl(edit...)
		awaitRepair()
	}

	s.Patch(shop, "paused: true")
	s.AwaitCondition(shop, v1.ConditionReady, "True", "Paused")
	edited := rendered
	for _, edit := range edits {
		s.Kubectl(edit...)
		require.NotEqual(t, edited, state(), edit)
		edited = state()
	}
	s.Patch(shop, "parameters: {jit: false}")
	s.AwaitCondition(shop, v1.ConditionRestartPending, "True", "PodOutdated")
	require.Equal(t, edited, state())

	s.Patch(shop, "paused: false")
	awaitRepair()
	require.Equal(t, lives, s.lives())
	require.Contains(t, s.Kubectl("events", "--for=pgs/"+shop), "Repaired")
}
