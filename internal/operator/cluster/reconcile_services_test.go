package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestTrafficFieldsReachEveryServiceAndLeaveWithTheType(t *testing.T) {
	t.Parallel()
	services := func(fields, internal string) []string {
		return []string{
			fmt.Sprintf("services: {primary: {%[1]s}, replica: {%[1]s}, aliases: [{name: old, %[1]s, %[2]s}]}", fields, internal),
			fmt.Sprintf("pooler: {replicaPool: true, services: {primary: {%[1]s, %[2]s}, replica: {%[1]s, %[2]s}, aliases: [{name: old-pooler, %[1]s, %[2]s}]}}", fields, internal),
		}
	}
	s := newShop(t)
	s.operator.Start()
	s.Apply(kubetest.Cluster("shop", services("type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerClass: example.com/a, "+
		"ipFamilies: [IPv4], ipFamilyPolicy: PreferDualStack", "internalTrafficPolicy: Local")...))
	before := map[string]*corev1.Service{}
	for name, internal := range map[string]string{
		"shop-rw": "Cluster", "shop-ro": "Cluster", "old": "Local", "shop-pooler": "Local", "shop-pooler-ro": "Local", "old-pooler": "Local",
	} {
		before[name] = kubetest.AwaitObject(s.Space, name, "to exist", func(*corev1.Service) bool { return true })
		spec := before[name].Spec
		require.Equal(t, "Local example.com/a [IPv4] PreferDualStack "+internal,
			fmt.Sprintf("%s %s %s %s %s", spec.ExternalTrafficPolicy, *spec.LoadBalancerClass, spec.IPFamilies, *spec.IPFamilyPolicy, *spec.InternalTrafficPolicy), name)
		require.NotZero(t, spec.HealthCheckNodePort)
	}

	s.Apply(kubetest.Cluster("shop", services("ipFamilyPolicy: SingleStack", "type: ClusterIP")...))
	for name, old := range before {
		now := kubetest.AwaitObject(s.Space, name, "to be internal", func(now *corev1.Service) bool { return now.Spec.Type == corev1.ServiceTypeClusterIP })
		require.Equal(t, old.UID, now.UID)
		require.Empty(t, now.Spec.ExternalTrafficPolicy)
		require.Nil(t, now.Spec.LoadBalancerClass)
		require.Zero(t, now.Spec.HealthCheckNodePort)
		require.Equal(t, corev1.ServiceInternalTrafficPolicyCluster, *now.Spec.InternalTrafficPolicy)
		require.Equal(t, corev1.IPFamilyPolicySingleStack, *now.Spec.IPFamilyPolicy)
	}
}

func TestWhatNoServiceCanHaveIsRefusedByField(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.create(kubetest.Cluster("shop"))
	for fields, field := range map[string]string{
		"externalTrafficPolicy: Local":                              "externalTrafficPolicy",
		"type: NodePort, externalTrafficPolicy: local":              "externalTrafficPolicy",
		"type: NodePort, loadBalancerClass: a":                      "loadBalancerClass",
		"type: LoadBalancer, loadBalancerClass: 'a b'":              "loadBalancerClass",
		"ipFamilies: [IPv4, IPv6]":                                  "ipFamilyPolicy",
		"ipFamilies: [IPv4, IPv6], ipFamilyPolicy: SingleStack":     "ipFamilyPolicy",
		"ipFamilies: [IPv4, IPv4], ipFamilyPolicy: PreferDualStack": "ipFamilies",
		"ipFamilies: [ipv6]":                                        "ipFamilies",
	} {
		require.ErrorContains(t, s.tryPatch("services: {primary: {"+fields+"}}"), "spec.services.primary."+field)
		require.ErrorContains(t, s.tryPatch("pooler: {services: {aliases: [{name: a, "+fields+"}]}}"), "spec.pooler.services.aliases[0]."+field)
		_, err := s.Try("apiVersion: v1\nkind: Service\nmetadata: {name: twin}\nspec: {ports: [{port: 1}], "+fields+"}", "create", "--dry-run=server", "--filename=-")
		require.ErrorContains(t, err, `"twin" is invalid`, "Kubernetes takes %s", fields)
	}
	require.ErrorContains(t, s.tryPatch("services: {primary: {internalTrafficPolicy: Local}}"), "spec.services.primary.internalTrafficPolicy")
	require.NoError(t, s.tryPatch("services: {replica: {internalTrafficPolicy: Local}}"))
	require.ErrorContains(t, s.tryPatch("pooler: {replicaPool: true}"), "spec.services.replica.internalTrafficPolicy")
}

func TestAnImmutableFieldOfAServiceWaitsForAPersonToDeleteIt(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "services: {primary: {type: LoadBalancer, loadBalancerClass: a}}")
	old := kubetest.Get[corev1.Service](s.Space, "shop-rw")
	s.Patch("shop", "services: {primary: {loadBalancerClass: b}}")
	require.Regexp(t, "shop-rw.*spec.loadBalancerClass.*delete the Service", s.AwaitStalled("shop", v1.ReasonRequestRefused))
	require.Equal(t, old.Spec, kubetest.Get[corev1.Service](s.Space, "shop-rw").Spec)

	require.NoError(t, s.Client.Delete(t.Context(), old))
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	require.Equal(t, "b", *kubetest.Get[corev1.Service](s.Space, "shop-rw").Spec.LoadBalancerClass)

	s.Patch("shop", "services: {primary: {ipFamilies: [IPv6]}}")
	require.Regexp(t, "shop-rw.*ipFamilies.*delete the Service", s.AwaitStalled("shop", v1.ReasonRequestRefused))
}
