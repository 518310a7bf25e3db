package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestACPUMayBeAFractionAndRespellingItRestartsNothing(t *testing.T) {
	t.Parallel()
	everywhere := func(cpu, memory string) string {
		resources := fmt.Sprintf("resources: {requests: {cpu: %s}, limits: {memory: %s}}", cpu, memory)
		return fmt.Sprintf("%[1]s, sidecars: [{name: a, image: a, %[1]s}], pooler: {%[1]s}, "+
			"podTemplate: {spec: {initContainers: [{name: pgsteady, %[1]s}]}}", resources)
	}
	s := newShop(t)
	s.operator.Start()
	s.Apply(kubetest.Cluster("shop", "<<: {"+everywhere("0.5", "1000000000.5")+"}"))
	s.runMember(0)
	s.awaitPass()
	pod := s.awaitPod("shop-0")
	set, pooler := kubetest.Get[appsv1.StatefulSet](s.Space, "shop"), kubetest.Get[appsv1.Deployment](s.Space, "shop-pooler")
	containers := append(append(pod.Spec.InitContainers, pod.Spec.Containers...), pooler.Spec.Template.Spec.Containers...)
	require.Len(t, containers, 4)
	for _, container := range containers {
		require.Equal(t, "500m", container.Resources.Requests.Cpu().String(), container.Name)
	}

	s.Patch("shop", everywhere("500m", "1000000000500m"))
	s.awaitPass()
	status := s.resource().Status
	require.Contains(t, status.Rollout.AppliedSpec, `"cpu":"500m"`)
	require.Empty(t, status.Rollout.Superseded)
	require.Equal(t, set.Generation, kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Generation)
	require.Equal(t, pooler.Generation, kubetest.Get[appsv1.Deployment](s.Space, "shop-pooler").Generation)
	require.Equal(t, pod.UID, s.awaitPod("shop-0").UID)

	for _, cpu := range []string{"true", "[1]", "{a: 1}", "half", "'1e-999'"} {
		require.ErrorContains(t, s.tryPatch("resources: {requests: {cpu: "+cpu+"}}"), "spec.resources.requests.cpu", cpu)
	}
}

func TestTheAPIServerSaysOneThingOfACommonMistake(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	s.awaitSize("1Gi")
	for spec, sentence := range map[string]string{
		"storage: {size: 10GB}":            "must be a size of at least 1Mi, such as 10Gi",
		"storage: {size: '1e-999999999'}":  "must be a size of at least 1Mi, such as 10Gi",
		"failover: {maximumLag: 1MB}":      "must be a size, such as 1Mi",
		"version: '17.2'":                  "must be a major version, 14 or later, such as 17",
		"version: 17.2":                    "spec.version in body must be of type integer,string",
		"replication: {synchronous: true}": "spec.replication.synchronous in body must be of type integer",
	} {
		err := s.tryPatch(spec)
		require.ErrorContains(t, err, sentence)
		// The API server adds this to every error of a type.
		said, _, _ := strings.Cut(err.Error(), "<nil>: Invalid value: null: some validation rules were not checked")
		require.Equal(t, 1, strings.Count(said, "Invalid value"), said)
	}
}
