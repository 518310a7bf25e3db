package pgdrop_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/pgdrop"
)

// dropRole makes @heir the heir in the given databases.
func dropRole(t *testing.T, e *pgtest.Env, name string, inheritIn []string) error {
	heirs := map[string]string{}
	for _, database := range inheritIn {
		heirs[e.Name(database)] = e.Name("@heir")
	}
	return pgdrop.Role(t.Context(), connector(t, e), e.Name(name), heirs)
}

func makeRoles(e *pgtest.Env, databases ...string) {
	e.AsAdmin("CREATE ROLE @heir"+withLogin, "CREATE ROLE @app"+withLogin)
	for _, database := range databases {
		e.Exec("postgres", "CREATE DATABASE "+database+" OWNER @heir")
		e.Exec(database, "GRANT CREATE ON DATABASE "+database+" TO @app", "GRANT CREATE ON SCHEMA public TO @app")
	}
}

func TestRoleIsClearedFromEveryDatabaseWithoutLosingATable(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@one", "@two")
		e.AsAdmin("CREATE ROLE @middle" + withLogin)
		app := e.Login("@app", "@one").Exec("CREATE SCHEMA s", "CREATE TABLE s.kept AS SELECT 'row' AS v",
			"CREATE TEMP TABLE scratch ()", "BEGIN", "LOCK s.kept")
		e.Login("@app", "@two").Exec("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO @heir", "CREATE TEMP TABLE scratch ()")
		e.Login("@heir", "@two").Exec("CREATE TABLE theirs (a int)", "CREATE TABLE columns (a int)", "GRANT SELECT (a) ON columns TO @app",
			"GRANT SELECT ON theirs TO @middle WITH GRANT OPTION", "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO @app")
		e.Login("@middle", "@two").Exec("GRANT SELECT ON theirs TO @app")

		require.NoError(t, dropRole(t, e, "@app", []string{"@one"}))

		assert.NotContains(t, e.Existing(), "role @app")
		assert.Equal(t, []string{"row"}, e.Login("@heir", "@one").Query("SELECT v FROM s.kept"))
		assert.Error(t, app.Try("SELECT"))
		assert.Empty(t, e.Joined())
		assert.NoError(t, dropRole(t, e, "@app", nil), "when it is already gone")
	})
}

func TestBlockersOfARoleAreNamedAndTheDropResumes(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		inherit := []string{"@db"}
		e.Exec("postgres", "CREATE DATABASE @own OWNER @app")
		e.Login("@app", "@db").Exec("CREATE TABLE kept ()", "CREATE FUNCTION sudo() RETURNS int SECURITY DEFINER RETURN 1",
			"BEGIN", "INSERT INTO kept DEFAULT VALUES", "PREPARE TRANSACTION '@pending'")

		requireBlocker(t, e, dropRole(t, e, "@app", inherit), pgdrop.OwnedObject, "database @own")
		e.Exec("postgres", "DROP DATABASE @own")
		_, err := e.TryLogin("@app", "@db")
		require.Error(t, err, "the login ends even while the drop is blocked")

		requireBlocker(t, e, dropRole(t, e, "@app", inherit), pgdrop.PreparedTransaction, "@pending")
		e.Exec("@db", "COMMIT PREPARED '@pending'")

		requireBlocker(t, e, dropRole(t, e, "@app", inherit), pgdrop.SecurityDefiner, "public.sudo()")
		e.Exec("@db", "ALTER FUNCTION sudo SECURITY INVOKER")

		requireBlocker(t, e, dropRole(t, e, "@app", nil), pgdrop.OwnedObject, "public.sudo()")

		e.Exec("postgres", "ALTER DATABASE @db ALLOW_CONNECTIONS false")
		requireBlocker(t, e, dropRole(t, e, "@app", inherit), pgdrop.ClosedDatabase, "@db")
		e.Exec("postgres", "ALTER DATABASE @db ALLOW_CONNECTIONS true")

		require.NoError(t, dropRole(t, e, "@app", inherit))
		assert.Equal(t, []string{"1"}, e.Login("@heir", "@db").Query("SELECT count(*)::text FROM kept"))
		assert.Empty(t, e.Joined())
	})
}

func TestLockOnARolesTableIsNamedAndItsHolderLeftAlone(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		e.Login("@app", "@db").Exec("CREATE TABLE kept ()", "GRANT SELECT ON kept TO @heir")
		holder := e.Login("@heir", "@db").Exec("BEGIN", "SELECT FROM kept")

		requireBlocker(t, e, dropRole(t, e, "@app", []string{"@db"}), pgdrop.Lock, fmt.Sprint(holder.Conn.PgConn().PID()))

		holder.Exec("COMMIT")
		require.NoError(t, dropRole(t, e, "@app", []string{"@db"}))
	})
}

