package sqltest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestInEveryOrderOfApplyingEachSaysWhatItWaitsFor(t *testing.T) {
	onOne(t, func(t *testing.T, shared *world) {
		shared.operator.Start()
		for i, order := range orders() {
			t.Log(order)
			w := shared.anotherServer(fmt.Sprint(i))
			database, role := w.database("shop"), w.role("app", ownsShop)
			parts := map[string]manifest{"database": database, "role": role, "server": w.server(), "secret": w.adminSecret()}
			for step, name := range order {
				w.apply(parts[name])
				has := func(part string) bool { return slices.Contains(order[:step+1], part) }
				reason, missing := "Ready", ""
				switch {
				case !has("server"):
					reason, missing = "WaitingForServer", w.serverName
				case !has("secret"):
					reason, missing = "WaitingForSecret", parts["secret"].GetName()
				}
				for _, part := range []string{"server", "database", "role"} {
					if part == "role" && has("role") && reason == "Ready" && !has("database") {
						reason, missing = "DatabaseNotReady", "@shop"
					}
					if has(part) {
						w.await(parts[part], reason, missing)
					}
				}
				if step < len(order)-1 {
					require.Nil(t, w.live(w.secret(role.GetName())), "an application would start on a Secret that cannot work")
				}
			}
			w.run(role.GetName(), "CREATE TABLE orders ()")
		}
		shared.requireNoErrors()
	})
}

func TestARoleWaitsForItsPasswordAndItsGroup(t *testing.T) {
	w := anyWorld(t)
	w.operator.Start()
	role := w.role("app", ourChoice, `memberOf: ["@staff"]`)
	w.apply(w.adminSecret(), w.server(privileged), role)
	w.await(role, "WaitingForSecret", "chosen")
	w.apply(w.secret("chosen", "other", "key"))
	w.awaitRefusal(role, "InvalidSecret", "password", "chosen")
	w.apply(w.secret("chosen", "password", "of my choice"))
	w.await(role, "RoleNotFound", "@staff")
	w.establish(w.role("staff", "login: false"))
	w.await(role, "Ready")
	require.Equal(t, "t", w.run("app", w.pg.Name("SELECT pg_has_role('@staff', 'USAGE')")))
	require.Nil(t, w.live(w.secret("staff")), "a group has no Secret")
}

func TestAServerFollowsItsAdministratorsSecret(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.operator.Start()
		server, database, name := w.server(), w.database("shop"), w.adminSecret().GetName()
		w.apply(w.secret(name, "username", w.pg.Admin), server, database)
		w.awaitRefusal(server, "InvalidSecret", "username and password")
		w.apply(w.secret(name, "username", w.pg.Admin, "password", "not-the-password"))
		w.awaitRefusal(server, "LoginFailed")
		w.awaitRefusal(database, "LoginFailed")
		w.apply(w.adminSecret())
		w.await(server, "Ready")
		w.await(database, "Ready")
		require.EqualValues(t, w.pg.Major, w.live(server).Object["status"].(map[string]any)["version"])
		w.requireUntold(server, "not-the-password")
		require.Empty(t, w.operator.Logs(pgtest.Password))
	})
}
