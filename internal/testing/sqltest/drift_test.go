package sqltest

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func (w *world) awaitStatement(secret, statement string) {
	w.T.Helper()
	w.Await(statement, func() error {
		_, err := w.psql(w.keys(secret)["uri"], statement)
		return err
	})
}

func TestWhatIsChangedOrDroppedByHandIsRepairedAndReported(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		w.operator.Options.SQLRecheck = oftenEnough
		w.start()
		database, role := w.database("shop", "schemas: [invoices]"), w.role("app", ownsShop)
		w.establish(database, role)
		password := w.keys("app")["password"]
		require.Empty(t, w.condition(w.live(database), v1.ConditionRecreated))

		w.pg.Exec("postgres", "ALTER ROLE @app NOLOGIN")
		w.awaitWarning(role, "Repaired", `role "@app"`)
		w.run("app", "SELECT")

		w.pg.Exec("@shop", "DROP SCHEMA invoices")
		w.awaitCondition(database, v1.ConditionRecreated, "Lost", `schema "invoices"`)

		w.Await("the drop by hand", func() error { return w.pg.Login("postgres", "postgres").Try("DROP DATABASE @shop WITH (FORCE)") })
		w.awaitWarning(database, "Lost", `database "@shop"`)
		w.awaitCondition(database, v1.ConditionRecreated, "Lost", `database "@shop"`, `content: schema "invoices"`)
		w.awaitStatement("app", "CREATE TABLE invoices.paid ()")
		require.Equal(t, password, w.keys("app")["password"])
		w.requireNoErrors()
	})
}

func TestAServerThatIsReplacedByAnEmptyOneIsReportedAndRebuilt(t *testing.T) {
	onOne(t, func(t *testing.T, w *world) {
		empty := target{major: 15 + 18 - w.pg.Major}.administrator(t)
		empty.Exec("postgres", "CREATE ROLE "+w.pg.Admin+" LOGIN CREATEDB CREATEROLE PASSWORD '"+pgtest.Password+"'")
		relay := newRelay(t)
		relay.leadTo(w.pg.Server)
		w.operator.Options.SQLRecheck = oftenEnough
		w.operator.Start()
		w.apply(w.adminSecret(), w.server(relay.spec()))
		database, role := w.shop(retained)
		before := w.keys("app")

		relay.leadTo(empty.Server)
		w.awaitCondition(database, v1.ConditionRecreated, "Lost", `database "@shop"`)
		w.awaitCondition(role, v1.ConditionRecreated, "Lost", `role "@app"`)
		w.awaitStatement("app", "CREATE TABLE orders ()")
		require.Equal(t, before, w.keys("app"))
		w.requireNoErrors()
	})
}

var logEntry = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \S+ \S+ \[\d+\] `)

// serverLog returns the entries that name something of this world, and its end.
func (w *world) serverLog(from int) (entries []string, end int) {
	text, err := os.ReadFile(w.pg.Server.LogPath)
	require.NoError(w.T, err)
	for _, entry := range logEntry.Split(string(text[from:]), -1) {
		if strings.Contains(entry, w.pg.Name("@")) {
			entries = append(entries, entry)
		}
	}
	return entries, len(text)
}

// awaitRechecks returns what changed something, of all that was sent until each had been read several times.
func (w *world) awaitRechecks(from int) (statements []string) {
	w.T.Helper()
	w.Await("several rechecks", func() error {
		entries, _ := w.serverLog(from)
		reads := map[string]int{}
		statements = nil
		for _, entry := range entries {
			if strings.HasPrefix(entry, "LOG:  statement:") {
				statements = append(statements, entry)
			}
			for _, only := range []string{"{@app}", "{@reader}", "{@shop_owner,@shop_writer,@shop_reader,@shop_owner}"} {
				reads[only] += strings.Count(entry, w.pg.Name(only))
			}
		}
		if len(reads) == 0 || min(reads["{@app}"], reads["{@reader}"], reads["{@shop_owner,@shop_writer,@shop_reader,@shop_owner}"]/2) < 4 {
			return fmt.Errorf("the reads are %v", reads)
		}
		return nil
	})
	return statements
}

func TestAtRestThereIsNoStatementAndNoRequest(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		// A shared one is never at rest: its status lists the open databases that other tests make.
		w.pg = target{w.pg.Major, w.pg.Superuser}.administratorOfOwnServer(t)
		w.operator.Options.SQLRecheck = oftenEnough
		w.start()
		w.apply(w.secret("chosen", "password", "at rest"))
		w.establish(w.server(), w.database("shop", dropped, "schemas: [invoices]", "extensions: [{name: pg_trgm}]"),
			w.role("app", ownsShop, "parameters: {statement_timeout: 30s, jit: false, random_page_cost: 1.1}", "secret: {labels: {a: b}}"),
			w.role("reader", ourChoice, `access: [{database: "@shop", level: Read}]`))
		require.NotEmpty(t, w.awaitRechecks(0), "the log shows statements")

		// A new process has no Event left to send, and has read the users' Secrets once it has gone round.
		w.operator.Stop()
		restarted := w.AwaitRest()
		_, from := w.serverLog(0)
		w.operator.Start()
		require.Empty(t, w.awaitRechecks(from))
		atRest := len(w.requests.sent())
		_, later := w.serverLog(0)
		w.awaitRechecks(later)
		require.Empty(t, w.requests.sent()[atRest:])
		require.Empty(t, w.awaitRechecks(from))
		require.Empty(t, w.Writes(restarted))
		w.requireNoErrors()
	})
}

func TestARoleGetsItsAccessBackAsSoonAsItsDatabaseIsDeclaredAgain(t *testing.T) {
	w := anyWorld(t)
	w.start()
	database, role := w.shop(dropped)
	w.delete(database)
	w.awaitGone(database)
	w.await(role, "DatabaseNotReady", "@shop")
	w.establish(database, role)
	w.run("app", "CREATE TABLE orders ()")
}
