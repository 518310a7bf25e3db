//go:build linux

package pgimport

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/testenv"
)

const shop = `-a b="c'\ host=é`

func (f fixture) makeShop() {
	name := postgres.Ident(shop)
	f.source.sql("postgres", `
		CREATE ROLE "-Own ""er"; CREATE ROLE readers NOINHERIT; CREATE ROLE staff; CREATE ROLE stranger; CREATE ROLE boss SUPERUSER REPLICATION;
		CREATE ROLE "a=p'p $1" LOGIN PASSWORD 'secret' CONNECTION LIMIT 7 VALID UNTIL '2100-01-02 03:04+05' IN ROLE readers, staff, pg_monitor;
		GRANT "-Own ""er", stranger, pg_read_all_data TO "ad min"; GRANT readers TO boss WITH ADMIN OPTION;
		COMMENT ON ROLE readers IS 'pgsteady:{"it''s": "\ $1"}';
		ALTER ROLE "a=p'p $1" SET search_path = "$user", "A, ""b", public; ALTER ROLE "a=p'p $1" SET "my.Note" = 'x=y, z';
		ALTER ROLE readers SET search_path = ''; ALTER ROLE readers SET datestyle = iso, dmy;
		CREATE ROLE rdsadmin LOGIN SUPERUSER; CREATE ROLE rds_superuser CREATEROLE ROLE "ad min", "-Own ""er"; CREATE ROLE cloudsqlagent IN ROLE readers;
		GRANT pg_execute_server_program, postgres TO boss; ALTER ROLE postgres SET work_mem = '9MB'`,
		`CREATE DATABASE `+name+` OWNER "-Own ""er" TEMPLATE template0 ENCODING LATIN1 CONNECTION LIMIT 40`,
		`REVOKE ALL ON DATABASE `+name+` FROM PUBLIC; GRANT CONNECT ON DATABASE `+name+` TO readers;
		ALTER DATABASE `+name+` SET default_transaction_read_only = on; ALTER DATABASE `+name+` SET role = '-Own "er';
		ALTER ROLE postgres IN DATABASE `+name+` SET work_mem = '9MB';
		ALTER ROLE readers IN DATABASE `+name+` SET work_mem = '5MB'; CREATE TABLE notes AS SELECT 'kept' note`)
	f.source.sql(shop, `CREATE EXTENSION citext; ALTER FUNCTION pg_ls_tmpdir() RENAME TO service_only;
		GRANT EXECUTE ON FUNCTION service_only() TO rds_superuser`,
		`CREATE SUBSCRIPTION mirror CONNECTION 'host=/absent' PUBLICATION p WITH (connect = false)`,
		`CREATE TABLE service (n int); ALTER TABLE service OWNER TO rdsadmin; SET ROLE "-Own ""er";
		CREATE TABLE "It ems" (id serial PRIMARY KEY, name citext UNIQUE); GRANT SELECT, UPDATE (name) ON "It ems" TO readers;
		INSERT INTO "It ems" (name) SELECT 'é' || n FROM generate_series(1, 20000) n;
		CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM "It ems";
		ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO readers;
		SELECT lo_from_bytea(4242, 'large'); GRANT SELECT ON LARGE OBJECT 4242 TO readers`)
}

const copiedRoles = `('-Own "er', 'readers', 'staff', 'a=p''p $1')`

