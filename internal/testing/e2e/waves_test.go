package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

const threeWaves = `
apiVersion: pgsteady.io/v1
kind: PostgresUpdate
metadata: {name: fleet}
spec:
  images: {"17": %s}
  waves:
    - {selector: {matchLabels: {wave: "0"}}, soak: 5s}
    - {selector: {matchLabels: {wave: "1"}}, soak: 5s, maxConcurrent: 2}
    - {selector: {matchLabels: {wave: "2"}}, maxConcurrent: 2}
`

func (s site) awaitUpdate(reason string) *v1.PostgresUpdate {
	s.T.Helper()
	return kubetest.AwaitObject(s.Space, "fleet", "to be "+reason, func(update *v1.PostgresUpdate) bool {
		ready := meta.FindStatusCondition(update.Status.Conditions, v1.ConditionReady)
		return ready != nil && ready.Reason == reason && ready.ObservedGeneration == update.Generation
	})
}

func TestSixClustersUpdateInThreeWavesAndABrokenImageCostsOneReplica(t *testing.T) {
	testenv.LongOnly(t)
	var fleet []site
	for range 6 {
		fleet = append(fleet, newSite(t))
	}
	s := fleet[0]
	// The check of an image runs no Patroni, so only a member finds this out.
	broken, fixed := s.derive("17-broken", testenv.PostgresImage(17), "rm /usr/bin/patroni"), s.derive("17-fixed", testenv.PostgresImage(17), "touch /fixed")
	var writers []*writer
	for at, cluster := range fleet {
		cluster.Apply(kubetest.Cluster(shop, "instances: 2", "pooler: {instances: 1}", application))
		cluster.Kubectl("label", "pgs", shop, fmt.Sprint("wave=", at/2))
	}
	for _, cluster := range fleet {
		cluster.awaitReady()
		cluster.revision()
		writers = append(writers, cluster.startWriterAt(cluster.secretValue("shop-app", "pooler-uri"), 2*time.Minute))
	}
	t.Cleanup(func() {
		_, err := nodes.Kubectl(context.Background(), "", "delete", "postgresupdate", "fleet")
		require.NoError(t, err)
	})

	since := time.Now()
	s.Apply(fmt.Sprintf(threeWaves, broken))
	failed := s.awaitUpdate(v1.ReasonHalted).Status.Failures[0].Namespace
	for at, cluster := range fleet {
		var wanted []string
		if replica := other(cluster.awaitReady().Status.Primary); cluster.Name == failed {
			require.Less(t, at, 2, "it is of the first wave")
			wanted = []string{replica, replica}
		}
		require.Equal(t, wanted, cluster.replaced(since), "one replica, there and back")
		require.Equal(t, testenv.PostgresImage(17), cluster.imageOf(other(cluster.awaitReady().Status.Primary)))
	}

	s.Apply(fmt.Sprintf(threeWaves, fixed))
	for _, count := range []int32{1, 2, 4, 6} {
		if count == 4 {
			fleet[2].AwaitCondition(shop, v1.ConditionReconciling, "True", v1.ReasonRollingOut)
			s.killOperator(func() {})
		}
		kubetest.AwaitObject(s.Space, "fleet", fmt.Sprint("to have updated ", count), func(now *v1.PostgresUpdate) bool {
			return now.Status.ObservedGeneration == now.Generation && now.Status.UpToDate >= count
		})
	}
	waves := s.awaitUpdate(v1.ReasonUpToDate).Status.Waves
	for at, cluster := range fleet {
		for _, pod := range []string{"shop-0", "shop-1"} {
			require.Equal(t, fixed, cluster.imageOf(pod))
			made := kubetest.Get[corev1.Pod](cluster.Space, pod).CreationTimestamp.Time
			require.True(t, made.Before(waves[at/2].Finished.Time))
			require.True(t, at < 2 || !made.Before(waves[at/2-1].Finished.Add(5*time.Second)), "%s of cluster %d came before its wave", pod, at)
		}
		writers[at].requireAllKept()
		_, failures := writers[at].counts()
		require.Zero(t, failures, "errors of the client of cluster %d", at)
	}
}
