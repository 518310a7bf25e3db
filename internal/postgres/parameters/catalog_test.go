package parameters

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/testenv"
)

var update = flag.Bool("update", false, "write catalog.tsv anew, from a server of each version")

func connect(t *testing.T, major int) *pgx.Conn {
	t.Helper()
	server, err := testenv.StartPostgres(t.Context(), major, "--shared_preload_libraries="+strings.Join(Modules, ","), "--log_statement=none")
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	conn, err := pgx.Connect(t.Context(), server.URL("postgres"))
	require.NoError(t, err)
	return conn
}

// A server takes these, and pg_settings does not show them.
var (
	hiddenNames  = []string{"default_with_oids", "role", "seed", "session_authorization", "sort_mem", "ssl_ecdh_curve", "ssl_renegotiation_limit", "vacuum_mem"}
	hiddenValues = []string{"0", "1", "archive", "debug", "false", "fatal", "hot_standby", "info", "no", "off", "on", "panic", "true", "yes"}
)

// ofOtherBuilds are the choices that depend on how PostgreSQL was built, by the version that brought them.
var ofOtherBuilds = map[string]struct {
	since   int
	choices []string
}{
	"default_toast_compression": {14, []string{"lz4"}}, "wal_compression": {15, []string{"lz4", "zstd"}},
	"io_method": {18, []string{"io_uring"}}, "file_copy_method": {18, []string{"clone"}},
}

func readCatalog(t *testing.T, major int) map[string]Parameter {
	conn, found := connect(t, major), map[string]Parameter{}
	// Of the defaults, only those matter that tell whether a restart is needed. initdb has always set shared_buffers as 15 does.
	rows, _ := conn.Query(t.Context(), `
		SELECT lower(name), vartype, context, coalesce(unit, ''), coalesce(min_val, ''), coalesce(max_val, ''), array_remove(enumvals, ''),
			CASE WHEN name = 'shared_buffers' THEN '16384' WHEN context = 'postmaster' AND name <> 'unix_socket_directories' THEN coalesce(boot_val, '') ELSE '' END
		FROM pg_settings`)
	var p Parameter
	_, err := pgx.ForEachRow(rows, []any{&p.Name, &p.kind, &p.context, &p.unit, &p.least, &p.most, &p.choices, &p.standard}, func() error {
		found[p.Name] = p
		return nil
	})
	require.NoError(t, err)
	for name, p := range found {
		if other := ofOtherBuilds[name]; major >= other.since {
			p.choices = append(p.choices, other.choices...)
		}
		p.choices = slices.Compact(slices.Sorted(slices.Values(p.choices)))
		for _, value := range append([]string{""}, hiddenValues...) {
			if p.kind == "enum" && !slices.Contains(p.choices, value) {
				if _, err := conn.Exec(t.Context(), "ALTER SYSTEM SET "+name+" = "+postgres.Literal(value)); err == nil && value != "" {
					p.synonyms = append(p.synonyms, value)
				} else if err == nil {
					p.kind = "string" // The list has no room for an empty choice.
				}
			}
		}
		found[name] = p
	}
	for _, name := range hiddenNames {
		var exists bool
		require.NoError(t, conn.QueryRow(t.Context(), "SELECT current_setting($1, true) IS NOT NULL", name).Scan(&exists))
		if _, isShown := found[name]; exists && !isShown {
			found[name] = Parameter{Name: name, kind: "string", context: "user"}
		}
	}
	return found
}

func (p Parameter) properties() string {
	return strings.Join([]string{p.kind, p.context, p.unit, p.standard, p.least, p.most, strings.Join(p.choices, "|"), strings.Join(p.synonyms, "|")}, "\t")
}

func writeCatalog(t *testing.T) {
	all := map[string][]Parameter{}
	for major := Oldest; major <= Newest; major++ {
		for name, p := range readCatalog(t, major) {
			if rows := all[name]; len(rows) > 0 && rows[len(rows)-1].until == major-1 && rows[len(rows)-1].properties() == p.properties() {
				rows[len(rows)-1].until = major
			} else {
				p.since, p.until = major, major
				all[name] = append(rows, p)
			}
		}
	}
	text := []byte("name\tsince\tuntil\tvartype\tcontext\tunit\tboot_val\tmin_val\tmax_val\tenumvals\thidden enumvals\n")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for _, p := range all[name] {
			text = fmt.Appendf(text, "%s\t%d\t%d\t%s\n", name, p.since, p.until, p.properties())
		}
	}
	require.NoError(t, os.WriteFile("catalog.tsv", text, 0o600))
}

func TestTheCatalogIsThatOfRealServers(t *testing.T) {
	if *update {
		writeCatalog(t)
		return
	}
	majors := []int{15, 18}
	if testenv.Long() {
		majors = []int{14, 15, 16, 17, 18}
	}
	for _, major := range majors {
		t.Run(strconv.Itoa(major), func(t *testing.T) {
			t.Parallel()
			onServer := readCatalog(t, major)
			var differing []string
			for name, p := range onServer {
				if known, found := Lookup(major, name); found {
					require.Equal(t, p.properties(), known.properties(), "%s; run this test with -update", name)
				} else {
					differing = append(differing, name)
				}
			}
			for name := range catalog() {
				if _, found := Lookup(major, name); found && onServer[name].Name == "" {
					differing = append(differing, name)
				}
			}
			// A security fix can bring a parameter to any minor version.
			require.LessOrEqual(t, len(differing), 3, "%v; run this test with -update", differing)
		})
	}
}