// MAINTAIN came with 17.
var mustMatch = []string{
	`SELECT count(*), md5(string_agg(i::text, '' ORDER BY id)), (SELECT last_value FROM "It ems_id_seq"), (TABLE total) FROM "It ems" i`,
	`SELECT relname, relowner::regrole, grantee::regrole, privilege_type FROM pg_class LEFT JOIN aclexplode(relacl) ON true
	 WHERE relnamespace = 'public'::regnamespace AND privilege_type IS DISTINCT FROM 'MAINTAIN'`,
	`SELECT attname, attacl FROM pg_attribute WHERE attrelid = '"It ems"'::regclass AND attacl IS NOT NULL`,
	`SELECT defaclrole::regrole, grantee::regrole, privilege_type FROM pg_default_acl, aclexplode(defaclacl) WHERE privilege_type <> 'MAINTAIN'`,
	`SELECT lo_get(oid), lomowner::regrole, lomacl FROM pg_largeobject_metadata`,
	`SELECT extname FROM pg_extension`,
	`SELECT datdba::regrole, encoding, datcollate, datconnlimit, datacl FROM pg_database WHERE datname = current_database()`,
	`SELECT setrole::regrole, setdatabase = 0, setconfig FROM pg_db_role_setting WHERE setrole <> 10`,
	`SELECT rolname, rolcanlogin, rolinherit, rolconnlimit, rolvaliduntil, shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname IN ` + copiedRoles,
	`SELECT roleid::regrole, member::regrole, admin_option, pg_has_role(member, roleid, 'USAGE') FROM pg_auth_members
	 WHERE pg_get_userbyid(roleid) IN ` + copiedRoles + ` AND member::regrole::text NOT IN ('cloudsqlagent', 'boss') OR member = '"a=p''p $1"'::regrole`,
}

func TestImportAsALimitedAdministratorKeepsRowsOwnersAndGrants(t *testing.T) {
	versions := [][2]int{{15, 18}}
	if testenv.Long() {
		versions = append(versions, [2]int{15, 15}, [2]int{18, 18})
	}
	for _, v := range versions {
		t.Run(fmt.Sprintf("%d to %d", v[0], v[1]), func(t *testing.T) {
			f := newFixture(t, v[0], v[1])
			f.makeShop()
			if v[0] >= 16 {
				f.source.sql("postgres", `GRANT staff TO "a=p'p $1" WITH INHERIT false`)
			}
			_, err := postgres.Run(postgres.Command(t.Context(),
				"postgres", "--single", "-D", f.fresh, "--exit_on_error=on", "postgres"), "CREATE ROLE pgsteady_replication; GRANT EXECUTE ON FUNCTION pg_ls_dir(text) TO pgsteady_replication")
			require.NoError(t, err)
			t.Setenv("PGSSLMODE", "verify-full")

			data, err := f.run(f.admin, shop, "postgres", shop)
			require.NoError(t, err)
			copied := f.startAsPatroniDoes(data)
			for _, query := range mustMatch {
				expected := f.source.sql(shop, query)
				require.NotEmpty(t, expected, query)
				require.ElementsMatch(t, expected, copied.sql(shop, query), query)
			}
			for query, expected := range map[string][]string{
				"SELECT datname FROM pg_database WHERE NOT datistemplate": {"postgres", shop},
				"TABLE notes": {"kept"},
				"SELECT rolname FROM pg_roles WHERE rolsuper OR rolreplication":                            {"postgres"},
				"SELECT rolname FROM pg_roles WHERE rolcanlogin":                                           {"postgres", "ad min", "a=p'p $1"},
				"SELECT rolname FROM pg_roles WHERE rolname IN ('stranger', 'cloudsqlagent')":              nil,
				"SELECT roleid::regrole, admin_option FROM pg_auth_members WHERE member = 'boss'::regrole": {"readers|t"},
				"SELECT setconfig FROM pg_db_role_setting WHERE setrole = 10":                              nil,
				"SELECT subname FROM pg_subscription":                                                      nil,
				"SELECT has_function_privilege('pgsteady_replication', 'pg_ls_dir(text)', 'EXECUTE')":      {"t"},
			} {
				require.ElementsMatch(t, expected, copied.sql("postgres", query), query)
			}
			require.Len(t, copied.sql(shop, "SELECT attname FROM pg_stats WHERE tablename = 'It ems'"), 2)
		})
	}
}

