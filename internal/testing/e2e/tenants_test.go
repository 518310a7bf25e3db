package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// applyApplication applies the example of a database and its login, for the cluster of another site.
func (s site) applyApplication(server site) {
	s.T.Helper()
	s.Apply(strings.ReplaceAll(example(s.T, "application.yaml"), "namespace: default", "namespace: "+server.Name))
}

func (s site) awaitReason(resource, reason string) {
	s.T.Helper()
	s.Await(resource+" to be "+reason, func() error {
		return expect(reason)(s.Try("", "get", resource, `--output=jsonpath={.status.conditions[?(@.type=="Ready")].reason}`))
	})
}

func TestATenantGetsADatabaseAndAStrangerNothing(t *testing.T) {
	inParallel(t)
	s, tenant, stranger := newSite(t), newSite(t), newSite(t)
	tenant.Kubectl("label", "namespace", tenant.Name, "team="+s.Name)
	tenant.applyApplication(s)
	tenant.awaitReason("pgrole/billing-app", "WaitingForServer")
	stranger.applyApplication(s)
	primary := s.start("instances: 2", "deletionPolicy: Delete",
		fmt.Sprintf("tenants: [{namespaceSelector: {matchLabels: {team: %s}}}]", s.Name),
		"databases: [{name: orders}]", "roles: [{name: orders_app, access: [{database: orders, level: Owner}]}]").Status.Primary
	require.Contains(t, s.secretValue("shop-orders-app", "uri"), "/orders?", "a ready cluster has its own roles")
	require.Contains(t, s.Kubectl("get", "secrets", "--selector=pgsteady.io/cluster="+shop), "shop-orders-app")

	tenant.awaitReason("pgrole/billing-app", "Ready")
	tenant.startApplication("billing-app")
	tenant.awaitApplication("CREATE TABLE invoices.sent AS SELECT 'a' % 'a' AS similar; TABLE invoices.sent", "t")
	_, err := tenant.ask("s,/billing?,/orders?,", "SELECT")
	require.ErrorContains(t, err, "permission denied for database")
	stranger.awaitReason("pgdb/billing", "NotATenant")
	stranger.awaitReason("pgrole/billing-app", "NotATenant")
	require.Empty(t, stranger.Kubectl("get", "secrets", "--output=name"))

	// The operator needs no password, and follows the primary.
	s.Kubectl("delete", "secret", "shop-superuser")
	s.Kubectl("delete", "pod", primary)
	primary = kubetest.AwaitObject(s.Space, shop, "to have another primary", func(p *v1.Postgres) bool {
		return p.Status.Primary != "" && p.Status.Primary != primary
	}).Status.Primary
	tenant.Kubectl("delete", "pgrole", "billing-app", "--cascade=foreground", "--timeout=3m")
	require.Equal(t, "billing_owner", s.Kubectl("exec", primary, "--container=postgres", "--", "psql", "-At", "billing", "-c",
		"SELECT tableowner FROM pg_tables WHERE tablename = 'sent' AND to_regrole('billing_app') IS NULL"))

	tenant.applyApplication(s)
	tenant.awaitReason("pgrole/billing-app", "Ready")
	s.Kubectl("delete", "pgs", shop, "--cascade=foreground", "--timeout=3m")
	s.AwaitObjects(shop, nil)
	require.Empty(t, s.Kubectl("get", "pgdb,pgrole", "--output=name"))
	tenant.Kubectl("delete", "pgdb,pgrole", "--all", "--timeout=3m")
	require.Empty(t, tenant.Kubectl("get", "secrets", "--output=name"))
}

func TestAnOperatorOutsideKubernetesReachesItsClusters(t *testing.T) {
	s := newSite(t)
	s.withoutOperator(func() {
		s.Grant("", "pods/portforward")
		outside := s.NewOperator()
		outside.Options.Tunnel = true
		outside.Start()
		defer outside.Stop()
		primary := s.start("databases: [{name: orders}]").Status.Primary
		require.Equal(t, "orders_owner", s.sql(primary, "SELECT datdba::regrole FROM pg_database WHERE datname = 'orders'"))
	})
}
