package catalog_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/pgdrop"
)

func TestLoserOfAConflictChangesAndDropsNothing(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db, app := n.application()
		n.ensureDatabase(db)
		n.ensureRole(app)
		n.Login("@app", "@db").Exec("COMMENT ON DATABASE @db IS 'mine now'")
		want := n.state()

		sibling, staging := n, n
		sibling.id.Name, staging.id.Installation = "sibling", "staging"
		db.Adopt, db.Privileged, app.Adopt, app.Privileged = true, true, true, true
		for _, loser := range []tenant{sibling, staging, n.in("other")} {
			n.failsWith(catalog.NameConflict, "PostgresDatabase shop/@db")(loser.tryDatabase(db))
			n.failsWith(catalog.NameConflict, "PostgresRole shop/@app")(loser.tryRole(app))
			assert.Empty(t, n.succeeds(loser.dropDatabase("@db")))
			assert.Empty(t, n.succeeds(loser.dropRole("@app")))
		}
		assert.Empty(t, n.succeeds(n.dropRole("@db_owner")))
		assert.Equal(t, want, n.state())
	})
}

func TestOneOfTwoRacingResourcesWins(t *testing.T) {
	n := newTenant(t, pgtest.New(t, 18, false))
	var group sync.WaitGroup
	errs := make([]error, 2)
	for i, namespace := range []string{"a", "b"} {
		group.Go(func() { _, errs[i] = n.in(namespace).tryDatabase(n.database("@db")) })
	}
	group.Wait()
	assert.NotEqual(t, errs[0] == nil, errs[1] == nil, errs)
}

func TestWhatWasMadeByHandConflictsUnlessAdopted(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.AsAdmin("CREATE ROLE @legacy"+withLogin, "CREATE ROLE @report"+withLogin, "CREATE ROLE @stranger"+withLogin)
		n.Exec("postgres", "CREATE DATABASE @db OWNER @legacy")
		n.Login("@legacy", "@db").Exec("CREATE SCHEMA old", "CREATE TABLE old.t (id serial)", "GRANT USAGE ON SCHEMA old TO @report")
		db, legacy := n.database("@db"), n.login("@legacy", catalog.Owner, "@db")

		n.failsWith(catalog.NameConflict, "adopt")(n.tryDatabase(db))
		n.failsWith(catalog.NameConflict, "adopt")(n.tryRole(legacy))
		n.succeeds(n.dropDatabase("@db"))
		n.succeeds(n.dropRole("@legacy"))
		assert.Equal(t, []string{"database @db", "role @legacy", "role @report", "role @stranger"}, n.Existing())

		db.Adopt, db.Privileged, legacy.Adopt, legacy.Privileged = true, true, true, true
		assert.Len(t, n.ensureDatabase(db).Only(catalog.Adopted), 1)
		n.Login("@legacy", "@db").Exec("CREATE TABLE new ()")
		n.Login("@report", "@db")
		n.cannotConnect("@stranger", "@db")
		n.ensureRole(n.login("@app", catalog.Write, "@db"))
		n.Login("@app", "@db").Exec("INSERT INTO old.t DEFAULT VALUES", "DELETE FROM new")

		assert.Len(t, n.ensureRole(legacy).Only(catalog.Adopted), 1)
		assert.Empty(t, n.ensureDatabase(n.database("@db")), "adopt is no longer needed")
		n.succeeds(n.dropRole("@legacy"))
		n.Login("@app", "@db").Exec("INSERT INTO old.t DEFAULT VALUES")
	})
}

func TestAdministratorsOwnDatabaseCanBeAdopted(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.AsAdmin("CREATE DATABASE @db")
		n.Login(n.Admin, "@db").Exec("CREATE TABLE t (id serial)")
		db := n.database("@db")
		db.Adopt, db.Privileged = true, true

		n.ensureDatabase(db)
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))

		n.Login("@app", "@db").Exec("INSERT INTO t DEFAULT VALUES", "CREATE TABLE u ()").
			Denied("CREATE TRIGGER mine BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()")
	})
}

func TestStrangerUnderOurOldNameIsNeverDropped(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureDatabase(n.database("@db"))
		n.Exec("postgres", "DROP DATABASE @db WITH (FORCE)")
		n.AsAdmin("CREATE DATABASE @db")

		n.failsWith(catalog.NameConflict, "@db")(n.tryDatabase(n.database("@db")))
		n.succeeds(n.dropDatabase("@db"))
		assert.Equal(t, []string{"database @db"}, n.Existing())
	})
}

func TestSharedOwnerGoesWithItsLastDatabase(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		one, two := n.database("@one"), n.database("@two")
		one.Owner, two.Owner = n.Name("@team"), n.Name("@team")
		n.ensureDatabase(one)
		n.ensureDatabase(two)
		n.ensureRole(n.login("@app", catalog.Owner, "@one"))
		assert.Empty(t, n.ensureDatabase(two))
		n.failsWith(catalog.NameConflict, "cannot be changed")(n.tryDatabase(n.database("@one")))

		n.succeeds(n.dropDatabase("@one"))
		assert.Empty(t, n.ensureDatabase(two))
		n.succeeds(n.dropDatabase("@two"))
		assert.Equal(t, []string{"role @app"}, n.Existing())
	})
}

