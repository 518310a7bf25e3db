package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const (
	shop = `apiVersion: pgsteady.io/v1
kind: Postgres
metadata:
  name: shop
spec:
  version: 17
  instances: 3
  storage: {size: 1Gi}
`
	shopJSON = `{"apiVersion": "pgsteady.io/v1", "kind": "Postgres", "metadata": {"name": "shop"},
	"spec": {"version": 17, "instances": 3, "storage": {"size": "1Gi"}}}`
	byteOrderMark = "\uFEFF"
)

func renamed(manifest, name string) string { return strings.Replace(manifest, "shop", name, 1) }

func rendering(t *testing.T, manifest string, flags ...string) string {
	t.Helper()
	return output(t, manifest, append([]string{"render", "-f", "-"}, flags...)...)
}

func requireReadAs(t *testing.T, want string, inputs map[string]string) {
	for name, text := range inputs {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, want, rendering(t, text), "from standard input")
			require.Equal(t, want, output(t, "", "render", "-f", fileWith(t, "input", text)), "from a file")
		})
	}
}

func TestRenderReadsWhateverKubectlReads(t *testing.T) {
	fromKubectl, err := os.ReadFile("testdata/from-kubectl-get.yaml")
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shop)
	require.NoError(t, err)
	requireReadAs(t, rendering(t, shop), map[string]string{
		"JSON":                          shopJSON,
		"JSON with a byte-order mark":   byteOrderMark + shopJSON,
		"a byte-order mark":             byteOrderMark + shop,
		"UTF-16, as PowerShell writes":  utf16,
		"CRLF":                          strings.ReplaceAll("---\n"+shop+"---\n", "\n", "\r\n"),
		"no final newline":              strings.TrimSpace(shop),
		"comments and empty documents":  "# The shop.\n--- # Source: chart\n" + strings.ReplaceAll(shop, "\n", " # why\n") + "---\n# nothing\n---\n",
		"fields left without a value":   shop + "  parameters:\n  # work_mem: 8MB\n  sidecars:\n",
		"anchors":                       strings.Replace(shop, "name: shop", "labels: {app: &name shop}\n  name: *name", 1),
		"a merge key":                   strings.Replace(shop, "version: 17", "<<: {version: 17, instances: 9}", 1),
		"the output of kubectl get":     string(fromKubectl),
		"another kind in the same file": "apiVersion: v1\nkind: Namespace\nmetadata: {name: data}\n---\n" + shop,
	})
}

func TestRenderKeepsTheOrderOfSeveralResources(t *testing.T) {
	bank, bankJSON := renamed(shop, "bank"), renamed(shopJSON, "bank")
	want := rendering(t, shop) + "---\n" + rendering(t, bank)
	requireReadAs(t, want, map[string]string{
		"documents":        shop + "---\n" + bank,
		"a stream of JSON": shopJSON + "\n" + bankJSON,
		"a List":           `{"apiVersion": "v1", "kind": "List", "items": [` + shopJSON + "," + bankJSON + "]}",
		"a PostgresList":   `{"apiVersion": "pgsteady.io/v1", "kind": "PostgresList", "items": [` + shopJSON + "," + bankJSON + "]}",
	})

	first := fileWith(t, "1.yaml", shop)
	require.Equal(t, want, output(t, bank, "render", "-f", first, "-f", "-"))
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(first), "2.json"), []byte(bankJSON), 0o600))
	require.Equal(t, want, output(t, "", "render", "-f", filepath.Dir(first)))
}

func TestRenderSaysWhatItSkips(t *testing.T) {
	got := call(t, strings.Replace(renamed(shop, "bank"), "pgsteady.io", "example.com", 1)+"---\n"+shop, "render", "-f", "-")
	require.False(t, got.failed)
	require.Contains(t, got.stderr, `Postgres "bank" is skipped: its apiVersion is "example.com/v1"`)
}

func TestOnlyAnEmptyPipeIsNoInput(t *testing.T) {
	got := call(t, "", "render", "-f", fileWith(t, "empty.yaml", "# nothing\n"))
	require.Equal(t, result{stderr: "The input holds no resource with apiVersion pgsteady.io/v1.\n"}, got)
	requireFailure(t, call(t, "\n", "render", "-f", "-"), "the command before this one may have failed")
}

func TestBadInputNamesTheFieldAndPrintsNothing(t *testing.T) {
	const sidecar = "  sidecars:\n  - name: a\n    image: a\n"
	for name, test := range map[string]struct{ manifest, want string }{
		"a misspelt field":         {shop + "  resources: {limit: {cpu: 1}}", `spec.resources.limit: unknown field`},
		"too long a name":          {renamed(shop, strings.Repeat("n", 53)), "metadata.name: must have at most 52 characters"},
		"a duplicate env name":     {shop + sidecar + "    env: [{name: A}, {name: A}]", "spec.sidecars[0].env[1]: Duplicate"},
		"a duplicate port":         {shop + sidecar + "    ports: [{containerPort: 1}, {containerPort: 1}]", "spec.sidecars[0].ports[1]: Duplicate"},
		"a parameter of ours":      {shop + "  parameters: {archive_command: cp}", "spec.parameters: archive_command is set by pgsteady"},
		"a newline in a parameter": {shop + `  parameters: {work_mem: "1\nport = 1"}`, "must be one line of text"},
		"no default image":         {strings.Replace(shop, "17", "19", 1), "spec.image: there is no default image"},
		"no spec":                  {"apiVersion: pgsteady.io/v1\nkind: Postgres\nmetadata: {name: a}", "spec: is missing"},
		"a misspelt kind":          {strings.Replace(shop, "Postgres", "Postgress", 1), `has no kind "Postgress"`},
		"broken YAML":              {shop + "\tpaused: true", "line 9"},
	} {
		t.Run(name, func(t *testing.T) {
			path := fileWith(t, "bad.yaml", test.manifest)
			got := call(t, renamed(shop, "good"), "render", "-f", "-", "-f", path)
			requireFailure(t, got, test.want)
			require.Contains(t, got.stderr, path)
		})
	}
}

