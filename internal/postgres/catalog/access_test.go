package catalog_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestLevelsCoverPastAndFutureObjectsOfEveryOwner(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db := n.database("@db")
		db.Schemas = []string{"listed"}
		n.ensureDatabase(db)
		n.ensureRole(n.login("@first", catalog.Owner, "@db"))
		n.Login("@first", "@db").Exec("CREATE TABLE past (id serial)", "CREATE TABLE listed.past (id serial)")

		n.ensureRole(n.login("@second", catalog.Owner, "@db"))
		n.ensureRole(n.login("@writes", catalog.Write, "@db"))
		n.ensureRole(n.login("@reads", catalog.Read, "@db"))
		n.Login("@second", "@db").Exec("ALTER TABLE past ADD note text", "CREATE SCHEMA later", "CREATE TABLE later.t (id serial)",
			"SET ROLE NONE", "CREATE SCHEMA personal", "CREATE TABLE personal.t (id serial)")

		first, writes, reads := n.Login("@first", "@db"), n.Login("@writes", "@db"), n.Login("@reads", "@db")
		for _, table := range []string{"past", "listed.past", "later.t", "personal.t"} {
			first.Exec("INSERT INTO "+table+" DEFAULT VALUES", "TRUNCATE "+table)
			writes.Exec("INSERT INTO "+table+" DEFAULT VALUES", "UPDATE "+table+" SET id = 0", "DELETE FROM "+table)
			writes.Denied("DROP TABLE "+table, "TRUNCATE "+table)
			reads.Exec("SELECT FROM "+table, "SELECT FROM "+table+"_id_seq")
			reads.Denied("DELETE FROM "+table, "SELECT nextval('"+table+"_id_seq')")
		}
		writes.Denied("CREATE TABLE mine ()", "CREATE SCHEMA mine")
		assert.Empty(t, n.ensureDatabase(db))
		assert.Subset(t, []string{"@db_owner"}, n.Joined())
	})
}

func TestLoweredAccessIsRevokedAndItsTablesStay(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureDatabase(n.database("@db"))
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		n.Exec("postgres", "CREATE DATABASE @private OWNER @app")
		asOwner := n.Login("@app", "@db").Exec("CREATE TABLE shared ()", "SET ROLE NONE", "CREATE TABLE personal ()",
			"CREATE FUNCTION sudo() RETURNS int SECURITY DEFINER RETURN 1", "RESET ROLE")

		writes := n.login("@app", catalog.Write, "@db")
		n.failsWith(catalog.HandoverBlocked, "public.sudo()")(n.tryRole(writes))
		assert.Error(t, asOwner.Try("SELECT"), "a session that acts as the owner group must end")
		asWriter := n.Login("@app", "@db").Exec("DROP FUNCTION sudo")
		n.ensureRole(writes)
		asWriter.Exec("DELETE FROM shared", "DELETE FROM personal").Denied("DROP TABLE shared", "DROP TABLE personal", "CREATE TABLE t ()")
		assert.Equal(t, []string{"@app"}, n.Query("postgres", "SELECT datdba::regrole::text FROM pg_database WHERE datname = '@private'"))

		n.ensureRole(n.login("@app", catalog.Read, "@db"))
		asReader := n.Login("@app", "@db")
		asReader.Exec("SELECT FROM personal").Denied("DELETE FROM shared", "DELETE FROM personal")

		n.ensureRole(writes)
		asReader.Exec("DELETE FROM shared") // Raising access ends no session.

		n.ensureRole(n.login("@app", catalog.Read))
		n.cannotConnect("@app", "@db")
		assert.Subset(t, []string{"@db_owner"}, n.Joined())
	})
}

func TestTenantsAreKeptApart(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		other := n.in("other")
		n.ensureDatabase(n.database("@db"))
		other.ensureRole(n.login("@app", catalog.Read))
		n.cannotConnect("@app", "@db")

		n.failsWith(catalog.AccessDenied, "@db")(other.tryRole(n.login("@app", catalog.Read, "@db")))
		n.cannotConnect("@app", "@db")

		squatter := n.database("@theirs")
		squatter.Owner = n.Name("@db_owner")
		n.failsWith(catalog.NameConflict, "shop/@db")(other.tryDatabase(squatter))
		n.failsWith(catalog.NameConflict, "shop/@db")(other.tryRole(n.login("@db_reader", catalog.Read)))
	})
}

func TestRoleWaitsForItsDatabaseWithoutDelayingARevocation(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureDatabase(n.database("@old"))
		n.ensureRole(n.login("@app", catalog.Read, "@old"))

		moved := n.login("@app", catalog.Read, "@new")
		assert.True(t, n.failsWith(catalog.DatabaseNotReady, "@new")(n.tryRole(moved)).waiting)
		n.cannotConnect("@app", "@old")

		n.ensureDatabase(n.database("@new"))
		n.ensureRole(moved)
		n.Login("@app", "@new")
	})
}

func TestPublicSchemaOfOlderServersIsClosedToReaders(t *testing.T) {
	n := newTenant(t, pgtest.New(t, 15, true))
	n.ensureDatabase(n.database("@db"))
	n.ensureRole(n.login("@reads", catalog.Read, "@db"))
	n.ensureRole(n.login("@owns", catalog.Owner, "@db"))
	n.Exec("@db", "ALTER SCHEMA public OWNER TO postgres", "GRANT ALL ON SCHEMA public TO PUBLIC")

	n.ensureDatabase(n.database("@db"))

	n.Login("@reads", "@db").Denied("CREATE TABLE t ()")
	n.Login("@owns", "@db").Exec("CREATE TABLE t ()")
}

func TestFormerOwnerCannotDropTheDatabaseFromOutside(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureDatabase(n.database("@db"))
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		outside := n.Login("@app", "postgres").Exec("SET ROLE @db_owner")

		n.ensureRole(n.login("@app", catalog.Read, "@db"))

		assert.Error(t, outside.Try("DROP DATABASE @db"))
		n.Login("@app", "postgres").Denied("SET ROLE @db_owner", "DROP DATABASE @db")
	})
}

func TestAccessCoversMoreTablesThanOneTransactionCanLock(t *testing.T) {
	thousands := 2
	if testenv.Long() {
		thousands = 40 // PostgreSQL 18 locks what it grants on, and has room for fewer locks.
	}
	n := newTenant(t, pgtest.New(t, 18, false))
	db := n.database("@db")
	n.ensureDatabase(db)
	n.ensureRole(n.login("@app", catalog.Owner, "@db"))
	app := n.Login("@app", "@db").Exec("ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM @db_reader",
		fmt.Sprintf(`DO $$ BEGIN FOR i IN 1..%d LOOP
			EXECUTE format('CREATE VIEW v%%s AS SELECT', i); IF i %% 500 = 0 THEN COMMIT; END IF;
		END LOOP; END $$`, thousands*1000))

	n.ensureDatabase(db)

	assert.Equal(t, []string{fmt.Sprint(thousands * 1000)}, app.Query(`SELECT count(*)::text FROM pg_class
		WHERE relnamespace = 'public'::regnamespace AND has_table_privilege('@db_reader', oid, 'SELECT')`))
}
