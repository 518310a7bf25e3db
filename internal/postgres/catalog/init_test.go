package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

const (
	seed      = "CREATE TABLE seed (n int);\nINSERT INTO seed VALUES (1);\n"
	relations = `SELECT relname::text FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1`
	// gate holds a script up while the test has that lock.
	gate = "SELECT pg_advisory_xact_lock(7);\n"
)

// seeded is a database whose scripts are named 1.sql and so on.
func (n tenant) seeded(name string, texts ...string) catalog.Database {
	var scripts []catalog.Script
	for i, text := range texts {
		scripts = append(scripts, catalog.Script{Source: fmt.Sprint(i+1, ".sql"), Text: n.Name(text)})
	}
	spec := n.database(name)
	spec.Init = &catalog.Init{Read: func(context.Context) ([]catalog.Script, error) { return scripts, nil }, Ran: func(catalog.InitRecord) {}}
	return spec
}

// tryInit calls again while the scripts run.
func (n tenant) tryInit(spec catalog.Database) (catalog.Changes, error) {
	for {
		changes, err := n.tryDatabase(spec)
		if failure, ok := errors.AsType[*catalog.Error](err); !ok || failure.Reason != catalog.WaitingForScript {
			return changes, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (n tenant) initLogins(database string) []string {
	return n.Query("postgres", `SELECT rolname::text FROM pg_roles WHERE rolname = 'pgsteady_init_' || left(encode(sha256('`+database+`'), 'hex'), 16)`)
}

func TestInitRunsInOrderAsTheOwnerAndItsDumpRunsToo(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		spec := n.seeded("@db", "\uFEFFBEGIN;\r\nCREATE TABLE seed (n serial, who text);\r\nCOMMIT;\r\nSET search_path = '';\r\n",
			"INSERT INTO seed (who) VALUES (current_user);\nCOPY seed (who) FROM stdin;\r\nit's; é\r\n\\.\r\n"+
				"CREATE FUNCTION one() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;\nSET ROLE NONE; CREATE TABLE aside ();\n"+
				"CREATE FUNCTION two() RETURNS int SECURITY DEFINER RETURN 2; COMMENT ON EXTENSION plpgsql IS 'not the owner''s'")
		spec.Extensions = []catalog.Extension{{Name: "pg_trgm"}}
		n.succeeds(n.tryInit(spec))
		require.Empty(t, n.ensureDatabase(spec))
		require.Empty(t, n.initLogins("@db"))
		require.Equal(t, []string{"@db_owner"}, n.Query("@db", `SELECT DISTINCT tableowner::text FROM pg_tables WHERE schemaname = 'public'`))

		n.ensureRole(n.login("@reader", catalog.Read, "@db"))
		n.ensureRole(n.login("@writer", catalog.Write, "@db"))
		n.Login("@writer", "@db").Exec("INSERT INTO seed (who) VALUES ('writer')", "INSERT INTO aside DEFAULT VALUES")
		n.Login("@reader", "@db").Exec("TABLE aside").Denied("DELETE FROM seed")

		programs, err := testenv.PostgresBinDir(t.Context(), e.Major)
		require.NoError(t, err)
		dump, err := exec.CommandContext(t.Context(), filepath.Join(programs, "pg_dump"), "--no-owner", "--no-privileges", n.URI(n.Name("@reader"), pgtest.Password, n.Name("@db"))).CombinedOutput()
		require.NoError(t, err, string(dump))
		n.succeeds(n.tryInit(n.seeded("@copy", string(dump))))
		require.Equal(t, []string{"@db_owner", "it's; é", "writer"}, n.Query("@copy", "SELECT who FROM seed ORDER BY n"))

		// Either of the record and the mark keeps it from running again.
		n.Exec("@db", "DROP TABLE seed, aside", "DROP FUNCTION one, two", "DROP SCHEMA pgsteady")
		n.ensureDatabase(spec)
		require.Empty(t, n.Query("@db", relations))
		n.Exec("@copy", "DROP TABLE seed, aside", "DROP FUNCTION one, two", "COMMENT ON ROLE @copy_owner IS NULL", "COMMENT ON ROLE @copy_reader IS NULL", "COMMENT ON ROLE @copy_writer IS NULL")
		adopted := n.seeded("@copy", seed)
		adopted.Adopt, adopted.Privileged = true, true
		n.ensureDatabase(adopted)
		require.Empty(t, n.Query("@copy", relations))
	})
}

func TestAScriptThatFailsOrOverreachesLeavesNothing(t *testing.T) {
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		const hidden = "SET standard_conforming_strings = off;\n"
		for text, mention := range map[string]string{
			"SELECT 'é',\n\n  missing":                         `2.sql, line 3: column "missing" does not exist`,
			"COMMIT;\nSELECT 1/0":                              "2.sql, line 2: division by zero",
			"DO $$ BEGIN COMMIT; END $$":                       "invalid transaction termination",
			hidden + `SELECT '\''; COMMIT; --'`:                "multiple commands",
			hidden + `COPY seed FROM stdin NULL '\''; END;--'`: "multiple commands",
			"COPY seed FROM stdin;\nx\n\\.":                    "2.sql, line 1: invalid input syntax",
			"CREATE INDEX CONCURRENTLY ON seed (n)":            "cannot run inside a transaction block",
			`\i other.sql`:                                     "2.sql, line 1: a command that starts with a backslash",
			"SELECT repeat('x', 20000000)":                     "too large",
			"RESET ROLE; CREATE ROLE @more":                    "permission denied",
			"SET ROLE " + e.Admin:                              "permission denied",
			"SET SESSION AUTHORIZATION " + e.Admin:             "permission denied",
			"CREATE TABLE a (n int PRIMARY KEY, m int REFERENCES a INITIALLY DEFERRED); INSERT INTO a VALUES (1, 2)": "the commit of init: insert or update",
		} {
			n.failsWith(catalog.InitFailed, mention)(n.tryInit(n.seeded("@db", seed, text)))
			require.Empty(t, n.Query("@db", relations), text)
			require.Empty(t, n.initLogins("@db"), text)
		}
		n.failsWith(catalog.DatabaseNotReady, "waiting for the init")(n.tryRole(n.login("@app", catalog.Owner, "@db")))

		n.succeeds(n.tryInit(n.seeded("@db", seed)))
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))
		require.Equal(t, []string{"1"}, n.Login("@app", "@db").Query("SELECT n::text FROM seed"))
	})
}

