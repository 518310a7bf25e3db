package rules_test

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/deploy"
	"github.com/pgsteady/pgsteady/rules"
)

func requireSameWithoutTheAPIServer(t *testing.T, resource *unstructured.Unstructured) {
	t.Helper()
	written := resource.DeepCopy()
	written.SetNamespace(admitted(t, resource).GetNamespace())
	objects, err := rules.Render[facts](builtIn(t), written, nil)
	require.NoError(t, err)
	require.Equal(t, renderWith(t, builtIn(t), resource, nil).json(), rendered{t, objects}.json())
}

func TestExamplesRenderTheSameWithoutTheCRDsDefaults(t *testing.T) {
	eachExample(t, func(t *testing.T, _ string, resources []*unstructured.Unstructured) {
		for _, resource := range resources {
			requireSameWithoutTheAPIServer(t, resource)
		}
	})
}

func TestDefaultsInsideListsAreThoseOfTheCRD(t *testing.T) {
	requireSameWithoutTheAPIServer(t, shop(t, `
		services: {primary: {}, replica: {annotations: {a: b}}}
		sidecars: [{name: a, image: a, ports: [{containerPort: 1}], env: [{name: A, valueFrom: {secretKeyRef: {key: a}}}]}]
		podTemplate: {spec: {
		  containers: [{name: b, image: b, ports: [{containerPort: 2}], livenessProbe: {grpc: {port: 2}}}],
		  initContainers: [{name: c, image: c, ports: [{containerPort: 3}]}],
		  imagePullSecrets: [{name: registry}]}}`))
}

// A default that shows in no object, such as deletionPolicy, is still seen by extra rules.
func TestTheRulesKnowEveryFieldAndDefaultOfTheCRDs(t *testing.T) {
	files, err := fs.Glob(deploy.CRDs, "crds/*")
	require.NoError(t, err)
	packages := map[string]cue.Value{}
	for _, instance := range load.Instances([]string{"./..."}, nil) {
		resource := cuecontext.New().BuildInstance(instance).LookupPath(cue.ParsePath("resource"))
		if kind, err := resource.LookupPath(cue.MakePath(cue.Str("kind").Required())).String(); err == nil {
			packages[kind] = resource.LookupPath(cue.MakePath(cue.Str("spec").Optional()))
		}
	}

	compared := 0
	var compare func(schema apiextensionsv1.JSONSchemaProps, value cue.Value, path string)
	compare = func(schema apiextensionsv1.JSONSchemaProps, value cue.Value, path string) {
		if schema.Default != nil && schema.Type != "object" {
			got, err := json.Marshal(value)
			require.NoError(t, err, path)
			require.JSONEq(t, string(schema.Default.Raw), string(got), path)
			compared++
		}
		for name, property := range schema.Properties {
			require.True(t, !value.Exists() || value.Allows(cue.Str(name)), "the rules would refuse %s.%s", path, name)
			compare(property, value.LookupPath(cue.MakePath(cue.Str(name).Optional())), path+"."+name)
		}
		// Of these two, the first only defaults to a Secret without a name, and the CRD refuses the second.
		if schema.Items != nil && !strings.HasSuffix(path, ".imagePullSecrets") && !strings.HasSuffix(path, ".ephemeralContainers") {
			compare(*schema.Items.Schema, value.LookupPath(cue.MakePath(cue.AnyIndex)), path+"[]")
		}
	}
	for _, file := range files {
		text, err := deploy.CRDs.ReadFile(file)
		require.NoError(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal(text, &crd))
		// A server, a backup or an update has no objects, and so no rules.
		if kind := crd.Spec.Names.Kind; kind != "PostgresServer" && kind != "PostgresBackup" && kind != "PostgresUpdate" {
			require.Contains(t, packages, kind)
			compare(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"], packages[kind], kind+".spec")
		}
	}
	require.GreaterOrEqual(t, compared, 10)
}
