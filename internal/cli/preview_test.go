package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue/cuecontext"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/internal/kube/manifest"
)

// preview runs the documented line from the project's root.
func preview(t *testing.T, verb, rules, file string, flags ...string) result {
	var stdout, stderr strings.Builder
	cue := exec.CommandContext(t.Context(), "go",
		append([]string{"tool", "cue", "-C", "rules", verb, rules, file, "-l", "resource:", "-e", "output"}, flags...)...)
	cue.Dir, cue.Stdout, cue.Stderr = "../..", &stdout, &stderr
	err := cue.Run()
	return result{stdout.String(), stderr.String(), err != nil}
}

// packages has the rules of each kind. A server or a backup has no objects, and so no rules.
var packages = map[string]string{"Postgres": "./postgres", "PostgresDatabase": "./database", "PostgresRole": "./role", "PostgresServer": "", "PostgresBackup": ""}

func TestCueGivesTheSameObjectsAsRender(t *testing.T) {
	examples, err := filepath.Glob("../../deploy/examples/*")
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, example := range append(examples, "testdata/deep-merge.yaml", "testdata/databases.yaml") {
		t.Run(filepath.Base(example), func(t *testing.T) {
			file, err := filepath.Abs(example)
			require.NoError(t, err)
			documents, err := manifest.Read([]string{file}, nil)
			require.NoError(t, err)
			var exported []string
			for _, document := range documents {
				require.Contains(t, packages, document.Object.GetKind())
				if len(documents) > 1 { // cue takes one resource at a time.
					text, err := yaml.Marshal(document.Object.Object)
					require.NoError(t, err)
					file = fileWith(t, "resource.yaml", string(text))
				}
				if rules := packages[document.Object.GetKind()]; rules != "" {
					got := preview(t, "export", rules, file, "--out", "yaml")
					require.False(t, got.failed, got.stderr)
					exported = append(exported, itemsOf(t, got.stdout)...)
				}
			}
			require.Equal(t, result{stdout: stream(exported)}, call(t, "", "render", "-f", example))
		})
	}
}

func TestCueEvalShowsTheSameObjects(t *testing.T) {
	evaluated := preview(t, "eval", "./postgres", "../deploy/examples/cluster.yaml")
	require.False(t, evaluated.failed, evaluated.stderr)
	list, err := cuecontext.New().CompileString(evaluated.stdout).MarshalJSON()
	require.NoError(t, err)
	require.Equal(t, output(t, "", "render", "-f", "../../deploy/examples/cluster.yaml"), stream(itemsOf(t, string(list))))
}

func TestCueRefusesWhatTheRulesRefuse(t *testing.T) {
	got := preview(t, "export", "./postgres", fileWith(t, "bad.yaml", strings.Replace(shop, "17", "19", 1)))
	require.True(t, got.failed)
	require.Contains(t, got.stderr, "spec.image: there is no default image")
}

func TestCueRefusesAMisspeltField(t *testing.T) {
	const onShop = "apiVersion: pgsteady.io/v1\nmetadata: {name: a}\nspec:\n  server: {name: shop}\n  misspelt: true\nkind: "
	for rules, manifest := range map[string]string{
		"./postgres": shop + "  misspelt: true\n", "./database": onShop + "PostgresDatabase", "./role": onShop + "PostgresRole",
	} {
		got := preview(t, "export", rules, fileWith(t, "bad.yaml", manifest))
		require.True(t, got.failed, rules)
		require.Regexp(t, "spec.misspelt: .*field not allowed", got.stderr)
	}
}
