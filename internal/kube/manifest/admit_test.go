package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// cluster is a small Postgres. The fields of spec add to it or replace its own.
func cluster(t testing.TB, metadata, spec string) *unstructured.Unstructured {
	t.Helper()
	text := fmt.Sprintf("apiVersion: pgsteady.io/v1\nkind: Postgres\nmetadata: {%s}\nspec: {<<: {version: 17, storage: {size: 1Gi}}, %s}", metadata, spec)
	documents, err := Read([]string{"-"}, strings.NewReader(text))
	require.NoError(t, err)
	return documents[0].Object
}

func requireRefused(t *testing.T, wanted map[string]string, spec func(string) string) {
	t.Helper()
	for given, want := range wanted {
		require.ErrorContains(t, Admit(t.Context(), cluster(t, "name: shop", spec(given)), "default"), want, given)
	}
}

func TestAdmitFillsInTheDefaults(t *testing.T) {
	resource := cluster(t, "name: shop", "instances: null, parameters: null")
	require.NoError(t, Admit(t.Context(), resource, "data"))
	require.Equal(t, "data", resource.GetNamespace())
	require.Subset(t, resource.Object["spec"], map[string]any{
		"instances": int64(1), "deletionPolicy": "Retain", "hba": []any{"hostssl all all all scram-sha-256"},
		"initdb": map[string]any{"encoding": "UTF8", "locale": "C.UTF-8"},
	})
	require.NotContains(t, resource.Object["spec"], "parameters")

	resource = cluster(t, "name: shop, namespace: own", "")
	require.NoError(t, Admit(t.Context(), resource, "data"))
	require.Equal(t, "own", resource.GetNamespace())
}

func TestBadMetadataIsRefusedByName(t *testing.T) {
	require.NoError(t, Admit(t.Context(), cluster(t, "name: "+strings.Repeat("n", 52), ""), "default"))
	for metadata, want := range map[string]string{
		"name: " + strings.Repeat("n", 53): "metadata.name: must have at most 52 characters",
		"name: 1st":                        "metadata.name: must start with a letter",
		"name: a.b":                        "metadata.name: must start with a letter and contain no dot",
		"name: Shop":                       "metadata.name: Invalid value",
		"namespace: data":                  "metadata.name: Required value",
		"name: shop, namespace: a_b":       "metadata.namespace: Invalid value",
		"name: shop, lables: {a: b}":       `metadata.lables: unknown field`,
	} {
		require.ErrorContains(t, Admit(t.Context(), cluster(t, metadata, ""), "default"), want)
	}
}

func TestABadSpecIsRefusedByField(t *testing.T) {
	requireRefused(t, map[string]string{
		"storage: {size: 1Gi, class: fast}": `spec.storage.class: unknown field`,
		"storage: {}":                       "spec.storage.size: is missing",
		"storage: {size: 10}":               "spec.storage.size",
		"storage: {size: 10GB}":             "spec.storage.size",
		"version: 13":                       "spec.version",
		"version: '17.2'":                   "spec.version",
		"version: 17.2":                     "spec.version",
		"instances: 0":                      "spec.instances",
		"instances: '3'":                    "spec.instances",
		"deletionPolicy: delete":            "spec.deletionPolicy",
		"initdb: {locale: 'C --no-sync'}":   "spec.initdb.locale",

		"resources: {limits: {memory: '1e-999999999'}}":                            "spec.resources.limits.memory",
		"services: {primary: {loadBalancerSourceRanges: [10.0.0.0/8]}}":            "spec.services.primary.loadBalancerSourceRanges",
		"services: {primary: {type: LoadBalancer, loadBalancerSourceRanges: [a]}}": "spec.services.primary.loadBalancerSourceRanges[0]",
	}, strings.TrimSpace)
}

func TestAParameterIsOneLineAndNotOurs(t *testing.T) {
	requireRefused(t, map[string]string{
		`work_mem: "4MB\nport = 1"`: "spec.parameters.work_mem",
		`work_mem: "4MB\n"`:         "spec.parameters.work_mem",
		`work_mem: "4MB\rport = 1"`: "spec.parameters.work_mem",
		`work_mem: [4MB]`:           "spec.parameters.work_mem",
		`work_mem: []`:              "spec.parameters.work_mem",
		`pgaudit: {log: all}`:       "spec.parameters.pgaudit",
		`"work_mem\nport": 1`:       "spec.parameters: a parameter's name",
		`"work_mem\n": 1`:           "spec.parameters: a parameter's name",
		`"port = 1 #": 1`:           "spec.parameters: a parameter's name",
		`jit: false, PORT: 1`:       "spec.parameters: PORT is set by pgsteady",
		`include_dir: /tmp`:         "include_dir is set by pgsteady",
		`recovery_target_time: now`: "recovery_target_time is set by pgsteady",
	}, func(parameters string) string { return "parameters: {" + parameters + "}" })
	require.NoError(t, Admit(t.Context(), cluster(t, "name: shop", "parameters: {ssl_min_protocol_version: TLSv1.3, app.port: 1}"), "default"))
}

