package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestAReaderCallsOnlyWhatCanDoNoMoreThanItself(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		shop := n.database("@shop")
		n.ensureDatabase(shop)
		n.ensureRole(n.login("@owner", catalog.Owner, "@shop"))
		n.ensureRole(n.login("@writer", catalog.Write, "@shop"))
		const definer = " SECURITY DEFINER LANGUAGE sql AS 'DELETE FROM public.orders; SELECT 1'"
		owner := n.Login("@owner", "@shop").Exec("CREATE TABLE orders AS SELECT 7 id", "CREATE FUNCTION earlier() RETURNS int"+definer,
			"CREATE FUNCTION private() RETURNS int"+definer, "REVOKE EXECUTE ON FUNCTION private FROM PUBLIC",
			"CREATE FUNCTION step(int, int) RETURNS int"+definer, "CREATE AGGREGATE purging(int) (sfunc = step, stype = int, initcond = 0)",
			"CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT 2 * n'")

		// No pass comes between a function's creation and its first call.
		n.ensureRole(n.login("@reader", catalog.Read, "@shop"))
		owner.Exec("CREATE FUNCTION later() RETURNS int"+definer, "CREATE FUNCTION thrice(n int) RETURNS int LANGUAGE sql AS 'SELECT 3 * n'",
			"SET ROLE NONE", "CREATE PROCEDURE own() SECURITY DEFINER LANGUAGE sql AS 'DELETE FROM public.orders'", "RESET ROLE")
		reader, writer := n.Login("@reader", "@shop"), n.Login("@writer", "@shop")
		forbidden := []string{"SELECT earlier()", "SELECT later()", "CALL own()", "SELECT purging(1)"}
		reader.Exec("SELECT twice(1)").Denied(forbidden...)
		writer.Exec("BEGIN", "SELECT thrice(1)").Exec(forbidden...).Exec("ROLLBACK").Denied("SELECT private()")

		require.Empty(t, n.ensureDatabase(shop).Summary(), "opening a new function is no repair")
		reader.Exec("SELECT thrice(1)").Denied(forbidden...)
		require.Equal(t, []string{"7"}, reader.Query("SELECT id::text FROM orders"))

		owner.Exec("ALTER FUNCTION twice SECURITY DEFINER", "GRANT EXECUTE ON FUNCTION later TO @shop_reader")
		n.ensureDatabase(shop)
		reader.Exec("SELECT later()").Denied("SELECT twice(1)")
	})
}

func TestCreateroleIsWithheldWhereItCouldForgeAMark(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureRole(n.login("@victim", catalog.Owner))
		forger := n.login("@forger", catalog.Owner)
		n.ensureRole(forger)
		n.Exec("postgres", "ALTER ROLE @forger CREATEROLE")
		forger.Privileged, forger.Attributes = true, []catalog.Attribute{catalog.CreateRole}
		if e.Major < 16 {
			n.failsWith(catalog.InvalidSpec, "createrole")(n.tryRole(forger))
		} else {
			n.ensureRole(forger)
		}
		n.Login("@forger", "postgres").Denied("COMMENT ON ROLE @victim IS 'pgsteady:{}'")
	})
}
