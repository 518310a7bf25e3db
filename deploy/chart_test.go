package deploy_test

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/pgsteady/pgsteady/internal/kube/manifest"
)

// objects are keyed by "Kind namespace/name".
type objects map[string]*unstructured.Unstructured

func objectsIn(t *testing.T, text string) objects {
	t.Helper()
	documents, err := manifest.Read([]string{"-"}, strings.NewReader(text))
	require.NoError(t, err)
	all := objects{}
	for _, document := range documents {
		object := document.Object
		key := object.GetKind() + " " + object.GetNamespace() + "/" + object.GetName()
		require.NotContains(t, all, key)
		all[key] = object
	}
	return all
}

func rendered(t *testing.T, chart, values string) objects {
	t.Helper()
	return objectsIn(t, run(t, helm(t), "template", "pgsteady", chart, "--namespace=pgsteady-system", "--values", fileWith(t, values)))
}

func (o objects) operatorPod(t *testing.T) corev1.PodTemplateSpec {
	t.Helper()
	var deployment appsv1.Deployment
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o["Deployment pgsteady-system/pgsteady"].Object, &deployment, true))
	return deployment.Spec.Template
}

// withoutKeep removes the annotation that only Helm needs.
func (o objects) withoutKeep() objects {
	for _, object := range o {
		annotations := object.GetAnnotations()
		if delete(annotations, "helm.sh/resource-policy"); len(annotations) == 0 {
			annotations = nil
		}
		object.SetAnnotations(annotations)
	}
	return o
}

func TestTheChartInstallsTheSameObjectsAsDeploy(t *testing.T) {
	t.Parallel()
	run(t, helm(t), "lint", "--strict", "chart")
	want := objectsIn(t, run(t, kubectl(t), "kustomize", "."))
	delete(want, "Namespace /pgsteady-system") // Helm needs it before the chart, for its own record.
	require.Empty(t, cmp.Diff(want, rendered(t, "chart", "").withoutKeep()))

	maps.Copy(want, objectsIn(t, run(t, kubectl(t), "kustomize", "monitoring")))
	require.Empty(t, cmp.Diff(want, rendered(t, "chart", "monitoring: {podMonitor: true, alerts: true, dashboard: true}").withoutKeep()))
}

func TestEachValueReachesItsPlace(t *testing.T) {
	t.Parallel()
	all := rendered(t, "chart", `
image: {repository: registry.example/operator, tag: "1.10", pullPolicy: Always}
imagePullSecrets: [{name: login}]
replicas: 2
serve: [zalando, movetokube]
namespaces: ["123", pgsteady-system]
postgresImages: {15: "registry.example/postgres:15", 16: "registry.example/postgres@sha256:ab"}
rules: {a.cue: "package postgres\n// {{ .Values }}\n"}
extraArgs: ["--log-level=debug", "a: b"]
extraEnv: [{name: OTEL_SDK_DISABLED, value: "true"}]
resources: {limits: {memory: 1Gi}}
podLabels: {team: data, app.kubernetes.io/name: other}
podAnnotations: {note: "yes"}
priorityClassName: high
nodeSelector: {pool: system}
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host}]}}
topologySpreadConstraints: [{topologyKey: zone}]
tolerations: [{key: system}]
monitoring: {podMonitor: true, alerts: true, labels: {release: prometheus}}
`)
	pod := all.operatorPod(t)
	container := pod.Spec.Containers[0]
	require.Equal(t, "registry.example/operator:1.10", container.Image)
	require.Equal(t, corev1.PullAlways, container.ImagePullPolicy)
	require.Subset(t, container.Args, []string{
		"--namespaces=123,pgsteady-system", "--serve=zalando,movetokube", "--postgres-image=15=registry.example/postgres:15",
		"--postgres-image=16=registry.example/postgres@sha256:ab", "--rules=" + container.VolumeMounts[0].MountPath, "--log-level=debug", "a: b",
	})
	require.Contains(t, container.Env, corev1.EnvVar{Name: "OTEL_SDK_DISABLED", Value: "true"})
	require.Equal(t, "1Gi", container.Resources.Limits.Memory().String())
	require.Equal(t, map[string]string{"team": "data", "app.kubernetes.io/name": "pgsteady"}, pod.Labels)
	require.Equal(t, "yes", pod.Annotations["note"])
	require.Equal(t, []corev1.LocalObjectReference{{Name: "login"}}, pod.Spec.ImagePullSecrets)
	require.Equal(t, "high", pod.Spec.PriorityClassName)
	require.Equal(t, map[string]string{"pool": "system"}, pod.Spec.NodeSelector)
	require.Equal(t, "host", pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].TopologyKey)
	require.Equal(t, []corev1.TopologySpreadConstraint{{TopologyKey: "zone"}}, pod.Spec.TopologySpreadConstraints)
	require.Equal(t, []corev1.Toleration{{Key: "system"}}, pod.Spec.Tolerations)
	replicas, _, _ := unstructured.NestedInt64(all["Deployment pgsteady-system/pgsteady"].Object, "spec", "replicas")
	require.EqualValues(t, 2, replicas)
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		require.Equal(t, "prometheus", all[kind+" pgsteady-system/pgsteady"].GetLabels()["release"])
	}
	require.Subset(t, slices.Collect(maps.Keys(all)), []string{"RoleBinding 123/pgsteady-served", "RoleBinding pgsteady-system/pgsteady-served"})

	rules := all["ConfigMap pgsteady-system/"+pod.Spec.Volumes[0].ConfigMap.Name]
	require.Equal(t, map[string]any{"a.cue": "package postgres\n// {{ .Values }}\n"}, rules.Object["data"])
	other := rendered(t, "chart", "{podAnnotations: {note: 'yes'}, rules: {a.cue: package role}}").operatorPod(t)
	require.NotEqual(t, pod.Annotations, other.Annotations, "new rules need a new pod")
}

func TestTheSchemaNamesABadValue(t *testing.T) {
	t.Parallel()
	for values, fault := range map[string]string{
		"replica: 2":                       "replica",
		"image: {tag: 1.10}":               "tag",
		"namespaces: ['a,b']":              "namespaces",
		"postgresImages: {latest: image}":  "latest",
		"rules: {rules.txt: package role}": "rules.txt",
		"monitoring: {enabled: true}":      "enabled",
	} {
		output, err := try(exec.CommandContext(t.Context(), helm(t), "template", "chart", "--values", fileWith(t, values)))
		require.Error(t, err, values)
		_, complaint, _ := strings.Cut(output, "specifications of the schema")
		require.Contains(t, complaint, fault, output)
	}
}
