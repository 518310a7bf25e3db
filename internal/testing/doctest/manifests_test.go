package doctest

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/rules"
	"github.com/pgsteady/pgsteady/testenv"
)

// The manual's manifests of other kinds than ours and Kubernetes' own need their CRDs here.
func TestMain(m *testing.M) { kubetest.Main(m, kubetest.Root("deploy", "predecessors")) }

// A block without a language is output or a diagram. The one Dockerfile is built in e2e/extensions_test.go.
func TestNoBlockEscapesTheChecksByItsLanguage(t *testing.T) {
	for _, page := range Pages(t) {
		for _, block := range page.Blocks {
			assert.Contains(t, []string{"yaml", "sh", "cue", "go", "json", "dockerfile", "text", ""}, block.Language, block.Place)
			if block.Language == "" || block.Language == "text" {
				assert.NotRegexp(t, `\A(apiVersion:|spec:|(\$ )?(kubectl|helm|make|pgsteady) )`, block.Text, block.Place)
			}
		}
	}
}

// A block with no apiVersion is part of a Postgres, or of its kind, and gets these fields unless it has them.
var leftOut = map[string]string{
	"Postgres":         "{version: 17, instances: 3, storage: {size: 1Gi}}",
	"PostgresDatabase": "{server: {name: shop}}",
	"PostgresRole":     "{server: {name: shop}}",
}

func complete(t *testing.T, document string) *unstructured.Unstructured {
	resource := map[string]any{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(document), &resource))
	if resource["apiVersion"] == nil {
		whole := map[string]any{"apiVersion": v1.GroupVersion.String(), "kind": "Postgres", "metadata": map[string]any{"name": "shop"}}
		maps.Copy(whole, resource)
		require.IsType(t, whole, whole["spec"], "a part of a manifest starts at spec")
		var spec map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(leftOut[whole["kind"].(string)]), &spec))
		maps.Copy(spec, whole["spec"].(map[string]any))
		resource, whole["spec"] = whole, spec
	}
	text, err := yaml.Marshal(resource)
	require.NoError(t, err)
	read, err := manifest.Read([]string{"-"}, strings.NewReader(string(text)))
	require.NoError(t, err)
	return read[0].Object
}

func render(ctx context.Context, compiled *rules.Rules, resource *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if err := manifest.Admit(ctx, resource, "default"); err != nil {
		return nil, err
	}
	if err := desired.Check(resource); err != nil || leftOut[resource.GetKind()] == "" {
		return nil, err // Servers and backups have no rules.
	}
	objects, err := rules.Render[struct{}](compiled, resource, nil)
	if err != nil {
		return nil, err
	}
	return objects, engine.Check(objects)
}

func TestEveryManifestIsAccepted(t *testing.T) {
	compiled, err := rules.Load(rules.Settings{}, "")
	require.NoError(t, err)
	for _, block := range Blocks(t, "yaml") {
		t.Run(block.Place, func(t *testing.T) {
			if strings.HasPrefix(block.Text, "# values.yaml") {
				helmOutput(t, "template", kubetest.Root("deploy", "chart"), "--values", fileWith(t, "values.yaml", block.Text))
				return
			}
			for document := range strings.SplitSeq(block.Text, "\n---\n") {
				resource := complete(t, document)
				if resource.GroupVersionKind().Group == v1.GroupVersion.Group {
					_, err = render(t.Context(), compiled, resource)
				} else {
					resource.SetNamespace("")
					text, _ := resource.MarshalJSON()
					_, err = kubetest.ControlPlane(t).Kubectl(t.Context(), string(text), "apply", "--server-side", "--dry-run=server", "--filename=-")
				}
				require.NoError(t, err)
			}
		})
	}
}

// A misspelt name at the top of a rule would be ignored, so each must change something.
func TestEveryExtraRuleTakesEffect(t *testing.T) {
	renderWith := func(dir string) []*unstructured.Unstructured {
		compiled, err := rules.Load(rules.Settings{}, dir)
		require.NoError(t, err)
		objects, err := render(t.Context(), compiled, complete(t, "spec: {pooler: {}}"))
		require.NoError(t, err)
		return objects
	}
	builtIn := renderWith("")
	for _, block := range Blocks(t, "cue") {
		extended := renderWith(filepath.Dir(fileWith(t, "extra.cue", block.Text)))
		assert.False(t, assert.ObjectsAreEqual(builtIn, extended), "%s changes nothing", block.Place)
	}
}

func fileWith(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func inRoot(t *testing.T, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = kubetest.Root()
	return command
}

func outputOf(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := inRoot(t, program, args...).CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

func helmOutput(t *testing.T, args ...string) string {
	t.Helper()
	helm, err := testenv.FindHelm(t.Context())
	testenv.Require(t, err)
	return outputOf(t, helm, args...)
}
