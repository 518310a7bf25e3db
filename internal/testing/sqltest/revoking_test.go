package sqltest

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// hold opens a session with a Secret. The returned function waits until that has been ended, and no other can be opened.
func (w *world) hold(secret string) (awaitEnd func()) {
	uri := w.keys(secret)["uri"]
	session, err := pgx.Connect(w.T.Context(), uri)
	require.NoError(w.T, err)
	w.T.Cleanup(func() { _ = session.Close(context.Background()) })
	return func() {
		w.T.Helper()
		w.Await("the login of "+secret+" to end", func() error {
			if _, err := w.psql(uri, "SELECT"); err == nil || session.Ping(w.T.Context()) == nil {
				return errors.New("it works")
			}
			return nil
		})
	}
}

func TestAFormerTenantLosesEveryLoginUntilItIsAdmittedAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.start()
		_, role := w.shop(retained)
		hidden := w.role("hidden", ownsShop, retained)
		w.establish(hidden)
		w.delete(hidden)
		w.awaitGone(hidden)
		other := w.anotherServer("other")
		other.establish(other.server("adminSecret: {namespace: "+w.Name+", name: "+w.adminSecret().GetName()+"}"), other.role("guest"))
		ends := []func(){w.hold("app"), w.hold("hidden")}

		w.apply(w.server("tenants: [{namespaceSelector: {matchExpressions: [{key: team, operator: Typo}]}}]"))
		w.awaitRefusal(role, "NotATenant", "has a fault")
		require.Equal(t, "7", w.run("app", "SELECT id FROM orders"), "a mistake in the list takes nothing away")

		w.apply(w.server("tenants: []"))
		for _, awaitEnd := range ends {
			awaitEnd()
		}
		w.awaitGone(w.secret("app"))
		require.Equal(t, "1", w.run("guestother", "SELECT 1"), "another PostgresServer of the same host has its own tenants")

		w.apply(w.server())
		w.await(role, "Ready")
		require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))
		w.awaitPassword("hidden", isNot(""))

		// With no resource left to have a pass.
		w.delete(role)
		w.awaitGone(role)
		awaitEnd := w.hold("hidden")
		w.apply(w.server("tenants: []"))
		awaitEnd()
		w.requireOrders()
	})
}

func TestAnAdoptedRoleIsRevokedAndNotDropped(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.operator.Start()
		w.apply(w.adminSecret(), w.server(privileged))
		w.pg.AsAdmin("CREATE ROLE @app")
		role := w.role("app", ownsShop, "adopt: true")
		w.establish(w.database("shop"), role)
		w.run("app", "SET ROLE NONE; CREATE TABLE orders AS SELECT 7 AS id")
		awaitEnd := w.hold("app")
		w.delete(role)
		awaitEnd()
		w.awaitGone(role, w.secret("app"))
		require.Equal(t, shopAndApp, w.pg.Existing())

		w.establish(role)
		require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))
	})
}

func TestATenantThatIsNoLongerPrivilegedLosesItsPowers(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.operator.Start()
		w.apply(w.adminSecret(), w.server(privileged))
		w.pg.AsAdmin("CREATE ROLE @staff")
		role := w.role("app", "attributes: [createdb]", `memberOf: ["@staff"]`)
		w.establish(role)
		const powers = "SELECT rolcreatedb, EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid) FROM pg_roles r WHERE rolname = user"
		require.Equal(t, "t|t", w.run("app", powers))
		w.apply(w.server())
		w.awaitRefusal(role, "NotPrivileged")
		require.Equal(t, "f|f", w.run("app", powers))
	})
}

func TestASecretGivesAPasswordOnlyToTheRolesThatItNames(t *testing.T) {
	w := anyWorld(t)
	w.operator.Start()
	source := w.secret("chosen", "password", "of-another-application")
	source.SetAnnotations(map[string]string{"pgsteady.io/allow-roles": "other, application"})
	copying, adopting := w.role("app", ourChoice), w.role("taker", "adopt: true", "secret: {name: chosen, passwordKey: password}")
	w.apply(w.adminSecret(), w.server(privileged), source, copying, adopting)
	w.awaitRefusal(copying, "InvalidSecret", "pgsteady.io/allow-roles")
	w.awaitRefusal(adopting, "InvalidSecret", "pgsteady.io/allow-roles")
	require.Empty(t, w.made())

	w.patch(source, "metadata: {annotations: {pgsteady.io/allow-roles: 'other, app'}}")
	w.awaitPassword("app", is("of-another-application"))
}