func TestRestoredServerTakesOverTheMarksOfItsSource(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db, app := n.application()
		n.ensureDatabase(db)
		n.ensureRole(app)

		clone := n.in("clones")
		clone.id.Installation, clone.id.Inherit = "clone", true
		n.failsWith(catalog.NameConflict, "shop/@db")(clone.tryDatabase(db))

		db.Privileged, app.Privileged, app.Password.Text = true, true, "the clone's own"
		assert.Empty(t, clone.ensureDatabase(db).Summary())
		assert.Equal(t, []string{n.Name(`Altered password of role "@app"`)}, clone.ensureRole(app).Summary())
		n.failsWith(catalog.NameConflict, "clones/@db")(clone.in("late").tryDatabase(db))
	})
}

func TestObjectsPassOnlyToAnOwnerOfTheSameNamespace(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureDatabase(n.database("@db"))
		n.in("other").ensureDatabase(n.database("@foreign"))
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		n.Login("@app", "@db").Exec("SET ROLE NONE", "CREATE TABLE personal ()")
		n.Exec("@foreign", "CREATE TABLE stray ()", "ALTER TABLE stray OWNER TO @app",
			"ALTER DEFAULT PRIVILEGES FOR ROLE @app GRANT SELECT ON TABLES TO @db_reader")

		blocked := n.failsWith(catalog.DropBlocked, "public.stray")(n.dropRole("@app"))
		assert.Equal(t, []pgdrop.Blocker{{Kind: pgdrop.OwnedObject, Name: "table public.stray", Database: n.Name("@foreign")}}, blocked.blockers)

		n.Exec("@foreign", "ALTER TABLE stray OWNER TO @foreign_owner")
		assert.Len(t, n.succeeds(n.dropRole("@app")).Only(catalog.Dropped), 1)
		assert.Equal(t, []string{"@db_owner"}, n.Query("@db", "SELECT tableowner FROM pg_tables WHERE tablename = 'personal'"))
		assert.Len(t, n.succeeds(n.dropDatabase("@db")).Only(catalog.Dropped), 4)
		assert.Empty(t, n.succeeds(n.dropDatabase("@db")))
	})
}

func TestDryRunChangesNothingAndShowsWhatARunSends(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		dry := n
		dry.server = n.server.DryRun()
		db, app := n.application()
		for _, call := range []func(tenant) (catalog.Changes, error){
			func(n tenant) (catalog.Changes, error) { return n.tryDatabase(db) },
			func(n tenant) (catalog.Changes, error) { return n.tryRole(app) },
			func(n tenant) (catalog.Changes, error) { return n.tryRole(n.login("@app", catalog.Read, "@db")) },
			func(n tenant) (catalog.Changes, error) { return n.dropRole("@app") },
			func(n tenant) (catalog.Changes, error) { return n.dropDatabase("@db") },
		} {
			sent := len(n.wire.Commands())
			planned := n.succeeds(call(dry))
			assert.Empty(t, n.wire.Commands()[sent:])
			assert.NotEmpty(t, planned)
			assert.Equal(t, n.succeeds(call(n)).Summary(), planned.Summary())
		}
	})
}

func TestRoleMadeByHandUnderADerivedNameStaysUntouched(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.AsAdmin("CREATE ROLE @db_writer" + withLogin)

		n.failsWith(catalog.NameConflict, "@db_writer")(n.tryDatabase(n.database("@db")))
		n.succeeds(n.dropDatabase("@db"))

		assert.Empty(t, n.wire.Commands())
		assert.Equal(t, []string{"role @db_writer"}, n.Existing())
	})
}

func TestAdoptedOwnerOutlivesItsDatabase(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.AsAdmin("CREATE ROLE @legacy" + withLogin)
		n.Exec("postgres", "CREATE DATABASE @db OWNER @legacy", "CREATE DATABASE @unmanaged OWNER @legacy")
		n.ensureDatabase(catalog.Database{Name: n.Name("@db"), Owner: n.Name("@legacy"), Adopt: true, Privileged: true})
		elsewhere := n.Login("@legacy", "@unmanaged")

		n.succeeds(n.dropDatabase("@db"))

		elsewhere.Exec("CREATE TABLE t ()")
		n.Login("@legacy", "@unmanaged")
		assert.Equal(t, []string{"database @unmanaged", "role @legacy"}, n.Existing())
		assert.Empty(t, n.Joined())
		assert.Empty(t, n.Query("postgres", "SELECT description FROM pg_shdescription WHERE objoid = '@legacy'::regrole"))
	})
}

func TestGuardStopsEveryChangeAndIsNotAskedAtRest(t *testing.T) {
	n := newTenant(t, pgtest.New(t, 18, false))
	db, app := n.application()
	n.ensureDatabase(db)
	n.ensureRole(app)
	sent, stale := len(n.wire.Commands()), errors.New("stale")
	n.server = n.server.Guarded(func(context.Context) error { return stale })
	stopped := func(_ catalog.Changes, err error) { assert.Same(t, stale, err) }

	n.ensureDatabase(db)
	n.ensureRole(app)
	stopped(n.tryDatabase(n.database("@new")))
	stopped(n.tryRole(n.login("@app", catalog.Read, "@db")))
	stopped(n.dropRole("@app"))
	stopped(n.dropDatabase("@db"))

	assert.Empty(t, n.wire.Commands()[sent:])
}