func TestPasswordsAreCopiedWhereTheyCanBeRead(t *testing.T) {
	testenv.LongOnly(t)
	f := newFixture(t, 15, 15)
	f.source.sql("postgres", `CREATE ROLE app LOGIN PASSWORD 'secret'; GRANT CONNECT ON DATABASE postgres TO app; ALTER ROLE "ad min" SUPERUSER`)
	data, err := f.run(f.admin, "postgres")
	require.NoError(t, err)
	require.Equal(t, f.source.sql("postgres", "SELECT rolname, rolpassword FROM pg_authid WHERE rolname = 'app'"),
		f.startAsPatroniDoes(data).sql("postgres", "SELECT rolname, rolpassword FROM pg_authid WHERE rolpassword IS NOT NULL"))
}

func TestImportFailsRatherThanCopyLess(t *testing.T) {
	f := newFixture(t, 15, 18)
	wrong, strict := f.admin, f.admin
	wrong.Password, strict.SSLMode = "not the password", "require"
	f.fails(wrong, "postgres", "password authentication failed")
	f.fails(strict, "postgres", "TLS")
	f.fails(f.admin, "absent", `database "absent" does not exist`)
	f.fails(f.admin, "template1", "cannot be imported")

	f.source.sql("postgres", "CREATE TABLE closed (n int); CREATE SEQUENCE counter")
	f.fails(f.admin, "postgres", "cannot read", "public.closed", "public.counter")

	f.source.sql("postgres", `GRANT pg_read_all_data TO "ad min"; ALTER TABLE closed ENABLE ROW LEVEL SECURITY`)
	f.fails(f.admin, "postgres", "row security would hide rows of public.closed")

	f.source.sql("postgres", "DROP TABLE closed; SELECT lo_from_bytea(4242, 'large')")
	f.fails(f.admin, "postgres", "pg_dump", "permission denied for large object 4242")

	f.source.sql("postgres", "SELECT lo_unlink(4242); CREATE EXTENSION adminpack; CREATE TABLE big AS SELECT generate_series(1, 100000)")
	f.fails(f.admin, "postgres", "pg_restore", `extension "adminpack" is not available`)
}

func TestNewerSourceIsRefused(t *testing.T) {
	testenv.LongOnly(t)
	f := newFixture(t, 18, 15)
	f.fails(f.admin, "postgres", "PostgreSQL 18, which is newer than this cluster's 15")
}

// The function tries to write a file wherever a restore evaluates it, and hides that it fails.
const ownersCode = `
	CREATE ROLE app; CREATE ROLE other NOINHERIT; GRANT pg_read_all_data TO "ad min"; CREATE SCHEMA app AUTHORIZATION app;
	CREATE TABLE public.countries (id int PRIMARY KEY); INSERT INTO public.countries VALUES (1); GRANT REFERENCES ON public.countries TO app;
	SET ROLE app;
	CREATE FUNCTION app.escape() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
		IF current_setting('listen_addresses') = '' THEN
			BEGIN RESET ROLE; RESET SESSION AUTHORIZATION; EXCEPTION WHEN OTHERS THEN END;
			COPY (SELECT) TO '%s';
		END IF;
	EXCEPTION WHEN insufficient_privilege THEN END $$;
	CREATE FUNCTION app.f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM app.escape(); RETURN n; END';
	CREATE FUNCTION app.fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM app.escape(); RETURN NEW; END';
	CREATE DOMAIN app.d AS int CHECK (app.f(VALUE) > 0);
	CREATE TABLE app.t (n int CHECK (app.f(n) > 0) REFERENCES public.countries, g int GENERATED ALWAYS AS (app.f(n) + app.f(1)) STORED, d app.d[] DEFAULT '{1}');
	CREATE INDEX ON app.t (app.f(n)) WHERE app.f(1) = 1; CREATE TRIGGER fire BEFORE INSERT ON app.t FOR EACH ROW EXECUTE FUNCTION app.fire();
	CREATE TABLE app.p (n int) PARTITION BY LIST ((n + app.f(1))); CREATE TABLE app.p2 PARTITION OF app.p FOR VALUES IN (2);
	INSERT INTO app.t (n) VALUES (1); INSERT INTO app.p VALUES (1); CREATE MATERIALIZED VIEW app.m AS SELECT app.f(n) FROM app.t;
	CREATE FUNCTION app.setting(d app.d[] DEFAULT '{1}') RETURNS int LANGUAGE sql SET role = app AS 'SELECT 1';
	CREATE FUNCTION app.noted() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM app.escape(); END';
	RESET ROLE; CREATE TABLE app.given AS SELECT 1 n; ALTER TABLE app.given OWNER TO other;
	CREATE EVENT TRIGGER noted ON ddl_command_start EXECUTE FUNCTION app.noted()`

