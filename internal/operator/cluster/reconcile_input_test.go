package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func (s shop) tryPatch(spec string) error {
	return s.TryMerge(&v1.Postgres{}, "shop", "spec: {"+spec+"}")
}

func TestBadInputIsRefusedByFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "storage: {size: 2Gi}")
	s.awaitPass()
	generation, since := s.resource().Generation, time.Now()
	for spec, field := range map[string]string{
		"instanses: 2": "spec.instanses",
		"sidecars: [{name: a, image: a, comand: [x]}]":                                       "spec.sidecars[0].comand",
		"sidecars: [{name: a, image: a, env: [{name: A}, {name: A}]}]":                       "spec.sidecars[0].env[1]",
		"sidecars: [{name: a, image: a, ports: [{containerPort: 1}, {containerPort: 1}]}]":   "spec.sidecars[0].ports[1]",
		"sidecars: [{name: a, image: a, ports: [{containerPort: 5432}]}]":                    "spec.sidecars[0].ports",
		"podTemplate: {spec: {containers: [{name: postgres, env: [{name: A}, {name: A}]}]}}": "spec.podTemplate.spec.containers[0].env[1]",
		"podTemplate: {spec: {serviceAccountName: other}}":                                   "spec.podTemplate.spec",
		"parameters: {Archive_Command: x}":                                                   "Archive_Command is set by pgsteady",
		`parameters: {work_mem: "1MB\nport = 1"}`:                                            "spec.parameters.work_mem",
		`parameters: {"work_mem\nport": 1}`:                                                  "spec.parameters",
		`hba: ["local all all peer\nhost all all all trust"]`:                                "spec.hba[0]",
		"resources: {limits: {memory: '1e-999'}}":                                            "spec.resources.limits.memory",
		"instances: 0":                         "spec.instances",
		"version: 15":                          "spec.version",
		"version: '16'":                        "spec.version",
		"storage: {wal: {size: 100Mi}}":        "spec.storage.wal.size",
		"storage: {autoGrow: {limit: 1e9999}}": "spec.storage.autoGrow.limit",
		"initdb: {locale: C}":                  "spec.initdb",
	} {
		require.ErrorContains(t, s.tryPatch(spec), field, spec)
	}
	_, err := s.Try(kubetest.Cluster("shop", "storage: {size: 2Gi}", "instanses: 2"), "apply", "--server-side", "--filename=-")
	require.ErrorContains(t, err, "spec.instanses")
	require.Equal(t, generation, s.resource().Generation)

	// The API server cannot judge these, so the rules do.
	for spec, field := range map[string]string{
		"parameters: {max_connections: 1}":    "spec.parameters.max_connections",
		"parameters: {jit: true, JIT: false}": "spec.parameters.jit",
		"storage: {autoGrow: {limit: 1Gi}}":   "spec.storage.autoGrow.limit",
	} {
		require.NoError(t, s.tryPatch("instances: 2, "+spec))
		require.Contains(t, s.AwaitStalled("shop", "InvalidSpec"), field)
		require.NoError(t, s.tryPatch("instances: 1, parameters: null, storage: {autoGrow: null}"))
		s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	}
	require.Empty(t, s.ObjectWrites(since))
}

func TestTheLongestNameGetsPodsAndALongerOneIsRefused(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.operator.Start()
	longest := strings.Repeat("n", 52)
	for _, name := range []string{longest + "n", "1st", "a.b"} {
		_, err := s.Try(kubetest.Cluster(name), "create", "--filename=-")
		require.ErrorContains(t, err, "metadata.name")
	}
	s.create(kubetest.Cluster(longest))
	s.awaitPod(longest + "-0")
}

func TestAVersionWithoutAnImageSaysSoAndCanBeCorrected(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.operator.Start()
	s.create(kubetest.Cluster("shop", "version: 71"))
	require.Contains(t, s.AwaitStalled("shop", "InvalidSpec"), "spec.image")
	require.Empty(t, s.Objects("shop"))
	s.Patch("shop", "version: 17")
	s.serve()
	require.EqualValues(t, 17, s.resource().Status.Version)
}

func TestARaisedVersionIsOnlyCheckedAtFirstAndCanBeUndone(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "version: 15")
	s.awaitPass()
	since := time.Now()
	s.Patch("shop", "version: 17")
	s.AwaitCondition("shop", v1.ConditionReconciling, metav1.ConditionTrue, "CheckingUpgrade")
	require.ErrorContains(t, s.tryPatch("version: 14"), "spec.version")
	s.Patch("shop", "version: 15")
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	for _, write := range s.ObjectWrites(since) {
		require.Regexp(t, "^(patch|delete) (jobs|secrets) shop-check-", write)
	}
	require.NotContains(t, fmt.Sprint(s.Objects("shop")), "shop-check")
}
