package parameters

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Each value is tried for one parameter of each type and unit, and the bounds for every parameter.
func TestAValueIsRefusedIfARealServerRefusesIt(t *testing.T) {
	t.Parallel()
	values := []string{
		"", " ", "1", "0", "-1", "+7", "010", "09", "0x1F", "1.5", ".5", "5.", "1e2", "1E2", "1_000", "1,5", "50%", "99999999999", "abc", " 64 ",
		"64kB", "64 kB", "64KB", "64k", "2MB", "2mb", "2Mi", "0.5GB", "1TB", "1B", "65536B", "2MB 1kB", "MB",
		"100us", "100ms", "10s", "10 s", "10sec", "1min", "1m", "1h", "1d", "1w", "1h30min", "0.5s",
		"on", "ON", "of", "o", "t", "tru", "truer", "y", "N", "2", " on", "Remote_Apply", "remote", "debug", "info",
	}
	for _, major := range []int{15, 18} {
		conn := connect(t, major)
		try := func(name, value string) {
			parameter, _ := Lookup(major, name)
			_, err := conn.Exec(t.Context(), "ALTER SYSTEM SET "+name+" = "+postgres.Literal(value))
			require.Equal(t, err != nil, parameter.Check(value).Demand != "", "%s = %q on %d: %v", name, value, major, err)
		}
		for _, name := range []string{
			"max_connections", "random_page_cost", "work_mem", "shared_buffers", "max_wal_size", "track_activity_query_size", "statement_timeout",
			"checkpoint_timeout", "log_rotation_age", "vacuum_cost_delay", "jit", "synchronous_commit", "log_min_messages", "block_size",
		} {
			for _, value := range values {
				try(name, value)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(catalog())) {
			if p, found := Lookup(major, name); found && p.kind == "integer" {
				least, _ := strconv.ParseInt(p.least, 10, 64)
				most, _ := strconv.ParseInt(p.most, 10, 64)
				try(name, fmt.Sprint(least-1))
				try(name, fmt.Sprint(most+1))
			}
		}
	}
}

func TestAWrongUnitGetsTheRightSpelling(t *testing.T) {
	for given, want := range map[[2]string]string{
		{"work_mem", "64Mi"}: "64MB", {"work_mem", "64mb"}: "64MB", {"shared_buffers", "2G"}: "2GB",
		{"statement_timeout", "5m"}: "5min", {"statement_timeout", "30 seconds"}: "30s",
	} {
		parameter, _ := Lookup(17, given[0])
		require.Equal(t, []string{want}, parameter.Check(given[1]).Candidates)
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
		setting, _ := Lookup(18, name)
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
	parameter, _ := Lookup(17, "pg_stat_statements.max")
	require.False(t, parameter.NeedsRestart(""))
	require.True(t, parameter.NeedsRestart("pg_cron, pg_stat_statements"))
	require.True(t, IsForeign("cron.database_name", "pg_cron"))
	require.False(t, IsForeign("app.tenant", "pg_cron"))
	require.False(t, IsForeign("pg_stat_statements.track", "pg_stat_statements"))
}