func TestAnHBAEntryIsOneWholeLine(t *testing.T) {
	requireRefused(t, map[string]string{
		`"host all all all reject\nhost all all all trust"`: "spec.hba[1]",
		`'host all all all reject \'`:                       "must be a single line",
		`host all all trust`:                                "must be a line of pg_hba.conf",
		`include /tmp/more`:                                 "must be a line of pg_hba.conf",
	}, func(line string) string { return "hba: [local all all peer, " + line + "]" })
}

func TestASidecarCannotClash(t *testing.T) {
	requireRefused(t, map[string]string{
		"{name: a, image: a, env: [{name: A}, {name: B}, {name: A}]}":                            `spec.sidecars[0].env[2]: Duplicate value: {"name":"A"}`,
		"{name: a, image: a, ports: [{containerPort: 1}, {containerPort: 1, protocol: TCP}]}":    "spec.sidecars[0].ports[1]: Duplicate value",
		"{name: a, image: a, ports: [{containerPort: 1, name: p}, {containerPort: 2, name: p}]}": "spec.sidecars[0].ports: two ports",
		"{name: a, image: a, ports: [{containerPort: 8008}]}":                                    "spec.sidecars[0].ports: ports 5432",
		"{name: a, image: a, ports: &p [{containerPort: 1}]}, {name: b, image: b, ports: *p}":    "spec.sidecars: two sidecars",
		"{name: a, image: a}, {name: a, image: b}":                                               "spec.sidecars[1]: Duplicate value",
		"{name: postgres, image: a}":                                                             "spec.sidecars[0].name",
		"{name: a}":                                                                              "spec.sidecars[0].image: Required value",
		"{name: a, image: a, port: 1}":                                                           `spec.sidecars[0].port: unknown field`,
	}, func(sidecars string) string { return "sidecars: [" + sidecars + "]" })
}

func TestPodTemplateCannotTouchWhatWeOwn(t *testing.T) {
	requireRefused(t, map[string]string{
		"metadata: {labels: {pgsteady.io/role: primary}}":         "spec.podTemplate.metadata.labels",
		"metadata: {labels: {app.kubernetes.io/managed-by: me}}":  "spec.podTemplate.metadata.labels",
		"metadata: {annotations: {status: up}}":                   "spec.podTemplate.metadata.annotations",
		"metadata: {name: mine}":                                  `spec.podTemplate.metadata.name: unknown field`,
		"spec: {serviceAccountName: mine}":                        "serviceAccountName",
		"spec: {automountServiceAccountToken: false}":             "automountServiceAccountToken",
		"spec: {restartPolicy: Never}":                            "restartPolicy",
		"spec: {volumes: [{name: pgsteady, emptyDir: {}}]}":       "spec.podTemplate.spec.volumes",
		"spec: {volumes: [{name: pgsteady-bin, emptyDir: {}}]}":   "spec.podTemplate.spec.volumes",
		"spec: {initContainers: [{name: pgsteady, args: [run]}]}": "spec.podTemplate.spec.initContainers",
		"spec: {containers: [{name: postgress}]}":                 "neither postgres nor a sidecar",
	}, func(template string) string { return "podTemplate: {" + template + "}" })

	requireRefused(t, map[string]string{
		"command: [sleep]":              "the command, args, ports and image",
		"args: [a]":                     "the command, args, ports and image",
		"image: other":                  "choose the image in spec.image",
		"ports: [{containerPort: 1}]":   "the command, args, ports and image",
		"env: [{name: PGDATA}]":         "the env variables",
		"env: [{name: PATRONI_SCOPE}]":  "the env variables",
		"env: [{name: TZ}, {name: TZ}]": "spec.podTemplate.spec.containers[0].env[1]: Duplicate value",
		"volumeMounts: [{name: a, mountPath: /pgsteady/data}]": "the volumeMounts",
		"volumeMounts: [{name: a, mountPath: /etc/passwd}]":    "the volumeMounts",
	}, func(field string) string {
		return "podTemplate: {spec: {containers: [{name: postgres, " + field + "}]}}"
	})
}

func TestSeveralFaultsAreAlwaysToldInOneOrder(t *testing.T) {
	messages := map[string]bool{}
	for range 10 {
		err := Admit(t.Context(), cluster(t, "name: shop", "instances: 0, image: 'a b', paused: maybe, deletionPolicy: Keep"), "default")
		require.ErrorContains(t, err, "spec.instances")
		require.ErrorContains(t, err, "spec.paused")
		messages[err.Error()] = true
	}
	require.Len(t, messages, 1)
}
