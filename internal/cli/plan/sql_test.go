package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/testenv"
)

func sql(kind, name string, spec ...string) string {
	return fmt.Sprintf("---\n{apiVersion: pgsteady.io/v1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, strings.Join(spec, ", "))
}

func TestDatabasesAndRolesOnARealServerGoAsPlanned(t *testing.T) {
	s := newShop(t)
	postgres, err := testenv.StartPostgres(t.Context(), 15)
	testenv.Require(t, err)
	t.Cleanup(postgres.Stop)
	pg := pgtest.On(t, postgres, 15, true)
	s.start()
	// Every other test's operator would go on calling it.
	defer s.Kubectl("delete", "postgresserver", s.Name, "--ignore-not-found")
	on := "server: {kind: PostgresServer, name: " + s.Name + "}"
	server := fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: admin}, stringData: {username: %s, password: %s}}\n", pg.Admin, pgtest.Password) +
		sql("PostgresServer", s.Name, fmt.Sprintf("host: %s, port: %d, sslMode: disable", postgres.Host, postgres.Port),
			"adminSecret: {namespace: "+s.Name+", name: admin}, tenants: [{namespaceSelector: {}}]")
	databases := sql("PostgresDatabase", "scratch", on, deletePolicy) + sql("PostgresDatabase", "orders", on)
	carryOut := func(manifests string, options plan.Options, change func(string)) *plan.Report {
		t.Helper()
		report, before := s.planWith(manifests, options), s.planner.Snapshot()
		require.False(t, report.Failed)
		change(manifests)
		s.planner.AwaitAsPredicted(report, "shop", before)
		return report
	}
	apply := func(manifests string) {
		s.Apply(manifests)
		s.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "postgresdatabases,postgresroles", "--all")
	}

	report := carryOut(server+databases+sql("PostgresRole", "app", on), plan.Options{}, apply)
	require.Contains(t, plantest.Predicted(report, "shop"), "create Secret app")
	require.False(t, s.planWith(server+databases+sql("PostgresRole", "app", on), plan.Options{}).Changes)
	require.Contains(t, named(t, s.planWith(sql("PostgresRole", "app", on, "attributes: [superuser]"), plan.Options{}), "app").Error, "privileged")

	seeded := sql("PostgresDatabase", "seeded", on, "init: [{configMapKeyRef: {name: seed, key: seed.sql}}]")
	require.Contains(t, fmt.Sprint(named(t, s.planWith(seeded, plan.Options{}), "seeded")), "seed.sql of ConfigMap seed")
	s.Kubectl("create", "configmap", "seed", `--from-literal=seed.sql=\connect other`)
	require.Contains(t, named(t, s.planWith(seeded, plan.Options{}), "seeded").Error, "seed.sql of ConfigMap seed, line 1")

	report = carryOut(sql("PostgresRole", "app", on, "secret: {name: renamed}"), plan.Options{}, apply)
	require.Equal(t, []string{"create Secret renamed", "delete Secret app"}, plantest.Predicted(report, "shop"))

	report = s.planWith(strings.Replace(server, "sslMode: disable", "sslMode: prefer", 1), plan.Options{})
	require.Equal(t, []string{"change Secret renamed"}, plantest.Predicted(report, "shop"), "a role follows its server")

	report = s.planWith(strings.Replace(server, "tenants: [{namespaceSelector: {}}]", "tenants: []", 1), plan.Options{})
	require.Equal(t, []string{`the role "app", until its namespace is a tenant again`}, named(t, report, "app").Revoked)

	report = carryOut(databases+sql("PostgresRole", "app", on), plan.Options{Delete: true}, func(manifests string) {
		_, err := s.Try(manifests, "delete", "--filename=-")
		require.NoError(t, err)
	})
	require.Equal(t, []string{`the database "scratch" is dropped`}, named(t, report, "scratch").DataLoss)
	require.Equal(t, []string{`the database "orders"`}, named(t, report, "orders").Kept)
	require.Equal(t, []string{`the role "app"`}, named(t, report, "app").Dropped)
	require.Equal(t, []string{"orders"}, pg.Query("postgres", `
		SELECT datname::text FROM pg_database WHERE datname IN ('scratch', 'orders') UNION SELECT rolname::text FROM pg_roles WHERE rolname = 'app'`))
}

func TestAnInlineDatabaseIsFollowedToItsDrop(t *testing.T) {
	const both = "databases: [{name: orders}, {name: scratch, deletionPolicy: Delete}]"
	s := runningShop(t, both)
	// No server runs here, so the operator has yet to hold it.
	s.operator.Stop()
	s.Merge(&v1.PostgresDatabase{}, "shop-scratch", "metadata: {finalizers: [pgsteady.io/delete-data]}")

	report := s.plan()
	require.Equal(t, []string{`the database "scratch" is dropped`}, named(t, report, "shop-scratch").DataLoss)
	require.Equal(t, []string{`the database "orders"`}, named(t, report, "shop-orders").Kept)
	require.True(t, report.DataLoss)

	s.Merge(&v1.Postgres{}, "shop", "spec: {hibernated: true}")
	s.Kubectl("patch", "pgs/shop", "--subresource=status", "--type=merge", `--patch={"status": {"primary": null}}`)
	require.True(t, s.plan().DataLoss, "it is dropped once the cluster wakes")

	report = s.planWith(kubetest.Cluster("shop"), plan.Options{Delete: true})
	require.Equal(t, plan.Delete, named(t, report, "shop-scratch").Action)
	require.False(t, report.DataLoss, "it stays on the volumes")
}

func TestAnInlineRoleThatLeavesIsRevokedUnlessItIsRetained(t *testing.T) {
	const roles = "roles: [{name: plain}, {name: older, adopt: true}, {name: retained, deletionPolicy: Retain}]"
	s := runningShop(t, roles)
	// No server runs here, so none has reached it.
	s.operator.Stop()
	for _, name := range []string{"plain", "older", "retained"} {
		s.Kubectl("patch", "pgrole/shop-"+name, "--subresource=status", "--type=merge", `--patch={"status": {"appliedGeneration": 1}}`)
	}
	report := s.plan()
	require.Equal(t, []string{`the role "plain"`}, named(t, report, "shop-plain").Dropped)
	require.Equal(t, []string{`the role "older"`}, named(t, report, "shop-older").Revoked)
	require.Contains(t, named(t, report, "shop-retained").Kept[0], "stays usable")

	report = s.planWith(kubetest.Cluster("shop"), plan.Options{Delete: true})
	require.Empty(t, named(t, report, "shop-plain").Dropped, "a whole cluster keeps everything")
}