func TestAnOwnersCodeNeverRunsAsTheSuperuser(t *testing.T) {
	f := newFixture(t, 15, 18)
	trace := filepath.Join(t.TempDir(), "written")
	f.source.sql("postgres", fmt.Sprintf(ownersCode, trace))
	data, err := f.run(f.admin, "postgres")
	require.NoError(t, err)
	require.NoFileExists(t, trace)

	copied := f.startAsPatroniDoes(data)
	for _, query := range []string{
		"SELECT t, p, m, given, countries FROM app.t, app.p, app.m, app.given, countries",
		"SELECT oid::regclass, relowner::regrole FROM pg_class WHERE relnamespace = 'app'::regnamespace",
		"SELECT has_schema_privilege('other', 'app', 'USAGE'), has_schema_privilege('app', 'public', 'CREATE'), has_table_privilege('other', 'countries', 'REFERENCES')",
		"SELECT count(*) FROM pg_roles FULL JOIN pg_namespace ON nspname = rolname WHERE 'pgsteady_loader' IN (rolname, nspname)",
	} {
		require.ElementsMatch(t, f.source.sql("postgres", query), copied.sql("postgres", query), query)
	}
	copied.sql("postgres", "SELECT app.f(1)")
	require.FileExists(t, trace, "a superuser who calls it does write the file")
}

func TestAnOwnersCodeThatChangesARoleOrTheSchemaFailsTheImport(t *testing.T) {
	testenv.LongOnly(t)
	for statement, cause := range map[string]string{
		"SET ROLE app; ALTER ROLE app PASSWORD ''known''": "changed the role app",
		"CREATE TABLE IF NOT EXISTS public.planted ()":    "tried CREATE TABLE",
	} {
		t.Run(cause, func(t *testing.T) {
			f := newFixture(t, 15, 15)
			f.source.sql("postgres", `GRANT pg_read_all_data TO "ad min"; CREATE ROLE app; CREATE TABLE t AS SELECT 1 n; ALTER TABLE t OWNER TO app;
				CREATE FUNCTION f() RETURNS bool LANGUAGE sql AS 'SELECT true'; ALTER TABLE t ADD CHECK (f());
				CREATE OR REPLACE FUNCTION f() RETURNS bool LANGUAGE sql AS '`+statement+`; SELECT true'`)
			f.fails(f.admin, "postgres", cause)
		})
	}
}

