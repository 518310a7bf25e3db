package postmaster

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

func connect(t *testing.T, major int) *pgx.Conn {
	t.Helper()
	server, err := testenv.StartPostgres(t.Context(), major)
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	conn, err := pgx.Connect(t.Context(), server.URL("postgres"))
	require.NoError(t, err)
	return conn
}

func TestTheTableIsThatOfRealServers(t *testing.T) {
	majors := []int{15, 18}
	if testenv.Long() {
		majors = []int{14, 15, 16, 17, 18}
	}
	for _, major := range majors {
		t.Run(strconv.Itoa(major), func(t *testing.T) {
			t.Parallel()
			rows, _ := connect(t, major).Query(t.Context(), `
				SELECT lower(name), coalesce(unit, ''), coalesce(boot_val, ''), context = 'postmaster' FROM pg_settings`)
			var onServer Setting
			var needsRestart bool
			seen := map[string]bool{}
			_, err := pgx.ForEachRow(rows, []any{&onServer.Name, &onServer.unit, &onServer.standard, &needsRestart}, func() error {
				setting, found := Lookup(major, onServer.Name, "")
				require.Equal(t, needsRestart, found, onServer.Name)
				// The first depends on the build, and initdb has always set the second as 15 does.
				if found && setting.Name != "unix_socket_directories" && (setting.Name != "shared_buffers" || major > 14) {
					require.Equal(t, []string{onServer.unit, onServer.standard}, []string{setting.unit, setting.standard}, setting.Name)
				}
				seen[onServer.Name] = true
				return nil
			})
			require.NoError(t, err)
			for _, setting := range settings {
				_, found := Lookup(major, setting.Name, "")
				require.True(t, seen[setting.Name] || !found, "the server has no %s", setting.Name)
			}
		})
	}
}

func TestTwoValuesAreTheSameIfARealServerNeedsNoRestart(t *testing.T) {
	t.Parallel()
	conn := connect(t, 18)
	for name, values := range map[string][]string{
		"shared_buffers":            {"128MB", "16384", "131072kB", "0.125GB", " 128 MB", "129MB", "128"},
		"track_activity_query_size": {"1kB", "1024", "2kB"},
		"track_commit_timestamp":    {"off", "false", "NO", "0", "true"},
		"wal_level":                 {"replica", "Replica", "logical"},
	} {
		setting, _ := Lookup(18, name, "")
		var running string
		require.NoError(t, conn.QueryRow(t.Context(), "SELECT current_setting($1)", name).Scan(&running))
		for _, value := range values {
			_, err := conn.Exec(t.Context(), fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", name, value))
			require.NoError(t, err)
			var applied bool
			require.NoError(t, conn.QueryRow(t.Context(), "SELECT error IS NULL FROM pg_file_settings WHERE name = $1 ORDER BY seqno DESC", name).Scan(&applied))
			require.Equal(t, applied, setting.Same(running, value), "%s: %s and %s", name, running, value)
		}
	}
}

func TestAModulesParameterCountsOnlyWhileItIsPreloaded(t *testing.T) {
	_, needsRestart := Lookup(17, "pg_stat_statements.max", "")
	require.False(t, needsRestart)
	_, needsRestart = Lookup(17, "pg_stat_statements.max", "pg_cron, pg_stat_statements")
	require.True(t, needsRestart)
	require.True(t, IsForeign("cron.database_name", "pg_cron"))
	require.False(t, IsForeign("app.tenant", "pg_cron"))
	require.False(t, IsForeign("pg_stat_statements.track", "pg_stat_statements"))
}
