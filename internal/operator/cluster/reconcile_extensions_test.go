package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestOnlyTheClustersOwnNamespaceChangesItsImageOrItsLibraries(t *testing.T) {
	t.Parallel()
	s, tenant := kubetest.NewSpace(t, kubetest.ControlPlane(t)), kubetest.NewSpace(t, kubetest.ControlPlane(t))
	simpod.Start(t, s.API.Config, simpod.Options{Namespaces: []string{s.Name}, SkipSettling: true})
	operator := s.NewOperator()
	operator.Options.Namespaces = append(operator.Options.Namespaces, tenant.Name)
	operator.Start()
	s.Apply(kubetest.Cluster("shop", "tenants: [{namespaceSelector: {}, privileged: true}]"))
	s.AwaitCondition("shop", v1.ConditionReady, "True", "Ready")
	database := fmt.Sprintf("{apiVersion: pgsteady.io/v1, kind: PostgresDatabase, metadata: {name: jobs}, "+
		"spec: {server: {name: shop, namespace: %s}, extensions: [{name: pg_cron}]}}", s.Name)

	since := s.AwaitRest()
	tenant.Apply(database)
	kubetest.AwaitObject(tenant, "jobs", "to be seen", func(d *v1.PostgresDatabase) bool { return d.Status.ObservedGeneration > 0 })
	s.RequireNoWrites("shop", since)

	s.Apply(database)
	kubetest.AwaitObject(s, "shop", "to provide pg_cron", func(p *v1.Postgres) bool {
		return fmt.Sprint(p.Status.Extensions) == "[{pg_cron Ready jobs}]"
	})
	require.Equal(t, testenv.PostgresImage(17)+"-extended", kubetest.Get[corev1.Pod](s, "shop-0").Spec.Containers[0].Image)
	require.Contains(t, kubetest.Get[corev1.ConfigMap](s, "shop-patroni-config").Annotations["config"], `"shared_preload_libraries":"pg_cron"`)
}
