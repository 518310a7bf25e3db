package rules_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestAnEmptyPodTemplateChangesNothing(t *testing.T) {
	want := render(t, "").json()
	for _, template := range []string{"{}", "{metadata: {labels: {}}, spec: {volumes: [], containers: [{name: postgres, env: []}]}}"} {
		require.Equal(t, want, render(t, "podTemplate: "+template).json(), template)
	}
}

func TestPodTemplateMergesMapsDeeplyAndTouchesNothingElse(t *testing.T) {
	const resources = "resources: {requests: {cpu: 1}, limits: {cpu: 2}}\n"
	want := render(t, resources).pod()
	want.Labels["team"], want.Annotations["note"] = "shop", "kept"
	want.Spec.TerminationGracePeriodSeconds = new(int64(0))
	want.Spec.SecurityContext.RunAsUser = new(int64(26))
	want.Spec.NodeSelector = map[string]string{"disk": "fast"}
	want.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{{TopologyKey: "rack"}}
	want.Spec.InitContainers[0].ImagePullPolicy = corev1.PullAlways
	postgres := &want.Spec.Containers[0]
	postgres.SecurityContext.ReadOnlyRootFilesystem = new(false)
	postgres.SecurityContext.Capabilities.Add = []corev1.Capability{"NET_BIND_SERVICE"}
	postgres.ReadinessProbe.PeriodSeconds = 7
	postgres.Resources.Requests[corev1.ResourceCPU] = postgres.Resources.Limits[corev1.ResourceCPU]

	require.Equal(t, want, render(t, resources+`podTemplate: {
		  metadata: {labels: {team: shop}, annotations: {note: kept}},
		  spec: {
		    terminationGracePeriodSeconds: 0, securityContext: {runAsUser: 26}, nodeSelector: {disk: fast},
		    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}},
		    initContainers: [{name: pgsteady, imagePullPolicy: Always}],
		    containers: [{
		      name: postgres, readinessProbe: {periodSeconds: 7}, resources: {requests: {cpu: 2}},
		      securityContext: {readOnlyRootFilesystem: false, capabilities: {add: [NET_BIND_SERVICE]}}}]}}`).pod())
}

func TestPodTemplateMergesNamedListsByName(t *testing.T) {
	want := render(t, "").pod().Spec
	want.Volumes = append(want.Volumes, corev1.Volume{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	want.InitContainers = append(want.InitContainers, corev1.Container{Name: "prepare", Image: "p"})
	want.Containers = append(want.Containers, corev1.Container{Name: "zulu", Image: "z"}, corev1.Container{Name: "alpha", Image: "a"})
	postgres := &want.Containers[0]
	for i, mount := range postgres.VolumeMounts {
		if mount.MountPath == "/tmp" {
			postgres.VolumeMounts[i].Name = "scratch"
		}
	}
	postgres.VolumeMounts = append(postgres.VolumeMounts, corev1.VolumeMount{Name: "scratch", MountPath: "/scratch"})
	postgres.Env = append(postgres.Env, corev1.EnvVar{Name: "Z", Value: "1"}, corev1.EnvVar{Name: "A", Value: "$(Z)"})

	require.Equal(t, want, render(t, `podTemplate: {spec: {
		  volumes: [{name: scratch, emptyDir: {}}],
		  initContainers: [{name: prepare, image: p}],
		  containers: [
		    {name: zulu, image: z},
		    {name: postgres, env: [{name: Z, value: "1"}, {name: A, value: $(Z)}],
		     volumeMounts: [{name: scratch, mountPath: /scratch}, {name: scratch, mountPath: /tmp}]},
		    {name: alpha, image: a}]}}`).pod().Spec)
}

func TestPodTemplateReachesIntoASidecar(t *testing.T) {
	sidecar := render(t, `
		sidecars: [{
		  name: agent, image: "agent:1", args: [a, b],
		  env: [{name: Z, value: z}, {name: M, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: A, value: a}],
		  ports: [{containerPort: 53, name: tcp}, {containerPort: 53, protocol: UDP, name: udp}],
		  lifecycle: {preStop: {httpGet: {path: /stop, port: 53}}}}]
		podTemplate: {spec: {containers: [{
		  name: agent, args: [c],
		  env: [{name: B, value: b}, {name: M, value: plain}],
		  ports: [{containerPort: 53, protocol: UDP, name: dns}],
		  lifecycle: {preStop: {httpGet: {port: 54}}}}]}}`).pod().Spec.Containers[1]

	require.Equal(t, []string{"c"}, sidecar.Args, "a list without names is replaced")
	requireYAML(t, "[{name: Z, value: z}, {name: M, value: plain}, {name: A, value: a}, {name: B, value: b}]", sidecar.Env)
	requireYAML(t, "[{containerPort: 53, protocol: TCP, name: tcp}, {containerPort: 53, protocol: UDP, name: dns}]", sidecar.Ports)
	requireYAML(t, "preStop: {httpGet: {path: /stop, port: 54}}", sidecar.Lifecycle)
}

func TestAProbeKeepsOneHandler(t *testing.T) {
	pod := render(t, "podTemplate: {spec: {containers: [{name: postgres, livenessProbe: {tcpSocket: {port: 8009}}}]}}").pod()
	requireYAML(t, "{tcpSocket: {port: 8009}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}", pod.Spec.Containers[0].LivenessProbe)
}

func TestPodTemplateAddsToTheAdministratorsPullSecrets(t *testing.T) {
	site := extendedBy(t, `pod: spec: imagePullSecrets: [{name: "site"}]`)
	pod := renderWith(t, site, shop(t, "podTemplate: {spec: {imagePullSecrets: [{name: team}]}}"), nil).pod()
	requireYAML(t, "[{name: site}, {name: team}]", pod.Spec.ImagePullSecrets)
}

func TestClashesInTheMergedPodAreRefused(t *testing.T) {
	const sidecar = "sidecars: [{name: agent, image: a, ports: [{containerPort: 9114}]}]\npodTemplate: {spec: "
	for spec, want := range map[string]string{
		"{containers: [{name: proxy, image: p, ports: [{containerPort: 5432}]}]}}": "ports[5432/TCP]: is taken by both postgres and proxy",
		"{containers: [{name: proxy, image: p, ports: [{containerPort: 9114}]}]}}": "ports[9114/TCP]: is taken by both agent and proxy",
		"{initContainers: [{name: agent, image: a}]}}":                             "spec.podTemplate.spec.initContainers[agent].name",
	} {
		require.ErrorContains(t, refusalOf(t, sidecar+spec), want)
	}
}