// Every kind of object, of an ordinary role and of the superuser, each using the other's.
const everyKind = `
	CREATE ROLE app; CREATE ROLE "x postgres"; ALTER ROLE "ad min" SUPERUSER; CREATE SCHEMA app AUTHORIZATION app;
	CREATE EXTENSION hstore; CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;
	CREATE TABLE codes (id serial PRIMARY KEY); INSERT INTO codes DEFAULT VALUES; COMMENT ON TABLE codes IS 'the superuser''s';
	CREATE TABLE odd (n int CHECK (n > 0)); ALTER TABLE odd OWNER TO "x postgres";
	CREATE FUNCTION app.native(int, int) RETURNS int LANGUAGE internal IMMUTABLE LEAKPROOF AS 'int4pl'; ALTER FUNCTION app.native OWNER TO app;
	CREATE FUNCTION app.tagged() RETURNS int LANGUAGE sql SET app.tag = 'x' AS 'SELECT 1'; ALTER FUNCTION app.tagged OWNER TO app;
	GRANT REFERENCES ON codes TO app; GRANT USAGE ON FOREIGN SERVER far TO app; GRANT CREATE ON DATABASE postgres TO app; SET ROLE app;
	CREATE TYPE app.mood AS ENUM ('ok'); CREATE TYPE app.pair AS (a int, b app.mood); CREATE TYPE app.span AS RANGE (subtype = float8);
	CREATE DOMAIN app.positive AS int; ALTER DOMAIN app.positive ADD CHECK (VALUE > 0) NOT VALID; CREATE COLLATION app.plain (locale = 'C');
	CREATE TABLE app.parent (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n serial, code int REFERENCES codes, tags hstore, s app.span, EXCLUDE USING gist (s WITH &&));
	CREATE UNLOGGED TABLE app.child (m app.positive) INHERITS (app.parent); CREATE TABLE app.typed OF app.pair;
	INSERT INTO app.parent (code, tags) VALUES (1, 'a=>b'); ALTER TABLE app.parent ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, CLUSTER ON parent_pkey;
	CREATE POLICY few ON app.parent TO app USING (n < 9); CREATE STATISTICS app.both ON code, (n + 1) FROM app.parent; COMMENT ON COLUMN app.parent.n IS 'n';
	CREATE TABLE app.parts (n int PRIMARY KEY) PARTITION BY RANGE (n); CREATE TABLE app.part PARTITION OF app.parts DEFAULT; INSERT INTO app.parts VALUES (1);
	CREATE VIEW app.v WITH (security_barrier) AS SELECT id, n FROM app.parent GROUP BY id; CREATE RULE none AS ON DELETE TO app.v DO INSTEAD NOTHING;
	CREATE FUNCTION app.add(a int, b int DEFAULT 1) RETURNS int IMMUTABLE RETURN a + b; CREATE AGGREGATE app.total(int) (sfunc = app.add, stype = int, initcond = 0);
	CREATE OPERATOR app.### (leftarg = int, rightarg = int, function = app.add); CREATE CAST (app.mood AS text) WITH INOUT;
	CREATE TEXT SEARCH CONFIGURATION app.words (copy = english); CREATE FOREIGN TABLE app.remote (n int) SERVER far; CREATE USER MAPPING FOR app SERVER far;
	CREATE PUBLICATION some_rows FOR TABLE app.part WHERE (n > 0); CREATE MATERIALIZED VIEW app.m AS SELECT app.total(n) FROM app.parts; CREATE INDEX ON app.m (total);
	CREATE FUNCTION app.noted() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END'; REVOKE ALL ON FUNCTION app.noted FROM PUBLIC; RESET ROLE;
	CREATE VIEW above AS TABLE app.v; CREATE PUBLICATION everything FOR ALL TABLES; SELECT lo_from_bytea(4242, 'large');
	CREATE EVENT TRIGGER noted ON ddl_command_end EXECUTE FUNCTION app.noted(); COMMENT ON EVENT TRIGGER noted IS 'last'`

func TestEveryKindOfObjectIsDumpedAsAtItsSource(t *testing.T) {
	for _, version := range []int{18, 15} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			if version == 15 {
				testenv.LongOnly(t)
			}
			f := newFixture(t, version, version)
			f.source.sql("postgres", everyKind)
			data, err := f.run(f.admin, "postgres")
			require.NoError(t, err)
			dump := func(s server) string {
				text, err := postgres.Output(t.Context(), "pg_dump", "--create", "--dbname="+s.address+" dbname=postgres")
				require.NoError(t, err)
				return regexp.MustCompile(`(?m)^\\(un)?restrict .*`).ReplaceAllString(text, "")
			}
			require.Equal(t, dump(f.source), dump(f.startAsPatroniDoes(data)))
		})
	}
}
