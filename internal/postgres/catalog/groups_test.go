package catalog_test

import (
	"crypto/md5"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func (n tenant) databaseWithOwnGroups() catalog.Database {
	return catalog.Database{Name: n.Name("@db"), Owner: n.Name("@masters"), Writer: n.Name("@editors"), Reader: n.Name("@viewers")}
}

func TestGroupsOfOtherNamesGiveAccessAndGoWithTheirDatabase(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db := n.databaseWithOwnGroups()
		db.Schemas, db.WritersCreate = []string{"listed"}, true
		n.ensureDatabase(db)
		writer := n.login("@writer", catalog.Write, "@db")
		writer.ActAsGroup = true
		n.ensureRole(writer)
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		n.ensureRole(n.login("@reader", catalog.Read, "@db"))

		n.Login("@app", "@db").Exec("CREATE TABLE t (id serial)")
		session := n.Login("@writer", "@db").Exec("INSERT INTO t DEFAULT VALUES", "CREATE TABLE listed.own ()")
		session.Denied("CREATE TABLE public.own ()")
		assert.Equal(t, []string{"@editors"}, session.Query("SELECT current_user::text"))
		n.Login("@reader", "@db").Exec("TABLE t", "TABLE listed.own").Denied("DELETE FROM t")
		n.Login("@app", "@db").Exec("DELETE FROM listed.own")

		writer.Access[0].Level = catalog.Read
		n.ensureRole(writer)
		assert.Equal(t, []string{"@viewers"}, n.Login("@writer", "@db").Query("SELECT current_user::text"))
		n.succeeds(n.dropDatabase("@db"))
		assert.Equal(t, []string{"role @app", "role @reader", "role @writer"}, n.Existing())
	})
}

func TestOnlyAPrivilegedTenantOpensItsDatabaseToEveryLogin(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.AsAdmin("CREATE ROLE @stranger" + withLogin)
		db := n.database("@db")
		db.PublicConnect = true
		n.failsWith(catalog.NotPrivileged, "publicConnect")(n.tryDatabase(db))

		db.Privileged = true
		n.ensureDatabase(db)
		n.Login("@stranger", "@db").Exec("CREATE TEMPORARY TABLE t ()")

		// Only what was adopted keeps more than is described.
		db.PublicConnect, db.KeepManualChanges = false, true
		n.ensureDatabase(db)
		n.cannotConnect("@stranger", "@db")
	})
}

// handMade is a database, its groups and a reader, with more than any description gives.
func (n tenant) handMade() (catalog.Database, catalog.Role) {
	n.AsAdmin("CREATE ROLE @masters", "CREATE ROLE @editors", "CREATE ROLE @viewers", "CREATE ROLE @auditors",
		"GRANT @masters TO SESSION_USER", "CREATE DATABASE @db OWNER @masters",
		"CREATE ROLE @app CREATEDB CONNECTION LIMIT 9 IN ROLE @viewers, @auditors"+withLogin, "ALTER ROLE @app SET work_mem = '9MB'")
	n.Login(n.Admin, "@db").Exec("SET ROLE @masters", "CREATE TABLE t ()", "GRANT SELECT, TRUNCATE ON t TO @viewers").Close()
	db, app := n.databaseWithOwnGroups(), n.login("@app", catalog.Read, "@db")
	db.Adopt, db.Privileged, db.KeepManualChanges = true, true, true
	app.Adopt, app.Privileged, app.KeepManualChanges = true, true, true
	return db, app
}

