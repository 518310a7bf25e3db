package deploy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/argotest"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

func awaitHealth(s *kubetest.Space, resource, status, reason string) {
	s.T.Helper()
	s.Await("the health of "+resource, func() error {
		if got, message := argotest.Health(s, resource); got != status || !strings.HasPrefix(message, reason) {
			return fmt.Errorf("it is %s: %s", got, message)
		}
		return nil
	})
}

func TestThePatchGivesArgoCDACheckForEveryKind(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	s.Kubectl("create", "configmap", "argocd-cm", "--from-literal=other=kept")
	s.Kubectl("patch", "configmap", "argocd-cm", "--patch-file=argocd/health.yaml")
	settings := kubetest.Get[corev1.ConfigMap](s, "argocd-cm").Data
	require.Equal(t, "kept", settings["other"])
	kinds := strings.Fields(s.Kubectl("get", "crd", "--output=jsonpath={.items[?(@.spec.group=='pgsteady.io')].spec.names.kind}"))
	require.Len(t, settings, len(kinds)+1)
	for _, kind := range kinds {
		require.Contains(t, settings["resource.customizations.health.pgsteady.io_"+kind], "return {")
	}
}

// Only a cluster with nodes gets a Postgres or a PostgresBackup to Healthy: see internal/testing/e2e.
func TestTheHealthOfClustersAndBackups(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	s.Apply("---\n{apiVersion: pgsteady.io/v1, kind: PostgresBackup, metadata: {name: now}, spec: {cluster: shop}}")
	awaitHealth(s, "pgbackup/now", "Progressing", "waiting for the operator")
	operator := s.StartOperator()
	awaitHealth(s, "pgbackup/now", "Progressing", "WaitingForCluster: waiting for Postgres shop")
	s.Apply(kubetest.Cluster("shop"))
	awaitHealth(s, "pgbackup/now", "Degraded", "NoRepository")
	awaitHealth(s, "pgs/shop", "Progressing", "WaitingForVolumes")
	s.Patch("shop", "paused: true")
	awaitHealth(s, "pgs/shop", "Suspended", "Paused")
	s.Patch("shop", "paused: false, hibernated: true")
	awaitHealth(s, "pgs/shop", "Suspended", "Hibernated")
	s.Apply(kubetest.Cluster("imageless", "version: 19"))
	awaitHealth(s, "pgs/imageless", "Degraded", "InvalidSpec")

	operator.Stop()
	s.Patch("imageless", "image: registry.example/postgres")
	awaitHealth(s, "pgs/imageless", "Progressing", "waiting for the operator")
}

const onServer = `
{apiVersion: pgsteady.io/v1, kind: PostgresDatabase, metadata: {name: orders}, spec: {server: {kind: PostgresServer, name: local}}}
---
{apiVersion: pgsteady.io/v1, kind: PostgresRole, metadata: {name: app}, spec: {server: {kind: PostgresServer, name: local}}}
---
apiVersion: pgsteady.io/v1
kind: PostgresServer
metadata: {name: local}
spec: {host: %s, port: %d, sslMode: disable, adminSecret: {namespace: %s, name: admin}, tenants: [{namespaceSelector: {}}]}
`

func TestTheHealthOfServersDatabasesAndRoles(t *testing.T) {
	t.Parallel()
	server, err := testenv.StartPostgres(t.Context(), 18)
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	admin := pgtest.On(t, server, 18, false).Admin
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	s.StartOperator()
	awaitAll := func(status, reason string) {
		for _, resource := range []string{"postgresserver/local", "pgdb/orders", "pgrole/app"} {
			awaitHealth(s, resource, status, reason)
		}
	}
	s.Apply("---" + fmt.Sprintf(onServer, server.Host, server.Port, s.Name))
	awaitAll("Progressing", "WaitingForSecret")
	s.Kubectl("create", "secret", "generic", "admin", "--from-literal=username="+admin)
	awaitAll("Degraded", "InvalidSecret")
	s.Merge(&corev1.Secret{}, "admin", "stringData: {password: "+pgtest.Password+"}")
	awaitAll("Healthy", "Ready")
}
