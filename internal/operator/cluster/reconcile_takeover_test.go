package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// runningZalando is what a takeover reads of a cluster of that operator's. No member runs.
const runningZalando = `
apiVersion: acid.zalan.do/v1
kind: postgresql
metadata: {name: acid-shop, annotations: {acid.zalan.do/controller: second}, finalizers: [postgres-operator.acid.zalan.do]}
spec: {teamId: acid, numberOfInstances: 2, volume: {size: 1Gi}, postgresql: {version: "15"}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: acid-shop}
spec:
  replicas: %d
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  selector: {matchLabels: {cluster-name: acid-shop}}
  template:
    metadata: {labels: {cluster-name: acid-shop}}
    spec: {containers: [{name: postgres, image: spilo, env: [{name: KUBERNETES_USE_CONFIGMAPS, value: "true"}, {name: PGUSER_SUPERUSER, value: %s}]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: acid-shop-config, annotations: {config: '%s'}}
`

func TestWhatKeepsAClusterFromBeingTakenOverIsNamed(t *testing.T) {
	s := newShop(t)
	s.operator.Start()
	s.Apply(`{apiVersion: pgsteady.io/v1, kind: Postgres, metadata: {name: shop}, spec: {version: 17, storage: {size: 1Gi}, source: {takeover: {zalando: acid-shop}}}}`)
	require.Contains(t, s.AwaitStalled("shop", v1.ReasonSourceUnavailable), "the postgresql acid-shop does not exist")
	for obstacle, objects := range map[string]string{
		"has no members":        fmt.Sprintf(runningZalando, 0, "postgres", `{}`),
		"is not named postgres": fmt.Sprintf(runningZalando, 2, "root", `{}`),
		"is paused":             fmt.Sprintf(runningZalando, 2, "postgres", `{"pause": true}`),
		"is a standby":          fmt.Sprintf(runningZalando, 2, "postgres", `{"standby_cluster": {"host": "far"}}`),
		"has PostgreSQL 15":     fmt.Sprintf(runningZalando, 2, "postgres", `{}`),
	} {
		s.Apply(objects)
		s.Poke("shop")
		kubetest.AwaitObject(s.Space, "shop", obstacle, func(p *v1.Postgres) bool {
			return strings.Contains(meta.FindStatusCondition(p.Status.Conditions, v1.ConditionReady).Message, obstacle)
		})
	}
}

func TestAReleaseIsUndoneWholeAndRetiringKeepsTheVolumes(t *testing.T) {
	s := newShop(t)
	s.Apply(fmt.Sprintf(runningZalando, 2, "postgres", `{"ttl":30}`))
	takenBy := func(name string) migrate.Incumbent {
		return migrate.IncumbentOf(client.ObjectKey{Namespace: s.Name, Name: name}, v1.TakeoverSource{Zalando: "acid-shop"}, s.Client, s.Client)
	}
	annotations := func() string {
		return s.Kubectl("get", "postgresql/acid-shop", "configmap/acid-shop-config", "--output=jsonpath={.items[*].metadata.annotations} {.items[*].metadata.finalizers}")
	}
	before, old := annotations(), takenBy("shop")
	require.NoError(t, old.Release(t.Context()))
	require.Regexp(t, `controller":"taken-over-by-pgsteady".*pause\\":true`, annotations())
	now, err := old.Observe(t.Context())
	require.NoError(t, err)
	require.True(t, now.IsHeld && !now.IsReleased, "no member has confirmed the pause")

	s.Kubectl("label", "namespace", s.Name, "pod-security.kubernetes.io/enforce-")
	s.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: acid-shop-0, labels: {cluster-name: acid-shop}, annotations: {status: '{"pending_restart": true}'}},
  spec: {containers: [{name: postgres, image: spilo}]}}`)
	now, err = old.Observe(t.Context())
	require.NoError(t, err)
	require.Equal(t, "its operator has yet to restart acid-shop-0", now.Busy)

	require.NoError(t, takenBy("rival").Resume(t.Context()))
	now, err = takenBy("rival").Observe(t.Context())
	require.NoError(t, err)
	require.Equal(t, "the Postgres shop is taking acid-shop over", now.Obstacle)

	require.NoError(t, old.Resume(t.Context()))
	require.Equal(t, before, annotations())

	require.NoError(t, old.Release(t.Context()))
	s.Kubectl("delete", "postgresql/acid-shop", "--wait=false")
	for range 2 {
		require.NoError(t, old.Retire(t.Context()))
	}
	require.Equal(t, `0 {"whenDeleted":"Retain","whenScaled":"Retain"}`,
		s.Kubectl("get", "statefulset/acid-shop", "--output=jsonpath={.spec.replicas} {.spec.persistentVolumeClaimRetentionPolicy}"))
	s.Kubectl("get", "postgresql/acid-shop")
	s.Kubectl("patch", "statefulset/acid-shop", "--subresource=status", "--type=merge", `--patch={"status": {"observedGeneration": 2}}`)
	require.NoError(t, old.Retire(t.Context()))
	s.AwaitGone("postgresql", "acid-shop")
}
