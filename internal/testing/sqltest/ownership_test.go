package sqltest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestDeletingTheLoserOfANameDropsNothing(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.start()
		w.shop(dropped)
		database, role := w.database("loser", `name: "@shop"`, dropped), w.role("loser", `name: "@app"`)
		w.apply(database, role)
		w.awaitRefusal(database, "NameConflict", w.Name+"/shop")
		w.awaitRefusal(role, "NameConflict", w.Name+"/app")
		require.Nil(t, w.live(w.secret("loser")))
		w.delete(database, role)
		w.awaitGone(database, role)
		require.Equal(t, shopAndApp, w.pg.Existing())
		require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))
		w.requireNoErrors()
	})
}

func TestWhatWasMadeByHandIsAConflictUntilItIsAdopted(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.pg.AsAdmin("CREATE DATABASE @shop", "CREATE ROLE @app LOGIN PASSWORD '"+pgtest.Password+"'")
		w.pg.Login(w.pg.Admin, "@shop").Exec("CREATE TABLE orders AS SELECT 7 AS id").Close()
		const readsShop = `access: [{database: "@shop", level: Read}]`
		database, role := w.database("shop"), w.role("app", readsShop)
		w.operator.Start()
		w.apply(w.adminSecret(), w.server(privileged), database, role)
		w.awaitRefusal(database, "NameConflict", "set adopt")
		w.awaitRefusal(role, "NameConflict", "set adopt")
		require.Equal(t, []string{"database @shop", "role @app"}, w.pg.Existing())
		w.pg.Login("@app", "@shop").Close()

		w.establish(w.database("shop", "adopt: true"), w.role("app", readsShop, "adopt: true"))
		require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))

		// An adopted role stays by default, also for a later resource that never said adopt.
		for range 2 {
			w.establish(database, role)
			require.Equal(t, "7", w.run("app", "SELECT id FROM orders"))
			awaitEnd := w.hold("app")
			w.delete(database, role)
			w.awaitGone(database, role)
			awaitEnd()
			require.Equal(t, shopAndApp, w.pg.Existing())
		}
	})
}

func TestTwoInstallationsOnOneServerLeaveEachOtherAlone(t *testing.T) {
	w := anyWorld(t)
	w.start()
	w.shop(retained)
	w.delete(w.database("shop"))
	w.establish(w.server("installation: staging"))
	database := w.database("shop", dropped)
	w.apply(database)
	w.awaitRefusal(database, "NameConflict", "of installation")
	w.delete(database)
	w.awaitGone(database)
	w.requireOrders()
}
