package rules_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/rules"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata")

const goldenHeader = "# Written by `go test ./rules -update`, with Secrets decoded and Patroni's JSON indented.\n" +
	"# A change to a pod template makes the members of existing clusters outdated.\n"

func TestExamplesMatchTheirGoldenFiles(t *testing.T) {
	eachExample(t, func(t *testing.T, name string, resources []*unstructured.Unstructured) {
		got := goldenHeader
		for _, resource := range resources {
			for _, object := range renderWith(t, builtIn(t), resource, nil).objects {
				got += "---\n" + readable(t, object)
			}
		}
		golden := filepath.Join("testdata", "golden", name)
		if *update {
			require.NoError(t, os.WriteFile(golden, []byte(got), 0o600))
		}
		want, err := os.ReadFile(golden)
		require.NoError(t, err, "run go test ./rules -update")
		if difference := cmp.Diff(string(want), got); difference != "" {
			t.Errorf("if this change is meant, run go test ./rules -update:\n%s", difference)
		}
	})
}

func readable(t *testing.T, object *unstructured.Unstructured) string {
	if data, ok := object.Object["data"].(map[string]any); ok && object.GetKind() == "Secret" {
		for key, encoded := range data {
			decoded, err := base64.StdEncoding.DecodeString(encoded.(string))
			require.NoError(t, err)
			data[key] = string(decoded)
		}
	}
	if annotations := object.GetAnnotations(); annotations["config"] != "" {
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, []byte(annotations["config"]), "", "  "))
		annotations["config"] = indented.String()
		object.SetAnnotations(annotations)
	}
	text, err := yaml.Marshal(object.Object)
	require.NoError(t, err)
	return string(text)
}

func TestEveryGoldenFileHasAnExample(t *testing.T) {
	entries, err := os.ReadDir("testdata/golden")
	require.NoError(t, err)
	for _, entry := range entries {
		require.FileExists(t, filepath.Join("../deploy/examples", entry.Name()))
	}
}

// Rules remember their last rendering, so each run needs its own.
func TestEveryRunGivesTheSameBytes(t *testing.T) {
	runs := make([]*rules.Rules, 3)
	for i := range runs {
		var err error
		runs[i], err = rules.Load(rules.Settings{}, "")
		require.NoError(t, err)
	}
	eachExample(t, func(t *testing.T, _ string, resources []*unstructured.Unstructured) {
		for _, resource := range resources {
			want := renderWith(t, builtIn(t), resource, nil).json()
			for _, compiled := range runs {
				require.Equal(t, want, renderWith(t, compiled, resource, nil).json())
			}
		}
	})
}

func TestARememberedRenderingIsNeitherStaleNorShared(t *testing.T) {
	first := render(t, "instances: 2")
	want := first.json()
	first.objects[0].SetName("changed-by-the-caller")
	require.Equal(t, want, render(t, "instances: 2").json())
	require.NotEqual(t, want, render(t, "instances: 3").json())
	require.NotEqual(t, want, renderWith(t, builtIn(t), shop(t, "instances: 2"), &facts{"password": "other"}).json())
}
