package deploy_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/deploy"
	"github.com/pgsteady/pgsteady/internal/operator/check"
	"github.com/pgsteady/pgsteady/internal/postgres/parameters"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var updateContents = flag.Bool("update-contents", false, "write images/contents.json and images/locales.txt anew, from the images")

func eachImage(t *testing.T, test func(t *testing.T, tag string, major int)) {
	tags := []string{"17"}
	if testenv.Long() || *updateContents {
		tags = testenv.PostgresTags()
	}
	for _, tag := range tags {
		major, err := strconv.Atoi(strings.TrimSuffix(tag, "-extended"))
		require.NoError(t, err)
		t.Run(tag, func(t *testing.T) { test(t, tag, major) })
	}
}

const serveScript = `
initdb --no-sync --pgdata=/tmp/data >&2
pg_ctl start --pgdata=/tmp/data --options='-h "" -k /tmp -F' >&2
trap 'pg_ctl stop --pgdata=/tmp/data --mode=immediate >&2' EXIT
psql --host=/tmp --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 "$@"`

// ask gives psql's commands to a new server in an image, and returns the lines of the answer.
func ask(t *testing.T, tag string, commands ...string) []string {
	command := []string{"sh", "-ec", serveScript, "sh"}
	for _, text := range commands {
		command = append(command, "--command="+text)
	}
	answer, err := testenv.RunInPostgresImage(t.Context(), kubetest.Root(), tag, command...)
	testenv.Require(t, err)
	return strings.Split(strings.TrimSpace(answer), "\n")
}

func contentsOf(t *testing.T, tag string, major int) (image check.Image, locales []string) {
	lines := ask(t, tag, `
		SELECT jsonb_agg(o ORDER BY name) FROM (SELECT name, schema, trusted, superuser, requires
			FROM pg_available_extension_versions JOIN pg_available_extensions USING (name) WHERE version = default_version) o`,
		// Only a module of PostgreSQL has this symbol.
		`\! cd "$(pg_config --pkglibdir)" && grep -l Pg_magic_func *.so | sed 's/.so$//' | sort | xargs`,
		"SELECT string_agg(lower(name), ' ' ORDER BY lower(name)) FROM pg_settings", `\! locale -a | xargs`)
	require.Len(t, lines, 4)
	require.NoError(t, json.Unmarshal([]byte(lines[0]), &image.Extensions))
	image.Libraries = strings.Fields(lines[1])
	image.Parameters = slices.DeleteFunc(strings.Fields(lines[2]), func(name string) bool {
		_, isKnown := parameters.Lookup(major, name)
		return isKnown
	})
	return image, strings.Fields(lines[3])
}

func TestPlanKnowsWhatTheImagesHold(t *testing.T) {
	t.Parallel()
	var listed map[string]check.Image
	require.NoError(t, json.Unmarshal(deploy.ImageContents, &listed))
	eachImage(t, func(t *testing.T, tag string, major int) {
		image, locales := contentsOf(t, tag, major)
		if *updateContents {
			listed[tag] = image
			writeContents(t, listed)
			if tag == "17" { // Its Debian is that of every released image.
				lines := regexp.MustCompile(`(.{1,120}) `).ReplaceAllString(strings.Join(locales, " ")+" ", "$1\n")
				require.NoError(t, os.WriteFile("images/locales.txt", []byte(lines), 0o600))
			}
			return
		}
		// A security fix can bring a parameter on any day, and only a release must have it.
		if !testenv.Long() {
			image.Parameters = listed[tag].Parameters
		}
		require.Equal(t, listed[tag], image, "run this test with -update-contents")
		require.Subset(t, locales, strings.Fields(deploy.ImageLocales))
	})
}

// writeContents gives each extension a line.
func writeContents(t *testing.T, images map[string]check.Image) {
	text, err := json.Marshal(images)
	require.NoError(t, err)
	lines := strings.NewReplacer(`{"name"`, "\n"+`{"name"`, `],"l`, "],\n\"l", `],"p`, "],\n\"p", `},"1`, "},\n\"1").Replace(string(text))
	require.NoError(t, os.WriteFile("images/contents.json", []byte(lines+"\n"), 0o600))
}

func TestTheImagesHaveForeignLocalesICUAndJIT(t *testing.T) {
	t.Parallel()
	const sorted = "SELECT string_agg(word, ' ' ORDER BY word %s) FROM unnest(ARRAY['ö', 'z', 'A']) word"
	eachImage(t, func(t *testing.T, tag string, major int) {
		commands := []string{
			"CREATE DATABASE old TEMPLATE template0 ENCODING LATIN1 LOCALE 'sv_SE.ISO-8859-1'", `\connect old`, `\encoding UTF8`,
			fmt.Sprintf(sorted, ""),
		}
		want := []string{"A z ö"}
		// The builds of conda-forge, which stand in for these two here, have neither.
		if major != 14 && major != 16 {
			commands = append(commands, fmt.Sprintf(sorted, `COLLATE "de-x-icu"`),
				"SET jit_above_cost = 0; SET jit_inline_above_cost = 0", "EXPLAIN (ANALYZE, FORMAT YAML) SELECT sum(n) FROM generate_series(1, 9) n")
			want = append(want, "A ö z", "      Inlining: true")
		}
		require.Subset(t, ask(t, tag, commands...), want)
	})
}