func TestEveryBadResourceIsReportedAtOnce(t *testing.T) {
	got := call(t, shop+"  pause: true\n---\n"+renamed(shop, "bank")+"  images: a\n", "render", "-f", "-")
	require.Contains(t, got.stderr, `"shop": spec.pause: unknown field`)
	require.Contains(t, got.stderr, `"bank": spec.images: unknown field`)
}

func TestBadFlagsSayWhatToGive(t *testing.T) {
	for want, args := range map[string][]string{
		"-f FILE":                      {},
		"choose yaml or json":          {"-f", "-", "-o", "xml"},
		`"absent.yaml" does not exist`: {"-f", "absent.yaml"},
		"as in 17=IMAGE":               {"-f", "-", "--postgres-image", "17.2=a"},
		"--postgres-image 017=a":       {"-f", "-", "--postgres-image", "017=a"},
		"--postgres-image 17=:":        {"-f", "-", "--postgres-image", "17="},
		"metadata.namespace":           {"-f", "-", "-n", "No Such"},
	} {
		requireFailure(t, call(t, shop, append([]string{"render"}, args...)...), want)
	}
}

func stream(documents []string) string { return strings.Join(documents, "---\n") }

func itemsOf(t *testing.T, list string) []string {
	t.Helper()
	var parsed struct {
		Kind  string
		Items []any
	}
	require.NoError(t, yaml.Unmarshal([]byte(list), &parsed))
	require.Equal(t, "List", parsed.Kind)
	require.NotNil(t, parsed.Items)
	var documents []string
	for _, item := range parsed.Items {
		text, err := yaml.Marshal(item)
		require.NoError(t, err)
		documents = append(documents, string(text))
	}
	return documents
}

func TestJSONAndYAMLHoldTheSameObjects(t *testing.T) {
	list := rendering(t, shop, "-o", "json")
	require.True(t, json.Valid([]byte(list)))
	require.Equal(t, rendering(t, shop, "-o", "yaml"), stream(itemsOf(t, list)))
}

func TestAResourceWithoutObjectsGivesAnEmptyList(t *testing.T) {
	require.JSONEq(t, `{"apiVersion": "v1", "kind": "List", "items": []}`, output(t, "", "render", "-f", "../../deploy/examples/server.yaml", "-o", "json"))
}

func TestTheNamespaceFlagIsOnlyADefault(t *testing.T) {
	inData := strings.Replace(shop, "name: shop", "name: shop\n  namespace: data", 1)
	require.Contains(t, rendering(t, inData), "namespace: data")
	require.Equal(t, rendering(t, inData), rendering(t, shop, "-n", "data"))
	require.Equal(t, rendering(t, inData), rendering(t, inData, "-n", "other"))
}

// A patch to the Deployment appends its flags to those that are there.
func TestALaterImageFlagWins(t *testing.T) {
	flags := []string{"--postgres-image=17=first:17", "--postgres-image=16=first:16", "--postgres-image=17=later:17", "--agent-image=first:1", "--agent-image=later:1"}
	got := rendering(t, shop, flags...)
	require.Contains(t, got, "image: later:17")
	require.Contains(t, got, "image: later:1\n")
	require.NotContains(t, got, "first:")
	require.Contains(t, rendering(t, strings.Replace(shop, "17", "16", 1), flags...), "image: first:16")
}

func TestRenderShowsAndChecksExtraRules(t *testing.T) {
	rulesWith := func(object string) string {
		return filepath.Dir(fileWith(t, "site.cue", "package postgres\nobjects: ConfigMap: \"\\(cluster.name)-site\": "+object))
	}
	require.Contains(t, rendering(t, shop, "--rules", rulesWith(`apiVersion: "v1"`)), "name: shop-site")
	for object, want := range map[string]string{`{apiVersion: "v1", date: {}}`: "ConfigMap shop-site: .date", "{": "site.cue:2"} {
		requireFailure(t, call(t, shop, "render", "-f", "-", "--rules", rulesWith(object)), want)
	}
}

func TestADocumentWithoutAKindIsNotQuoted(t *testing.T) {
	got := call(t, "", "render", "-f", fileWith(t, "values.yaml", "password: hush\n"))
	requireFailure(t, got, "values.yaml")
	require.NotContains(t, got.stderr, "hush")
}
