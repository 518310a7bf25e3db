package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestBadInputNamesItsFieldAndChangesNothing(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.start()
	lives, since := s.lives(), s.AwaitRest()
	for manifest, field := range map[string]string{
		kubetest.Cluster(shop, "instanses: 2"):                                                                     "spec.instanses",
		kubetest.Cluster(strings.Repeat("n", 53)):                                                                  "metadata.name",
		kubetest.Cluster(shop, "sidecars: [{name: a, image: a, env: [{name: A}, {name: A}]}]"):                     "env",
		kubetest.Cluster(shop, "sidecars: [{name: a, image: a, ports: [{containerPort: 1}, {containerPort: 1}]}]"): "ports",
		kubetest.Cluster(shop, "parameters: {archive_command: x}"):                                                 "spec.parameters",
		kubetest.Cluster(shop, `parameters: {work_mem: "1MB\nport = 1"}`):                                          "spec.parameters.work_mem",
		kubetest.Cluster(shop, "version: 15"):                                                                      "spec.version",
		kubetest.Cluster(shop, "storage: {size: 10GB}"):                                                            "spec.storage.size",
	} {
		_, err := s.Try(manifest, "apply", "--server-side", "--force-conflicts", "--filename=-")
		require.ErrorContains(t, err, field)
	}
	s.RequireNoWrites(shop, since)

	s.Patch(shop, "version: 19")
	require.Contains(t, s.AwaitStalled(shop, "InvalidSpec"), "no default image for PostgreSQL 19")
	s.Patch(shop, "version: 17")
	s.awaitReady()
	s.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
	require.Equal(t, lives, s.lives())
}

func TestTheLongestNameWorks(t *testing.T) {
	inParallel(t)
	s, name := newSite(t), strings.Repeat("n", 52)
	s.Apply(kubetest.Cluster(name, "instances: 2", "pooler: {instances: 1, replicaPool: true}", "monitoring: {enabled: true}"))
	s.AwaitCondition(name, v1.ConditionReady, "True", "Ready")
	s.startApplication(name + "-superuser")
	s.awaitApplication("SELECT state FROM pg_stat_replication", "streaming")
}
