package rules_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/rules"
)

var loadBuiltIn = sync.OnceValues(func() (*rules.Rules, error) { return rules.Load(rules.Settings{}, "") })

func builtIn(t *testing.T) *rules.Rules {
	t.Helper()
	compiled, err := loadBuiltIn()
	require.NoError(t, err)
	return compiled
}

func rulesDir(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func extendedBy(t *testing.T, cue string) *rules.Rules {
	t.Helper()
	compiled, err := rules.Load(rules.Settings{}, rulesDir(t, map[string]string{"site.cue": "package postgres\n" + cue}))
	require.NoError(t, err)
	return compiled
}

// eachExample passes the resources of each example as they are written, except those that have no objects.
func eachExample(t *testing.T, test func(t *testing.T, name string, resources []*unstructured.Unstructured)) {
	paths, err := filepath.Glob("../deploy/examples/*")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			documents, err := manifest.Read([]string{path}, nil)
			require.NoError(t, err)
			var resources []*unstructured.Unstructured
			for _, document := range documents {
				if kind := admitted(t, document.Object).GetKind(); kind != "PostgresServer" && kind != "PostgresBackup" && kind != "PostgresUpdate" {
					resources = append(resources, document.Object)
				}
			}
			test(t, filepath.Base(path), resources)
		})
	}
}

// shop is a small cluster. The fields of spec, in YAML that tabs may indent, add to it or replace its own.
func shop(t testing.TB, spec string) *unstructured.Unstructured {
	t.Helper()
	var resource unstructured.Unstructured
	text := fmt.Sprintf("apiVersion: pgsteady.io/v1\nkind: Postgres\nmetadata: {name: shop, namespace: data}\n"+
		"spec:\n <<: {version: 17, storage: {size: 1Gi}}\n %s", strings.ReplaceAll(spec, "\n", "\n "))
	require.NoError(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", "")), &resource))
	return &resource
}

func admitted(t *testing.T, resource *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	resource = resource.DeepCopy()
	require.NoError(t, manifest.Admit(t.Context(), resource, "default"))
	return resource
}

// rendered are the objects of one resource.
type rendered struct {
	t       *testing.T
	objects []*unstructured.Unstructured
}

type facts = map[string]any

// renderWith takes the operator's path: the API server's checks and defaults, the rules, and the engine's check.
func renderWith(t *testing.T, compiled *rules.Rules, resource *unstructured.Unstructured, observed *facts) rendered {
	t.Helper()
	objects, err := rules.Render(compiled, admitted(t, resource), observed)
	require.NoError(t, err)
	require.NoError(t, engine.Check(objects))
	return rendered{t, objects}
}

func render(t *testing.T, spec string) rendered {
	t.Helper()
	return renderWith(t, builtIn(t), shop(t, spec), nil)
}

func refusalOf(t *testing.T, spec string) error {
	t.Helper()
	_, err := rules.Render[facts](builtIn(t), admitted(t, shop(t, spec)), nil)
	require.ErrorIs(t, err, rules.ErrRefused)
	return err
}

func find[T any](r rendered, kind, name string) T {
	r.t.Helper()
	at := slices.IndexFunc(r.objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name })
	require.GreaterOrEqual(r.t, at, 0, "no %s %s", kind, name)
	var typed T
	require.NoError(r.t, runtime.DefaultUnstructuredConverter.FromUnstructured(r.objects[at].Object, &typed))
	return typed
}

func (r rendered) pod() corev1.PodTemplateSpec {
	return find[appsv1.StatefulSet](r, "StatefulSet", "shop").Spec.Template
}

func (r rendered) json() string {
	text, err := json.MarshalIndent(r.objects, "", " ")
	require.NoError(r.t, err)
	return string(text)
}

type patroniConfig struct {
	TTL        int
	PostgreSQL struct {
		Parameters map[string]string
		HBA        []string `json:"pg_hba"`
	}
}

func (r rendered) patroni() patroniConfig {
	var config patroniConfig
	text := find[corev1.ConfigMap](r, "ConfigMap", "shop-patroni-config").Annotations["config"]
	require.NoError(r.t, json.Unmarshal([]byte(text), &config))
	return config
}

func requireYAML(t *testing.T, want string, got any) {
	t.Helper()
	text, err := yaml.Marshal(got)
	require.NoError(t, err)
	require.YAMLEq(t, strings.ReplaceAll(want, "\t", ""), string(text))
}