func TestAdoptionCanKeepManualChanges(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db, app := n.handMade()
		n.AsAdmin("CREATE ROLE @stranger"+withLogin, "CREATE ROLE @team")
		n.failsWith(catalog.DatabaseNotReady, "@db")(n.tryRole(app))
		assert.Empty(t, n.ensureDatabase(db).Only(catalog.Revoked))
		stranger := app
		stranger.Name = n.Name("@stranger")
		n.failsWith(catalog.NameConflict, "in no group")(n.tryRole(stranger))

		app.MemberOf = []string{n.Name("@team")}
		assert.Empty(t, n.ensureRole(app).Only(catalog.Revoked))
		n.ensureRole(n.login("@migrator", catalog.Owner, "@db"))
		n.Login("@stranger", "@db")
		session := n.Login("@app", "@db").Exec("TRUNCATE t")
		assert.Equal(t, []string{"9MB t 9"},
			session.Query("SELECT concat_ws(' ', current_setting('work_mem'), rolcreatedb, rolconnlimit) FROM pg_roles WHERE rolname = '@app'"))

		// What was asked for is still taken back, and none of that needs a privileged tenant.
		app.MemberOf, app.Access[0].Level, app.Adopt, app.Privileged = nil, catalog.Write, false, false
		n.ensureRole(app)
		assert.Equal(t, []string{"@auditors", "@editors"},
			n.Query("postgres", "SELECT roleid::regrole::text FROM pg_auth_members WHERE member = '@app'::regrole ORDER BY 1"))

		n.succeeds(n.dropDatabase("@db"))
		assert.Equal(t, []string{"role @app", "role @auditors", "role @migrator", "role @stranger", "role @team"}, n.Existing())
	})
}

func TestAnOwnerThatIsAdoptedAsItIsBeforeItsDatabaseLosesNothing(t *testing.T) {
	pgtest.Superuser(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.AsAdmin("CREATE ROLE @app"+withLogin, "CREATE ROLE @team", "CREATE ROLE @aloof NOINHERIT IN ROLE @team"+withLogin, "CREATE DATABASE @db OWNER @app")
		n.Exec("postgres", fmt.Sprintf("ALTER ROLE @app PASSWORD 'md5%x'", md5.Sum([]byte(pgtest.Password+n.Name("@app")))))
		db, app, aloof := n.database("@db"), n.login("@app", catalog.Owner), n.login("@aloof", catalog.Owner)
		db.Adopt, db.Privileged, db.KeepManualChanges = true, true, true
		for _, role := range []*catalog.Role{&app, &aloof} {
			role.Adopt, role.Privileged, role.KeepManualChanges = true, true, true
			n.ensureRole(*role)
		}
		n.ensureDatabase(db)
		assert.Empty(t, n.ensureRole(app))
		// No line of this server's pg_hba takes an md5 hash, so that was replaced.
		assert.Equal(t, []string{"@app"}, n.Login("@app", "@db").Exec("CREATE SCHEMA own").Query("SELECT current_user::text"))
		assert.Equal(t, []string{"false"}, n.Query("postgres", "SELECT rolinherit::text FROM pg_roles WHERE rolname = '@aloof'"))
	})
}

func TestWhatWasNeverAdoptedIsDroppedOnlyForAPrivilegedTenant(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db, app := n.handMade()
		drops := func() [2]error {
			_, ofDatabase := n.server.DropAbandonedDatabase(t.Context(), n.resource("db"), db)
			_, ofRole := n.server.DropAbandonedRole(t.Context(), n.resource("app"), app)
			return [2]error{ofDatabase, ofRole}
		}
		db.Privileged, app.Privileged = false, false
		for _, err := range drops() {
			n.failsWith(catalog.NotPrivileged, "adopt")(nil, err)
		}
		db.Privileged, app.Privileged = true, true
		for range 2 {
			assert.Equal(t, [2]error{}, drops())
			assert.Equal(t, []string{"role @auditors"}, n.Existing())
		}
	})
}

func TestWhatAnotherNamespaceAdoptedIsNotAbandoned(t *testing.T) {
	n := newTenant(t, pgtest.New(t, 18, false))
	db, app := n.handMade()
	n.ensureDatabase(db)
	other := n.in("other").resource("db")
	n.failsWith(catalog.NameConflict, "shop/@db")(n.server.DropAbandonedDatabase(t.Context(), other, db))
	n.failsWith(catalog.NameConflict, "shop/@db")(n.server.DropAbandonedRole(t.Context(), other, app))
	n.Login("@app", "@db")
}
