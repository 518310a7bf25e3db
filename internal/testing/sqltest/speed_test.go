package sqltest

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

var speed = flag.Bool("speed", false, "measure 100 databases with a login each, beside psql")

// TestSpeed times 100 databases with an Owner login each, from the first apply until all are Ready.
// One psql then sends a twin server the statements that the first one logged.
func TestSpeed(t *testing.T) {
	if !*speed {
		t.Skip("a measurement, which -speed turns on")
	}
	for _, major := range []int{15, 18} {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			pg, other := privateServer(t, major), privateServer(t, major)
			other.Exec("postgres", "ALTER ROLE "+other.Admin+" RENAME TO "+pg.Admin)
			twin := *pg
			twin.Server = other.Server
			w := newWorld(t, kubetest.ControlPlane(t), pg)
			w.operator.Options.SQLRecheck = operator.DefaultSQLRecheck
			w.start()
			w.await(w.server(), "Ready")

			ours := w.timeFleet(100)
			w.requireNoErrors()
			w.run("app99", "SELECT")
			theirs := timePsql(t, &twin, script(t, pg))
			require.Equal(t, pg.Query("postgres", selectFleet), twin.Query("postgres", selectFleet))
			t.Logf("PostgreSQL %d: operator %.1f s with %d API requests, psql %.1f s, ratio %.2f",
				major, ours.Seconds(), len(w.requests.sent()), theirs.Seconds(), ours.Seconds()/theirs.Seconds())
		})
	}
}

const selectFleet = `SELECT datname::text FROM pg_database UNION ALL SELECT rolname::text FROM pg_roles ORDER BY 1`

func privateServer(t *testing.T, major int) *pgtest.Env {
	pg := target{major: major}.administratorOfOwnServer(t)
	pg.Exec("postgres", "ALTER SYSTEM SET log_line_prefix = '<%u %d> '", "SELECT pg_reload_conf()")
	return pg
}

func (w *world) timeFleet(size int) time.Duration {
	var fleet []manifest
	for i := range size {
		fleet = append(fleet, w.database(fmt.Sprint("db", i)), w.role(fmt.Sprint("app", i), fmt.Sprintf(`access: [{database: "@db%d", level: Owner}]`, i)))
	}
	start := time.Now()
	w.apply(fleet...)
	for _, resource := range fleet {
		for w.condition(w.live(resource), v1.ConditionReady).Reason != "Ready" {
			require.Less(w.T, time.Since(start), 5*time.Minute, resource.GetName())
			time.Sleep(50 * time.Millisecond)
		}
	}
	return time.Since(start)
}

// script spares psql all reading, and every connection but one for each database.
func script(t *testing.T, pg *pgtest.Env) string {
	text, err := os.ReadFile(pg.Server.LogPath)
	require.NoError(t, err)
	statement := regexp.MustCompile(`(?m)^<` + pg.Admin + ` (\S+)> LOG:  statement: ([^-].*(?:\n\t.*)*)`)
	sent := map[string]string{}
	for _, match := range statement.FindAllStringSubmatch(string(text), -1) {
		if database, transaction := match[1], match[2]; !strings.HasPrefix(transaction, "SET createrole") {
			sent[database] += strings.ReplaceAll(transaction, ";\n", "\\;\n") + ";\n"
		}
	}
	lines := sent["postgres"]
	delete(sent, "postgres")
	for _, database := range slices.Sorted(maps.Keys(sent)) {
		lines += "\\connect " + database + "\n" + sent[database]
	}
	return lines
}

func timePsql(t *testing.T, pg *pgtest.Env, script string) time.Duration {
	psql := exec.CommandContext(t.Context(), filepath.Join(pg.Server.BinDir, "psql"),
		"--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", "--dbname", pg.URI(pg.Admin, pgtest.Password, "postgres"))
	psql.Env, psql.Stdin = []string{"PGPASSWORD=" + pgtest.Password, "PGGSSENCMODE=disable"}, strings.NewReader(script)
	start := time.Now()
	output, err := psql.CombinedOutput()
	require.NoError(t, err, string(output))
	return time.Since(start)
}
