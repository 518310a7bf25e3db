package catalog_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

// state is all that the catalog says about a test's objects, without OIDs and salts.
func (n tenant) state() []string {
	n.t.Helper()
	const sorted = `ARRAY(SELECT unnest(acl)::text ORDER BY 1)`
	return append(n.Query("postgres", `
		SELECT concat_ws(' ', rolname, rolsuper, rolinherit, rolcreatedb, rolcanlogin, rolconnlimit, rolpassword IS NULL,
		                 coalesce(rolvaliduntil, 'infinity'), regexp_replace(shobj_description(oid, 'pg_authid'), '"oid":\d+', 'oid'))
		FROM pg_authid WHERE starts_with(rolname, '@')
		UNION SELECT concat_ws(' ', member::regrole, roleid::regrole, admin_option) FROM pg_auth_members
		      WHERE starts_with(roleid::regrole::text, '@') OR starts_with(member::regrole::text, '@')
		UNION SELECT concat_ws(' ', setrole::regrole, setdatabase = 0, unnest(setconfig)) FROM pg_db_role_setting
		      WHERE starts_with(setrole::regrole::text, '@')
		UNION SELECT concat_ws(' ', datname, datdba::regrole, datallowconn, `+sorted+`)
		      FROM pg_database, coalesce(datacl) acl WHERE starts_with(datname, '@') ORDER BY 1`),
		n.Query("@db", `
		SELECT concat_ws(' ', name, owner::regrole, `+sorted+`) FROM (
			SELECT nspname::text, nspowner, nspacl FROM pg_namespace WHERE nspname !~ '^pg_'
			UNION ALL SELECT relname, relowner, relacl FROM pg_class WHERE oid >= 16384
			UNION ALL SELECT defaclobjtype::text, defaclrole, defaclacl FROM pg_default_acl
			UNION ALL SELECT extname, extowner, NULL FROM pg_extension) o(name, owner, acl) ORDER BY 1`)...)
}

func (n tenant) application() (catalog.Database, catalog.Role) {
	db, app := n.database("@db"), n.login("@app", catalog.Owner, "@db")
	db.Schemas, db.Extensions = []string{"invoices"}, []catalog.Extension{{Name: "tcn"}}
	app.ConnectionLimit, app.Parameters = new(int32(5)), map[string]string{"work_mem": "8MB"}
	return db, app
}

func TestChangesByHandAreRepairedAndReported(t *testing.T) {
	edits := []struct{ database, statement, reported string }{
		{"@db", "REVOKE ALL ON t FROM @db_reader", "Granted SELECT on table public.t"},
		{"@db", "GRANT INSERT ON t TO @db_reader", "Revoked INSERT on table public.t"},
		{"@db", "ALTER DEFAULT PRIVILEGES FOR ROLE @app REVOKE ALL ON TABLES FROM @db_writer", "future tables"},
		{"@db", "DROP SCHEMA invoices", `Created schema "invoices"`},
		{"@db", "ALTER SCHEMA invoices OWNER TO @stranger", `Altered owner of schema "invoices"`},
		{"@db", "REVOKE ALL ON SCHEMA invoices FROM @db_owner", `Granted USAGE, CREATE on schema "invoices"`},
		{"@db", "DROP EXTENSION tcn", `Created extension "tcn"`},
		{"@db", "DROP OWNED BY @db_reader; DROP ROLE @db_reader", `Created role "@db_reader"`},
		{"@db", "DROP OWNED BY @app; DROP ROLE @app", `Created role "@app"`},
		{"postgres", "GRANT CONNECT ON DATABASE @db TO PUBLIC", "from PUBLIC"},
		{"postgres", "ALTER DATABASE @db OWNER TO @stranger", `Altered owner of database "@db"`},
		{"postgres", "ALTER DATABASE @db ALLOW_CONNECTIONS false", `Altered database "@db"`},
		{"postgres", "ALTER ROLE @db_writer LOGIN", `Altered role "@db_writer"`},
		{"postgres", "ALTER ROLE @app NOLOGIN NOINHERIT CREATEDB CONNECTION LIMIT 1 VALID UNTIL '2000-01-01'", `Altered role "@app"`},
		{"postgres", "ALTER ROLE @app RESET ALL; ALTER ROLE @app SET jit = off", "parameter jit"},
		{"admin", "REVOKE @db_owner FROM @app", "Granted membership"},
		{"admin", "GRANT @db_owner TO @app WITH ADMIN OPTION", "Revoked membership"},
		{"admin", "GRANT @stranger TO @app, @db_reader", "Revoked membership"},
	}
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db, app := n.application()
		n.ensureDatabase(db)
		n.ensureRole(app)
		n.AsAdmin("CREATE ROLE @stranger")
		n.Login("@app", "@db").Exec("CREATE TABLE t ()").Close()
		want := n.state()

		for _, edit := range edits {
			if edit.database == "admin" {
				n.AsAdmin(edit.statement)
			} else {
				n.Exec(edit.database, edit.statement)
			}
			changes := append(n.ensureDatabase(db), n.ensureRole(app)...)
			assert.Contains(t, strings.Join(changes.Summary(), "\n"), n.Name(edit.reported))
		}
		assert.Equal(t, want, n.state())
	})
}

