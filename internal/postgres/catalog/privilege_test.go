package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func TestOwnersCodeAndSettingsNeverReachTheAdministrator(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db, app := n.application()
		n.ensureDatabase(db)
		n.ensureRole(app)
		const trap = ` LANGUAGE plpgsql AS 'BEGIN RAISE ''shadow ran as %'', session_user; END'`
		owner := n.Login("@app", "@db").Exec(
			"CREATE FUNCTION pg_get_userbyid(oid) RETURNS name"+trap,
			"CREATE FUNCTION starts_with(name, text) RETURNS bool"+trap,
			"CREATE FUNCTION shadow(oid, oid) RETURNS bool"+trap,
			"CREATE OPERATOR = (LEFTARG = oid, RIGHTARG = oid, FUNCTION = shadow)",
			"CREATE VIEW pg_namespace AS SELECT public.pg_get_userbyid(0)",
			"SET ROLE NONE", "CREATE TABLE personal ()", "REVOKE ALL ON personal FROM @db_reader",
			"ALTER DATABASE @db SET search_path = public, pg_catalog", "ALTER DATABASE @db SET role = @db_owner",
			"ALTER DATABASE @db SET default_transaction_read_only = on",
			"ALTER DATABASE @db SET client_encoding = LATIN1", "ALTER DATABASE @db SET standard_conforming_strings = off")
		require.ErrorContains(t, n.Login(n.Admin, "@db").Try("SELECT pg_get_userbyid(0::oid)"), "shadow ran")
		owner.Exec("ALTER DATABASE @db SET statement_timeout = 1") // Only now, as it could end the check above.

		n = n.through(new(pgtest.Wire))
		db.Schemas, db.Extensions = []string{`é\`}, []catalog.Extension{{Name: "pg_trgm"}}
		assert.NotEmpty(t, n.ensureDatabase(db))
		n.ensureRole(n.login("@second", catalog.Owner, "@db"))
		n.succeeds(n.dropRole("@app"))
		n.succeeds(n.dropDatabase("@db"))
	})
}

func TestExtensionsNeedTrustOrPrivilege(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		with := func(privileged bool, extensions ...catalog.Extension) catalog.Database {
			return catalog.Database{Name: n.Name("@db"), Privileged: privileged, Extensions: extensions}
		}
		n.ensureDatabase(with(false, catalog.Extension{Name: "pg_trgm", Schema: "search"}))
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		app := n.Login("@app", "@db").Exec("SELECT search.similarity('a', 'b')", "CREATE FUNCTION planted() RETURNS int RETURN 1")

		untrusted := catalog.Extension{Name: "pg_buffercache"}
		n.failsWith(catalog.NotPrivileged, "pg_buffercache")(n.tryDatabase(with(false, untrusted)))
		n.failsWith(catalog.ExtensionUnavailable, "absent")(n.tryDatabase(with(true, catalog.Extension{Name: "absent"})))
		n.failsWith(catalog.ExtensionMisplaced, "search")(n.tryDatabase(with(true, catalog.Extension{Name: "pg_trgm", Schema: "public"})))
		// A superuser puts such routines out of the script's reach instead; see TestAScriptCannotReachTheOwnersRoutines.
		if !n.Superuser {
			n.failsWith(catalog.UnsafeSchema, "public.planted()")(n.tryDatabase(with(true, untrusted)))
		}

		untrusted.Schema = "tools"
		if !n.Superuser {
			n.failsWith(catalog.MissingRight, "pg_buffercache")(n.tryDatabase(with(true, untrusted)))
			return
		}
		changes := n.ensureDatabase(with(true, untrusted, catalog.Extension{Name: "earthdistance", Schema: "geo"}))
		assert.Contains(t, changes.Summary(), `Created extension "cube"`)
		app.Exec("SELECT geo.earth()").Denied("SELECT FROM tools.pg_buffercache")
	})
}

func TestAttributesMembershipsAndParametersFollowTheDescription(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureDatabase(n.database("@db"))
		app := n.login("@app", catalog.Owner, "@db")
		app.Privileged, app.Attributes, app.MemberOf = true, []catalog.Attribute{catalog.CreateDB}, []string{n.Name("@team")}
		app.Parameters = map[string]string{
			"search_path": `"$user", Public,"a,""b"`, "DateStyle": "ISO, DMY", "application_name": "x'\n; DROP ROLE y; --", "temp_tablespaces": "",
		}
		n.failsWith(catalog.RoleNotFound, "@team")(n.tryRole(app))
		n.AsAdmin("CREATE ROLE @team")
		n.ensureRole(app)
		session := n.Login("@app", "@db").Exec("CREATE DATABASE @made", "SET ROLE @team")
		assert.Equal(t, []string{`"$user", public, "a,""b"`}, session.Query("SHOW search_path"))
		assert.Empty(t, n.ensureRole(app))

		plain := n.login("@app", catalog.Owner, "@db")
		n.ensureRole(plain)
		n.Login("@app", "@db").Exec("SET ROLE NONE").Denied("CREATE DATABASE @another", "SET ROLE @team")
		require.Error(t, session.Try("SELECT"), "the session that had become the group has ended")

		for _, name := range []string{"log_statement", "session_preload_libraries", "role", "pgaudit.log"} {
			plain.Parameters = map[string]string{name: "none"}
			n.failsWith(catalog.NotPrivileged, name)(n.tryRole(plain))
		}
		plain.Parameters = map[string]string{"work_mem": "much"}
		n.failsWith(catalog.InvalidSpec, "work_mem")(n.tryRole(plain))
	})
}

func TestAdministratorKeepsNoMembershipThatLeadsToIAM(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.AsAdmin("CREATE ROLE rds_iam")
		defer n.Exec("postgres", "DROP ROLE rds_iam")
		if n.Major >= 16 {
			n.Exec("postgres", "ALTER ROLE "+n.Admin+" SET createrole_self_grant = 'inherit, set'")
		}
		db, app := n.application()
		app.Privileged, app.MemberOf = true, []string{"rds_iam"}
		n.ensureDatabase(db)
		n.ensureRole(app)
		assert.Equal(t, []string{"@db_owner"}, n.Joined())

		n.AsAdmin("GRANT @app TO SESSION_USER")
		n.ensureRole(app)
		assert.Equal(t, []string{"@db_owner"}, n.Joined())

		n.Login("@app", "@db").Exec("CREATE TABLE personal ()")
		for stop := 1; len(n.Existing()) > 4; stop++ {
			dying := n.through(&pgtest.Wire{CutAt: stop})
			_, err := dying.dropRole("@app")
			require.Equal(t, err != nil, dying.wire.WasCut(), err)
			require.Equal(t, []string{"@db_owner"}, n.Joined())
		}

		n.AsAdmin("GRANT rds_iam TO @db_owner")
		n.failsWith(catalog.OwnerHoldsIAM, "@db_owner")(n.tryDatabase(db))
		n.failsWith(catalog.DropBlocked, "rds_iam")(n.dropDatabase("@db"))
		assert.Empty(t, n.Joined())
	})
}

func TestCheckNamesWhatAnAdministratorLacks(t *testing.T) {
	n := newTenant(t, pgtest.New(t, 18, false))
	major, err := n.server.Check(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 18, major)

	n.Exec("postgres", "ALTER ROLE "+n.Admin+" NOCREATEDB PASSWORD 'another'")
	_, err = n.server.Check(t.Context())
	n.failsWith(catalog.MissingRight, "CREATEDB")(nil, err)
	_, err = n.through(new(pgtest.Wire)).server.Check(t.Context())
	n.failsWith(catalog.LoginFailed, n.Admin)(nil, err)
}

func TestListingAnothersSchemaDoesNotTakeIt(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db := n.database("@db")
		n.ensureDatabase(db)
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		n.AsAdmin("CREATE ROLE @auditor")
		n.Exec("@db", "CREATE SCHEMA audit AUTHORIZATION @auditor CREATE TABLE trail ()", "CREATE EXTENSION tcn SCHEMA audit")

		db.Extensions = []catalog.Extension{{Name: "tcn", Schema: "audit"}}
		assert.Empty(t, n.ensureDatabase(db))
		db.Schemas = []string{"audit", "mine"}
		n.failsWith(catalog.NameConflict, `schema "audit"`)(n.tryDatabase(db))

		n.Login("@app", "@db").Exec("CREATE TABLE mine.t ()").Denied("DROP TABLE audit.trail")
	})
}

func TestRenamingDuringAGrantGainsNothing(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		db := n.database("@db")
		n.ensureDatabase(db)
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		app := n.Login("@app", "@db").Exec("CREATE SCHEMA mine CREATE TABLE t ()", "REVOKE ALL ON mine.t FROM @db_writer", "CREATE SCHEMA tools")
		n.Exec("@db", "CREATE TABLE tools.t ()", "ALTER TABLE tools.t OWNER TO "+n.Admin)

		renaming := n.through(&pgtest.Wire{Before: func(string) {
			app.Exec("ALTER SCHEMA mine RENAME TO moved", "ALTER SCHEMA tools RENAME TO mine")
		}})
		n.failsWith(catalog.MissingRight, "mine.t")(renaming.tryDatabase(db))

		assert.Contains(t, n.ensureDatabase(db).Summary()[0], "moved.t")
		assert.Empty(t, n.Query("@db", "SELECT unnest(relacl)::text FROM pg_class WHERE oid = 'mine.t'::regclass"))
	})
}
