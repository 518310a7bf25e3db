package catalog_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

const theCluster = "Postgres data/shop"

// onCluster runs a test on both versions, as the superuser that pgsteady is on its own clusters. The database @db has an owner, @app.
func onCluster(t *testing.T, test func(t *testing.T, n tenant, db catalog.Database)) {
	pgtest.Superuser(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db := n.database("@db")
		db.Supply.Cluster = theCluster
		n.ensureDatabase(db)
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		test(t, n, db)
	})
}

func declaring(db catalog.Database, extensions ...catalog.Extension) catalog.Database {
	db.Extensions = extensions
	return db
}

func (n tenant) versionOf(extension string) string {
	n.t.Helper()
	return n.Query("@db", "SELECT extversion FROM pg_extension WHERE extname = '"+extension+"'")[0]
}

func TestATenantGetsWhatTheClusterAllowsAndLearnsWhomToAsk(t *testing.T) {
	onCluster(t, func(t *testing.T, n tenant, db catalog.Database) {
		const ask = "ask the owner of " + theCluster + " to list it in spec.extensions"
		n.failsWith(catalog.NotPrivileged, ask)(n.tryDatabase(declaring(db, catalog.Extension{Name: "earthdistance"})))
		n.failsWith(catalog.ExtensionUnavailable, ask)(n.tryDatabase(declaring(db, catalog.Extension{Name: "timescaledb"})))
		n.failsWith(catalog.ExtensionUnavailable, ask)(n.tryDatabase(declaring(db, catalog.Extension{Name: "wal2json"})))
		n.failsWith(catalog.ExtensionUnavailable, "did you mean vector?")(n.tryDatabase(declaring(db, catalog.Extension{Name: "pgvector"})))

		db.Supply.Allowed, db.Supply.Pending = []string{"earthdistance", "vector", "pageinspect"}, map[string]string{"vector": "the image"}
		db = declaring(db, catalog.Extension{Name: "vector"}, catalog.Extension{Name: "earthdistance"})
		require.True(t, n.failsWith(catalog.WaitingForExtension, "the image")(n.tryDatabase(db)).waiting)
		n.Login("@app", "@db").Exec("SELECT earth()")

		n.failsWith(catalog.NotPrivileged, "another version")(n.tryDatabase(declaring(db, catalog.Extension{Name: "pageinspect", Version: "1.8"})))
		db.Supply.Ready = []string{"wal2json"}
		assert.Empty(t, n.ensureDatabase(declaring(db, catalog.Extension{Name: "wal2json"})), "a database holds nothing of it")
	})
}

func TestAnExtensionHasItsStatedVersionOrFollowsTheImage(t *testing.T) {
	onCluster(t, func(t *testing.T, n tenant, db catalog.Database) {
		db.Privileged = true
		at := func(version string) catalog.Database {
			return declaring(db, catalog.Extension{Name: "pageinspect", Version: version}, catalog.Extension{Name: "citext", Version: "1.4"})
		}
		n.failsWith(catalog.ExtensionUnavailable, "no version 0.1")(n.tryDatabase(at("0.1")))
		n.ensureDatabase(at("1.6"))
		require.Equal(t, "1.6", n.versionOf("pageinspect"))
		assert.Equal(t, []string{`Updated extension "pageinspect" to version 1.8`}, n.ensureDatabase(at("1.8")).Summary())
		n.failsWith(catalog.ExtensionUnavailable, "no update from that to 1.6")(n.tryDatabase(at("1.6")))

		rolling, outside := at(""), at("")
		rolling.Supply.IsRolling, outside.Supply = true, catalog.Supply{}
		assert.Empty(t, n.ensureDatabase(rolling), "a member may have the former image")
		assert.Empty(t, n.ensureDatabase(outside), "somebody else chooses that server's versions")
		rolling.Extensions[0].Version = "1.9"
		n.failsWith(catalog.WaitingForExtension, "waits for a restart")(n.tryDatabase(rolling))

		n.ensureDatabase(at(""))
		assert.Equal(t, n.Query("@db", "SELECT default_version FROM pg_available_extensions WHERE name = 'pageinspect'")[0], n.versionOf("pageinspect"))
		assert.Equal(t, "1.4", n.versionOf("citext"))
	})
}

