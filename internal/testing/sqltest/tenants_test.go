package sqltest

import (
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestANamespaceOutsideTenantsGetsNothingUntilItIsAdmitted(t *testing.T) {
	w := anyWorld(t)
	tenant := w.neighbour()
	w.operator.Start()
	w.apply(w.adminSecret(), w.server("tenants: []"))
	database, role := tenant.database("shop", dropped), tenant.role("app", ownsShop)
	tenant.apply(database, role)
	requireRefused := func() {
		for _, resource := range []manifest{database, role} {
			tenant.awaitRefusal(resource, "NotATenant", tenant.Name, "spec.tenants")
			require.Empty(t, tenant.live(resource).GetFinalizers())
		}
		require.Empty(t, tenant.pg.Existing())
		require.Empty(t, tenant.made())
	}
	requireRefused()
	w.establish(w.server("tenants: [{namespaceSelector: {matchLabels: {team: shop}}}]"))
	requireRefused()

	namespace := w.parse("{apiVersion: v1, kind: Namespace, metadata: {name: " + tenant.Name + "}}")
	w.patch(namespace, "metadata: {labels: {team: shop}}")
	tenant.await(role, "Ready")
	tenant.run("app", "CREATE TABLE orders AS SELECT 7 AS id")

	w.patch(namespace, "metadata: {labels: {team: null}}")
	tenant.awaitRefusal(database, "NotATenant")
	tenant.delete(database)
	tenant.awaitRefusal(database, "NotATenant", letGo)
	tenant.requireOrders()
}

func TestOnlyAPrivilegedTenantGetsPowers(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.start()
		w.pg.AsAdmin("CREATE ROLE @staff")
		asking := map[string]manifest{
			"attributes": w.role("maker", "attributes: [createdb]"),
			"memberOf":   w.role("member", `memberOf: ["@staff"]`),
			"adopt":      w.database("shop", "adopt: true", dropped),
		}
		for field, resource := range asking {
			w.apply(resource)
			w.awaitRefusal(resource, "NotPrivileged", field)
		}
		require.Equal(t, []string{"role @staff"}, w.pg.Existing())
		require.Empty(t, w.made())
		w.apply(w.server("tenants: [{namespaceSelector: {}}, {namespaceSelector: {}, privileged: true}]"))
		for _, resource := range asking {
			w.await(resource, "Ready")
		}
		require.Equal(t, "t", w.run("maker", "SELECT rolcreatedb FROM pg_roles WHERE rolname = user"))
	})
}

func TestATenantCannotReachOrDropAnothersDatabase(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		other := w.neighbour()
		other.pg = w.pg
		w.start()
		w.shop(dropped)
		guest, database, role := other.role("guest", ownsShop), other.database("shop", dropped), other.role("app")
		other.apply(guest, database, role)
		other.awaitRefusal(guest, "AccessDenied", "@shop")
		other.awaitRefusal(database, "NameConflict", w.Name+"/shop")
		other.awaitRefusal(role, "NameConflict", w.Name+"/app")

		other.establish(other.role("guest", `secret: {templates: {shop: "postgresql://{{.Username}}:{{.Password}}\x40{{.Host}}/@shop"}}`))
		_, err := w.psql(other.keys("guest")["shop"], "SELECT")
		require.ErrorContains(t, err, "permission denied for database")

		other.delete(guest, database, role)
		other.awaitGone(guest, database, role)
		require.Equal(t, shopAndApp, w.pg.Existing())
		require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))
	})
}

func TestTheAPIServerRefusesToMoveOrRename(t *testing.T) {
	w := anyWorld(t)
	const server = "server: {name: shop}"
	for _, c := range []struct {
		kind, name, before, after string
		allowed                   bool
	}{
		{"PostgresDatabase", "moved", "", "server: {name: other}", false},
		{"PostgresDatabase", "other-kind", "", "server: {name: shop, kind: PostgresServer}", false},
		{"PostgresDatabase", "other-namespace", "", "server: {name: shop, namespace: other}", false},
		{"PostgresDatabase", "renamed", "name: a", "name: b", false},
		{"PostgresDatabase", "named", "", "name: b", false},
		{"PostgresDatabase", "unnamed", "name: a", "", false},
		{"PostgresDatabase", "spelled", "", "name: spelled", true},
		{"PostgresDatabase", "unspelled", "name: unspelled", "", true},
		{"PostgresDatabase", "new-owner", "owner: a", "owner: b", false},
		{"PostgresDatabase", "first-owner", "", "owner: b", false},
		{"PostgresDatabase", "no-owner", "owner: a", "", false},
		{"PostgresDatabase", "same", "", "owner: same_owner", true},
		{"PostgresRole", "moved", "", "server: {name: other}", false},
		{"PostgresRole", "renamed", "name: a", "name: b", false},
		{"PostgresRole", "named", "", "name: b", false},
		{"PostgresRole", "unnamed", "name: a", "", false},
		{"PostgresRole", "spelled", "", "name: spelled", true},
	} {
		w.apply(w.resource(c.kind, c.name, server, c.before))
		err := w.tryApply(w.resource(c.kind, c.name, server, c.after))
		if c.allowed {
			require.NoError(t, err, c)
		} else {
			require.True(t, apierrors.IsInvalid(err), "%v: %v", c, err)
			require.ErrorContains(t, err, "cannot change", c)
		}
	}
	require.ErrorContains(t, w.tryApply(w.role("placed", "server: {kind: PostgresServer, name: a, namespace: b}")), "has no namespace")
	require.ErrorContains(t, w.tryApply(w.server(`host: "db:5432"`)), "without a port")
}