func TestDatabaseDroppedByHandIsReportedAsLost(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db, app := n.application()
		assert.Empty(t, n.ensureDatabase(db).Only(catalog.Recreated))
		n.ensureRole(app)
		want := n.state()

		n.Exec("postgres", "UPDATE pg_database SET datconnlimit = -2 WHERE datname = '@db'")
		n.failsWith(catalog.HalfDropped, "DROP DATABASE")(n.tryDatabase(db))
		n.Exec("postgres", "DROP DATABASE @db WITH (FORCE)")
		n.failsWith(catalog.DatabaseNotReady, "@db")(n.tryRole(app))

		assert.Len(t, n.ensureDatabase(db).Only(catalog.Recreated), 1)
		n.ensureRole(app)
		assert.Equal(t, want, n.state())
	})
}

func TestLostDatabaseIsStillDeletedWithItsRoles(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		for _, loss := range []string{"DROP DATABASE @db WITH (FORCE)", "UPDATE pg_database SET datconnlimit = -2 WHERE datname = '@db'"} {
			n := newTenant(t, e.Fresh())
			require.NoError(t, create(n))
			n.server.Close()
			n.Exec("postgres", loss)

			n.succeeds(n.dropDatabase("@db"))
			n.succeeds(n.dropRole("@app"))
			assert.Empty(t, n.Existing())
		}
	})
}

func TestServerReplacedByAnEmptyOneIsRebuilt(t *testing.T) {
	var servers catalog.Servers
	defer servers.Close()
	n := newTenant(t, pgtest.New(t, 15, false))
	db, app := n.application()
	connect := func() {
		var err error
		n.server, err = servers.Get("production", n.Config())
		require.NoError(t, err)
	}
	connect()
	n.ensureDatabase(db)
	n.ensureRole(app)
	first := n.server
	connect()
	require.Same(t, first, n.server)

	empty, err := testenv.StartPostgres(t.Context(), 15)
	testenv.Require(t, err)
	defer empty.Stop()
	n.Env = pgtest.On(t, empty, 15, false)
	connect()

	assert.Contains(t, n.ensureDatabase(db).Summary(), `Created database "`+db.Name+`"`)
	assert.Contains(t, n.ensureRole(app).Summary(), `Created role "`+app.Name+`"`)
	n.Login(app.Name, db.Name).Exec("CREATE TABLE invoices.t ()")

	empty.Stop()
	assert.True(t, n.failsWith(catalog.ServerUnreachable, db.Name)(n.tryDatabase(db)).waiting)
	n.failsWith(catalog.ServerUnreachable, app.Name)(n.dropRole(app.Name))
}

func TestRemovingSchemasAndExtensionsDropsNothing(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		require.NoError(t, create(n))
		app := n.Login("@app", "@db").Exec("CREATE TABLE invoices.t AS SELECT 'row' AS v")

		assert.Empty(t, n.ensureDatabase(n.database("@db")))

		assert.Equal(t, []string{"row"}, app.Query("SELECT v FROM invoices.t, pg_extension WHERE extname = 'tcn'"))
	})
}

func TestLockedDatabaseHoldsUpNoOther(t *testing.T) {
	n := newTenant(t, pgtest.New(t, 18, false))
	db, app := n.application()
	n.ensureDatabase(db)
	n.ensureRole(app)
	holder := n.Login("@app", "@db").Exec("CREATE TABLE t ()", "REVOKE ALL ON t FROM @db_reader", "BEGIN", "ALTER TABLE t RENAME TO u")

	assert.True(t, n.failsWith(catalog.Locked, "public.t")(n.tryDatabase(db)).waiting)

	// More callers wait for the locked database than the pool has connections.
	config := n.Config()
	config.MaxConnections, config.LockTimeout, config.StatementTimeout = 2, time.Hour, time.Hour
	patient, err := catalog.Open(config)
	require.NoError(t, err)
	defer patient.Close()
	n.server = patient
	var waiters sync.WaitGroup
	t.Cleanup(waiters.Wait)
	for _, name := range []string{"@app", "@second", "@third"} {
		waiters.Go(func() {
			_, err := n.tryRole(n.login(name, catalog.Owner, "@db"))
			assert.NoError(t, err)
		})
	}
	n.Await("SELECT FROM pg_stat_activity WHERE datname = '@db' AND wait_event_type = 'Lock'")
	n.Await("SELECT FROM pg_roles WHERE rolname IN ('@second', '@third') HAVING count(*) = 2")

	assert.NotEmpty(t, n.ensureDatabase(n.database("@other")))
	n.succeeds(n.dropDatabase("@other"))

	holder.Exec("ROLLBACK")
	waiters.Wait()
	assert.Empty(t, n.ensureDatabase(db))
}