func TestTableThatAppearsDuringTheDropIsKept(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		// Fires after the drop has looked for tables, and before the server does.
		e.Exec("@db", "CREATE TABLE late ()",
			`CREATE FUNCTION give() RETURNS event_trigger SECURITY DEFINER LANGUAGE plpgsql
			 AS 'BEGIN ALTER TABLE public.late OWNER TO @app; END'`,
			"CREATE EVENT TRIGGER give ON ddl_command_start WHEN TAG IN ('DROP OWNED') EXECUTE FUNCTION give()")

		requireBlocker(t, e, dropRole(t, e, "@app", nil), pgdrop.OwnedObject, "during the drop")
		e.Exec("@db", "SELECT FROM late")
	})
}

func TestPrivilegeFromASuperuserIsNamed(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		e.Exec("@db", "CREATE TABLE theirs ()", "GRANT SELECT ON theirs TO @app")

		requireBlocker(t, e, dropRole(t, e, "@app", nil), pgdrop.MissingRight, "public.theirs")

		e.Exec("@db", "REVOKE ALL ON theirs FROM @app")
		require.NoError(t, dropRole(t, e, "@app", nil))
	})
}

func TestSubscriptionOfARoleIsNamedAndNeverPassedOn(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		e.Exec("@db", "ALTER ROLE @app SUPERUSER", "SET ROLE @app",
			"CREATE SUBSCRIPTION @feed CONNECTION '' PUBLICATION p WITH (connect = false, slot_name = NONE)",
			"RESET ROLE", "ALTER ROLE @app NOSUPERUSER")

		requireBlocker(t, e, dropRole(t, e, "@app", []string{"@db"}), pgdrop.Subscription, "@feed")

		e.Exec("@db", "DROP SUBSCRIPTION @feed")
		require.NoError(t, dropRole(t, e, "@app", []string{"@db"}))
	})
}

func TestDatabaseThatShutsTheAdministratorOutIsNamed(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		owner := e.Login("@heir", "@db").Exec("ALTER DATABASE @db CONNECTION LIMIT 0")
		requireBlocker(t, e, dropRole(t, e, "@app", nil), pgdrop.ClosedDatabase, "@db")

		owner.Exec("ALTER DATABASE @db CONNECTION LIMIT -1", "REVOKE CONNECT ON DATABASE @db FROM PUBLIC")
		requireBlocker(t, e, dropRole(t, e, "@app", nil), pgdrop.MissingRight, "@db")

		owner.Exec("GRANT CONNECT ON DATABASE @db TO PUBLIC")
		require.NoError(t, dropRole(t, e, "@app", nil))
	})
}

func TestPreparedTransactionThatLocksARolesTableIsNamed(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		e.Login("@app", "@db").Exec("CREATE TABLE kept ()")
		e.Exec("@db", "BEGIN", "INSERT INTO kept DEFAULT VALUES", "PREPARE TRANSACTION '@pending'")

		requireBlocker(t, e, dropRole(t, e, "@app", []string{"@db"}), pgdrop.PreparedTransaction, "@pending")

		e.Exec("@db", "COMMIT PREPARED '@pending'")
		require.NoError(t, dropRole(t, e, "@app", []string{"@db"}))
	})
}

func TestDependencyThatCannotBeClearedIsNamed(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		makeRoles(e, "@db")
		e.AsAdmin("CREATE ROLE @middle" + withLogin)
		e.Login("@heir", "@db").Exec("SELECT lo_create(4242)", "GRANT SELECT ON LARGE OBJECT 4242 TO @middle WITH GRANT OPTION")
		middle := e.Login("@middle", "@db").Exec("GRANT SELECT ON LARGE OBJECT 4242 TO @app")
		e.Exec("postgres", "GRANT @heir TO "+e.Admin)

		requireBlocker(t, e, dropRole(t, e, "@app", nil), pgdrop.Dependency, "@db")

		middle.Exec("REVOKE ALL ON LARGE OBJECT 4242 FROM @app")
		require.NoError(t, dropRole(t, e, "@app", nil))
	})
}

func TestLosingARaceForAMembershipIsABlockerThatPasses(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		e.AsAdmin("CREATE ROLE @app", "CREATE ROLE @group ROLE @app")
		rival := e.Login("postgres", "postgres").Exec("BEGIN", "DROP ROLE @group")
		result := make(chan error, 1)
		connect := connector(t, e)
		patient := func(ctx context.Context, database string, use func(*pgx.Conn) error) error {
			return connect(ctx, database, func(conn *pgx.Conn) error {
				if _, err := conn.Exec(ctx, "SET lock_timeout = 0"); err != nil {
					return err
				}
				return use(conn)
			})
		}
		go func() { result <- pgdrop.Role(t.Context(), patient, e.Name("@app"), nil) }()
		e.Await("SELECT FROM pg_stat_activity WHERE usename = '" + e.Admin + "' AND wait_event_type = 'Lock'")
		rival.Exec("COMMIT")

		requireBlocker(t, e, <-result, pgdrop.Lock, "another session")
		require.NoError(t, dropRole(t, e, "@app", nil))
	})
}
