//go:build linux

package pgimport

import (
	"fmt"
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

func TestRestoreThatChangesARoleFails(t *testing.T) {
	testenv.LongOnly(t)
	f := newFixture(t, 15, 15)
	f.source.sql("postgres", `GRANT pg_read_all_data TO "ad min"; CREATE ROLE app; CREATE TABLE t AS SELECT 1 n; ALTER TABLE t OWNER TO app;
		CREATE FUNCTION f() RETURNS bool LANGUAGE sql AS 'ALTER ROLE app CREATEDB; SELECT true';
		ALTER TABLE t ADD CHECK (f()); ALTER ROLE app NOCREATEDB`)
	f.fails(f.admin, "postgres", "changed the role app")
}
