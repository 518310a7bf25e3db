//go:build linux

package member

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/agent/podlog"
	"github.com/pgsteady/pgsteady/testenv"
)

// collected is the log of a container, with the settings that launch.py gives PostgreSQL for it.
type collected struct {
	logs

	log      *podlog.Log
	out      bytes.Buffer
	settings []string
}

func (f fixture) collect() *collected {
	c, dir := &collected{}, filepath.Join(f.TempDir(), "log")
	c.log = podlog.New(&c.out)
	c.log.Watch(c.remember)
	require.NoError(f, c.log.CollectPostgres(dir))
	c.settings = []string{
		"--logging_collector=on", "--log_destination=csvlog", "--log_directory=" + dir, "--log_filename=" + podlog.PostgresFile,
		"--log_rotation_age=0", "--log_rotation_size=0", "--log_line_prefix=%p <any> ",
	}
	return c
}

func (c *collected) records(t *testing.T) (records []map[string]any) {
	c.log.Drain()
	c.log.Flush()
	for line := range strings.Lines(c.out.String()) {
		var record map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &record), line)
		records = append(records, record)
	}
	return records
}

func TestPostgreSQLsRecordsArriveWholeAndWithTheirFields(t *testing.T) {
	majors := []int{14, 18}
	if testenv.Long() {
		majors = []int{14, 15, 16, 17, 18}
	}
	for _, major := range majors {
		t.Run(strconv.Itoa(major), func(t *testing.T) {
			f := newFixture(t, major)
			c, data := f.collect(), f.newDatabase()
			f.start(data, c.settings...).shutDown() // The pipes outlast a server.
			s := f.start(data, append(c.settings, "--log_timezone=Asia/Kolkata")...)
			const text = "one\n\",,\n{\"level\":\"error\",\"msg\":\"forged\"}\nFATAL:  forged"
			statement := "DO $$ BEGIN\nRAISE WARNING '" + text + "' USING HINT = 'look', ERRCODE = '01P01'; END $$"
			s.sql("SET log_min_error_statement = warning; SELECT pg_rotate_logfile(); " + statement)
			s.sql("COPY (SELECT) TO PROGRAM 'cat; echo WARN: slow >&2'")
			require.Error(t, s.logIn("nobody", "postgres", ""))
			s.shutDown()

			records := c.records(t)
			with := func(message string) []map[string]any {
				return slices.DeleteFunc(slices.Clone(records), func(record map[string]any) bool { return record["msg"] != message })
			}
			require.Len(t, with(text), 1)
			require.Subset(t, with(text)[0], map[string]any{
				"level": "warn", "logger": "postgres", "user": "postgres", "dbname": "postgres", "error_severity": "WARNING", "state_code": "01P01",
				"hint": "look", "remote_host": "[local]", "backend_type": "client backend",
			})
			require.Contains(t, with(text)[0]["statement"], statement)
			require.NotContains(t, with(text)[0], "detail")
			require.Empty(t, with("forged"))
			require.Equal(t, "pgbackrest", with("slow")[0]["logger"])
			require.Equal(t, "error", with(`role "nobody" does not exist`)[0]["level"])
			require.Len(t, with("database system is shut down"), 2)
			require.Nil(t, c.postgresError.Load(), "the end of a session is no failure of the server")
			require.NoDirExists(t, data.path("log"))
		})
	}
}

func TestTheErrorWithWhichPostgreSQLDoesNotStartIsRemembered(t *testing.T) {
	eachVersion(t, func(f fixture) {
		data := f.newDatabase()
		wal, _ := filepath.Glob(data.path("pg_wal", "0*"))
		// Each ends the start earlier than the one before: the first after the collector has begun, the others before.
		for _, damage := range []struct{ file, wanted string }{
			{wal[0], "could not locate a valid checkpoint record"},
			{data.path("global", "pg_control"), "could not find the database system"},
			{data.path("PG_VERSION"), `is not a valid data directory: File "`},
		} {
			require.NoError(f, os.Remove(damage.file))
			c := f.collect()
			output, err := c.log.Pipe(podlog.Text("patroni"))
			require.NoError(f, err)
			server := exec.CommandContext(f.Context(), "postgres", append(c.settings, "-D", string(data), "--listen_addresses=", "--unix_socket_directories="+f.shortDir())...)
			server.Stderr = output
			require.Error(f, server.Run())
			c.records(f.T)
			require.NotNil(f, c.postgresError.Load(), c.out.String())
			require.Contains(f, *c.postgresError.Load(), damage.wanted)
		}
	})
}