func TestInitDoesNotRunOverContents(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		n.ensureDatabase(n.database("@db"))
		n.Exec("@db", "CREATE TABLE orders ()")
		n.failsWith(catalog.InitFailed, "has table public.orders")(n.tryInit(n.seeded("@db", seed)))
		require.Equal(t, []string{"orders"}, n.Query("@db", relations))
	})
}

func TestAStoppedInitRunsOnce(t *testing.T) {
	t.Parallel()
	work := func(n tenant) error {
		_, err := n.tryInit(n.seeded("@db", "CREATE TABLE IF NOT EXISTS seed (n int); INSERT INTO seed VALUES (1)", "INSERT INTO seed VALUES (2)"))
		return err
	}
	state := func(n tenant) []string {
		return append(n.initLogins("@db"), n.Query("@db", "SELECT n::text FROM seed")...)
	}
	require.Equal(t, []string{"1", "2"}, atEveryStop(t, pgtest.New(t, 18, false), func(tenant) {}, work, state))
}

func TestARunningScriptHoldsUpNothingAndYields(t *testing.T) {
	pgtest.Limited(t, func(t *testing.T, e *pgtest.Env) {
		n := newTenant(t, e)
		for _, name := range []string{"@db", "@doomed"} {
			n.ensureDatabase(n.database(name))
			n.Login(e.Admin, name).Exec("SELECT pg_advisory_lock(7)")
			n.failsWith(catalog.WaitingForScript, "running")(n.tryDatabase(n.seeded(name, seed+gate)))
			n.Await(`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = '` + name + `' AND wait_event = 'advisory')`)
		}
		n.succeeds(n.tryInit(n.seeded("@other", seed)))
		n.ensureRole(n.login("@app", catalog.Owner, "@db"))

		n.succeeds(n.dropDatabase("@doomed"))
		require.Empty(t, n.initLogins("@doomed"))

		// The first operator is frozen, and its session lives on.
		n.succeeds(n.through(new(pgtest.Wire)).tryInit(n.seeded("@db", strings.Replace(seed, "1", "2", 1))))
		require.Equal(t, []string{"2"}, n.Query("@db", "SELECT n::text FROM seed"))
		require.Empty(t, n.initLogins("@db"))
	})
}