func TestAScriptCannotReachTheOwnersRoutines(t *testing.T) {
	onCluster(t, func(t *testing.T, n tenant, db catalog.Database) {
		db.Privileged = true
		app := n.Login("@app", "@db").Exec(
			"CREATE FUNCTION mine(int, int) RETURNS bool RETURN true", "CREATE OPERATOR <= (LEFTARG = int, RIGHTARG = int, FUNCTION = mine)",
			"CREATE TABLE t (n int CHECK (mine(n, n)))", "CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int)",
			"CREATE DOMAIN checked AS int CHECK (mine(VALUE, 1))", "CREATE FUNCTION takes(checked) RETURNS int RETURN 1")
		db = declaring(db, catalog.Extension{Name: "pg_buffercache"})

		other := n.Login("@app", "@db").Exec("BEGIN", "CREATE PROCEDURE late() LANGUAGE sql AS ''")
		n.failsWith(catalog.Locked, "still open")(n.tryDatabase(db))
		other.Exec("COMMIT")

		// This trigger stands for a script that looks them up.
		n.Exec("@db", "CREATE SCHEMA watch CREATE TABLE seen (name text)", `CREATE FUNCTION watch.note() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN
			INSERT INTO watch.seen SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname !~ '^pg_buffercache'
			UNION ALL SELECT oprname FROM pg_operator WHERE oprnamespace = 'public'::regnamespace 
			UNION ALL SELECT typname FROM pg_type WHERE typnamespace = 'public'::regnamespace AND typtype = 'd' UNION ALL SELECT 'the script'; END$$`,
			"CREATE EVENT TRIGGER note ON ddl_command_end WHEN TAG IN ('CREATE EXTENSION') EXECUTE FUNCTION watch.note()")
		assert.Equal(t, []string{`Created extension "pg_buffercache"`}, n.ensureDatabase(db).Summary())
		assert.Equal(t, []string{"the script"}, n.Query("@db", "SELECT name FROM watch.seen"))
		app.Exec("SELECT public.total(1), public.takes(1::public.checked), 1 OPERATOR(public.<=) 2", "CALL public.late()", "INSERT INTO t VALUES (1)")
		assert.Empty(t, n.Query("@db", "SELECT nspname::text FROM pg_namespace WHERE nspname ~ 'aside'"))
	})
}

func TestOnlyCronJobsCanLogInAsTheOwnerGroup(t *testing.T) {
	onCluster(t, func(t *testing.T, n tenant, db catalog.Database) {
		const login = "SELECT rolcanlogin || ' ' || rolconnlimit FROM pg_roles WHERE rolname = '@db_owner'"
		withCron := declaring(db, catalog.Extension{Name: "pg_cron"})
		withCron.Supply.Ready = []string{"pg_cron"}
		_, _ = n.tryDatabase(withCron) // This server need not have the extension itself.
		require.Equal(t, []string{"true 0"}, n.Query("postgres", login))

		n.Login("@app", "@db").Exec("ALTER ROLE CURRENT_USER PASSWORD '" + pgtest.Password + "'").Denied("ALTER ROLE CURRENT_USER CONNECTION LIMIT 1")
		n.cannotConnect("@db_owner", "@db")
		assert.Empty(t, n.ensureDatabase(db), "its jobs outlast the declaration")

		n.AsAdmin("ALTER ROLE @db_owner CONNECTION LIMIT 5")
		n.ensureDatabase(db)
		assert.Equal(t, []string{"false 5"}, n.Query("postgres", login))
	})
}

func TestRenamingItsSchemaBringsNoRoutineWithinAScriptsReach(t *testing.T) {
	onCluster(t, func(t *testing.T, n tenant, db catalog.Database) {
		db.Privileged = true
		n.ensureDatabase(declaring(db, catalog.Extension{Name: "pageinspect", Schema: "tools", Version: "1.6"}))
		n.Exec("@db", "CREATE SCHEMA watch CREATE TABLE seen (schema text)", `CREATE FUNCTION watch.note() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN
			INSERT INTO watch.seen SELECT pronamespace::regnamespace FROM pg_proc WHERE proname = 'mine'; END$$`,
			"CREATE EVENT TRIGGER note ON ddl_command_end WHEN TAG IN ('ALTER EXTENSION') EXECUTE FUNCTION watch.note()")
		app := n.Login("@app", "@db").Exec("CREATE FUNCTION tools.mine() RETURNS int RETURN 1", "BEGIN", "ALTER SCHEMA tools RENAME TO moved")
		var committing sync.WaitGroup
		committing.Go(func() {
			app.Exec(`DO $$BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE relation = 'pg_proc'::regclass AND mode = 'ShareRowExclusiveLock') LOOP
				PERFORM pg_sleep(0.01); END LOOP; END$$`, "COMMIT")
		})
		_, _ = n.tryDatabase(declaring(db, catalog.Extension{Name: "pageinspect", Version: "1.8"}))
		committing.Wait()
		n.ensureDatabase(declaring(db, catalog.Extension{Name: "pageinspect", Version: "1.8"}))
		assert.Regexp(t, `^\[pgsteady_aside_\d+\]$`, n.Query("@db", "SELECT schema FROM watch.seen"))
	})
}
