package cli

import (
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/pgsteady/pgsteady/deploy"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/rules"
)

// zalando is a small manifest. A line of spec adds a field, or replaces a default.
func zalando(spec ...string) string {
	fields := map[string]any{}
	for _, line := range append([]string{"teamId: sales", "numberOfInstances: 2", "volume: {size: 1Gi}", "postgresql: {version: '17'}"}, spec...) {
		var field map[string]any
		if err := yaml.Unmarshal([]byte(line), &field); err != nil {
			panic(err)
		}
		for name, value := range field {
			fields[name] = value
		}
	}
	text, _ := yaml.Marshal(map[string]any{"apiVersion": "acid.zalan.do/v1", "kind": "postgresql", "metadata": map[string]any{"name": "web-shop"}, "spec": fields})
	return string(text)
}

var sharedRules = sync.OnceValues(func() (*rules.Rules, error) { return rules.Load(rules.Settings{}, "") })

// translated is the command for one resource, less the compiling of the rules, which takes most of its time.
func translated(t *testing.T, text string) result {
	t.Helper()
	compiled, err := sharedRules()
	require.NoError(t, err)
	documents, err := manifest.Read([]string{"-"}, strings.NewReader(text))
	require.NoError(t, err)
	translation, err := convertOne(t.Context(), migrate.Conversion{Rules: compiled, Predecessors: migrate.All()}, documents[0].Object)
	if err != nil {
		return result{stderr: err.Error(), failed: true}
	}
	var printed strings.Builder
	require.NoError(t, writeYAML(&printed, translation.Objects))
	return result{stdout: printed.String(), stderr: strings.Join(migrate.Lines(translation.Warnings), "\n")}
}

// at follows a path of keys through YAML. In a list, a key is the name of an item.
func at(t *testing.T, text, path string) string {
	t.Helper()
	var node any
	require.NoError(t, yaml.Unmarshal([]byte(text), &node))
	for key := range strings.SplitSeq(path, "/") {
		items, isList := node.([]any)
		fields, _ := node.(map[string]any)
		node = fields[key]
		for _, item := range items {
			if isList && item.(map[string]any)["name"] == key {
				node = item
			}
		}
	}
	found, err := yaml.Marshal(node)
	require.NoError(t, err)
	return string(found)
}

const logical = "postgresql: {version: 17, parameters: {WAL_level: Logical}}"

// slotOnA is a spec with the database a, and Patroni's slot cdc in that.
func slotOnA(slot string, more ...string) string {
	return "{" + strings.Join(append(more, "users: {app: []}, databases: {a: app}, patroni: {slots: {cdc: {database: a, "+slot+"}}}"), ", ") + "}"
}

func TestZalandosFieldsBecomeOurs(t *testing.T) {
	for _, c := range []struct{ given, path, want string }{
		{"numberOfInstances: 0", "hibernated", "true"},
		{"{numberOfInstances: 0, patroni: {synchronous_mode: true, synchronous_mode_strict: true}}", "instances", "2"},
		{"volume: {size: 5Gi, storageClass: fast}", "storage", "{size: 5Gi, storageClassName: fast}"},
		{"resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: '0'}}", "resources", "{requests: {cpu: 1, memory: 1Gi}}"},
		{"postgresql: {version: 15, parameters: {work_mem: 8MB, max_connections: 50}}", "parameters", "{work_mem: 8MB, max_connections: 50}"},
		{"patroni: {ttl: 30, maximum_lag_on_failover: 33554432}", "failover", "{ttl: 30s, maximumLag: 33554432}"},
		{"patroni: {synchronous_mode: true, synchronous_mode_strict: true}", "replication", "{synchronous: 1, strict: true}"},
		{"patroni: {synchronous_mode: false}", "replication", "{synchronous: 0}"},
		{"patroni: {pg_hba: [host all all 10.0.0.0/8 md5]}", "hba", "[host all all 10.0.0.0/8 md5]"},
		{"patroni: {initdb: {encoding: UTF8, locale: C, data-checksums: 'true'}}", "initdb", "{encoding: UTF8, locale: C}"},
		{"env: [{name: ALLOW_NOSSL, value: 'true'}]", "hba", "[host all all 127.0.0.1/32 md5, 'host all all ::1/128 md5', host all all all md5]"},
		{"tls: {secretName: mine}", "tls", "{secretName: mine}"},
		{"enableMasterLoadBalancer: true", "services/aliases/web-shop/loadBalancerSourceRanges", "[127.0.0.1/32]"},
		{"{replicaLoadBalancer: true, allowedSourceRanges: [10.0.0.0/8]}", "services/aliases/web-shop-repl/loadBalancerSourceRanges", "[10.0.0.0/8]"},
		{"{useLoadBalancer: true, enableMasterLoadBalancer: false}", "services/aliases/web-shop/type", "null"},
		{"{enableMasterLoadBalancer: true, enableMasterNodePort: true, masterNodePort: 30432}", "services/aliases/web-shop/nodePort", "30432"},
		{"{serviceAnnotations: {a: all, b: all}, masterServiceAnnotations: {b: own}}", "services/aliases/web-shop/annotations", "{a: all, b: own}"},
		{"connectionPooler: {}", "pooler/parameters", "{max_db_connections: 30, default_pool_size: 15, max_client_conn: 10000, ignore_startup_parameters: 'extra_float_digits,options'}"},
		{"{connectionPooler: {mode: session}, enableConnectionPooler: false}", "pooler", "null"},
		{"{enableConnectionPooler: true, enableReplicaConnectionPooler: true}", "pooler/services/aliases/web-shop-pooler-repl/role", "replica"},
		{"users: {a_b: null}", "roles/a_b/secret/name", "a-b.web-shop.credentials.postgresql.acid.zalan.do"},
		{"users: {staff: [NOLOGIN, CreateDB, nosuperuser]}", "roles", "[{name: staff, adopt: true, login: false, attributes: [createdb]}]"},
		{"users: {postgres: [superuser]}", "roles", "null"},
		{"{users: {app: []}, databases: {b: app, a: app}}", "roles/app/access", "[{database: a, level: Owner}, {database: b, level: Owner}]"},
		{"{users: {a_owner: []}, databases: {a: a_owner}}", "databases/a/owner", "a_owners"},
		{"{users: {app: [], a_reader: []}, databases: {a: app}}", "databases/a/reader", "a_readers"},
		{slotOnA("type: logical, plugin: pgoutput", logical), "databases/a/slots", "[{name: cdc, plugin: pgoutput}]"},
		{slotOnA("plugin: wal2json", logical), "extensions", "[wal2json]"},
		{slotOnA("plugin: pgoutput", logical, "preparedDatabases: {b: {}}"), "databases/b/slots", "null"},
		{"preparedDatabases: {}", "databases/web_shop/schemas", "[data]"},
		{"preparedDatabases: {a: {defaultUsers: true}}", "roles/a_writer_user/access", "[{database: a, level: Write}]"},
		{"preparedDatabases: {a: {defaultUsers: true}}", "roles/a_owner_user/parameters", `{search_path: '"$user", "data"'}`},
		{"preparedDatabases: {a: {schemas: {s: {defaultUsers: true}}}}", "roles/a_s_reader_user/memberOf", "[a_s_reader]"},
		{"preparedDatabases: {a: {extensions: {pgcrypto: public}}}", "databases/a/extensions", "[{name: pgcrypto, schema: public}]"},
		{"{preparedDatabases: {a: {}}, databases: {b: a_owner}}", "databases/b/owner", "a_owner"},
		{"{podPriorityClassName: high, schedulerName: mine, spiloFSGroup: 103, tolerations: [{key: db}]}", "podTemplate/spec",
			"{priorityClassName: high, schedulerName: mine, securityContext: {fsGroup: 103}, tolerations: [{key: db}]}"},
		{"sidecars: [{image: a, env: [{name: POSTGRES_USER, value: other}]}]", "sidecars/sidecar-0/env/POSTGRES_USER/value", "postgres"},
		{"additionalVolumes: [{name: v, mountPath: /v, subPath: s, volumeSource: {emptyDir: {}}}]", "podTemplate/spec",
			"{volumes: [{name: v, emptyDir: {}}], containers: [{name: postgres, volumeMounts: [{name: v, mountPath: /v, subPath: s}]}]}"},
		{"{sidecars: [{name: a, image: a}], additionalVolumes: [{name: v, mountPath: /var/run/postgresql, targetContainers: [all], volumeSource: {emptyDir: {}}}]}",
			"sidecars/a/volumeMounts", "[{name: pgsteady-sockets, mountPath: /var/run/postgresql}]"},
	} {
		t.Run(c.given, func(t *testing.T) {
			got := translated(t, zalando(c.given))
			require.Empty(t, got.stderr)
			require.YAMLEq(t, c.want, at(t, got.stdout, "spec/"+c.path))
		})
	}
}

func TestWhatDiffersIsWarnedOfAndStillRenders(t *testing.T) {
	for _, c := range []struct{ given, warning, path, want string }{
		{"dockerImage: spilo", "spec.dockerImage", "image", "null"},
		{"postgresql: {version: '17', parameters: {Archive_Command: x, max_connections: '10', wal_level: minimal}}", "spec.postgresql.parameters.Archive_Command", "parameters", "null"},
		{"postgresql: {version: '17', parameters: {shared_preload_libraries: 'bg_mon, pg_cron,auto_explain'}}", "spec.postgresql.parameters.shared_preload_libraries",
			"parameters/shared_preload_libraries", "pg_cron,auto_explain"},
		{"patroni: {pg_hba: [hostssl all +zalandos all pam, hostssl all all all md5]}", "spec.patroni.pg_hba[0]", "hba", "[hostssl all all all md5]"},
		{"maintenanceWindows: ['Sat:1:00-04:00', '22:00-23:30']", "spec.maintenanceWindows", "rollout/windows", "['Sat 01:00-04:00', '22:00-23:30']"},
		{"patroni: {slots: {copy: {type: physical}, bare: null}}", "spec.patroni.slots.bare", "parameters", "null"},
		{"{" + logical + ", patroni: {slots: {cdc: {type: logical, database: postgres, plugin: pgoutput}}}}", "spec.patroni.slots.cdc", "databases", "null"},
		{slotOnA("plugin: pglogical_output", logical), "spec.patroni.slots.cdc", "databases/a/slots", "null"},
		{slotOnA("plugin: pgoutput"), "spec.patroni.slots.cdc", "databases/a/slots", "null"},
		{"tls: {secretName: mine, certificateFile: cert.pem}", "spec.tls", "tls", "null"},
		{"{users: {admin: []}, databases: {a: admin}}", "spec.databases.a", "databases", "null"},
		{"preparedDatabases: {a: {schemas: {one: {}, two: {}}}}", "spec.preparedDatabases.a.schemas.one", "roles/a_one_reader/access", "null"},
		{"{enableConnectionPooler: true, users: {app: [superuser]}}", "spec.users", "pooler/mode", "transaction"},
		{"clone: {cluster: old, timestamp: '2026-01-31T12:00:00+01:00', s3_secret_access_key: hush}", "spec.clone.s3_secret_access_key", "source",
			"{backup: {cluster: old, target: {time: '2026-01-31T12:00:00+01:00'}}}"},
		{"standby: {standby_host: old.example, standby_port: '5433'}", "spec.standby", "source/standby",
			"{host: old.example, port: 5433, secretName: standby.web-shop.credentials.postgresql.acid.zalan.do}"},
		{"env: [{name: WAL_S3_BUCKET, value: b}, {name: TZ, value: UTC}]", "spec.env[WAL_S3_BUCKET]", "podTemplate/spec/containers/postgres/env", "[{name: TZ, value: UTC}]"},
		{"sidecars: [{name: a, image: a, args: [x], ports: [{containerPort: 8008}]}]", "spec.sidecars[0].args", "sidecars/a/ports", "null"},
		{"initContainers: [{name: a, image: a, volumeMounts: [{name: pgdata, mountPath: /d}]}]", "spec.initContainers[a]", "podTemplate/spec/initContainers/a/volumeMounts", "[]"},
		{"volume: {size: 1Gi, storageclass: misspelt}", "spec.volume.storageclass", "storage", "{size: 1Gi}"},
	} {
		t.Run(c.given, func(t *testing.T) {
			got := translated(t, zalando(c.given))
			require.False(t, got.failed, got.stderr)
			require.Contains(t, got.stderr, c.warning+": ")
			require.NotContains(t, got.stdout+got.stderr, "hush")
			require.YAMLEq(t, c.want, at(t, got.stdout, "spec/"+c.path))
		})
	}
}

// samples are values that differ from each field's default, by the type of the field or else its name.
var samples = map[string]string{
	"string": "sample", "integer": "77", "boolean": "true", "": "3",
	"enableShmVolume": "false", "failsafe_mode": "false", "defaultRoles": "false", "version": "'15'", "mode": "session", "size": "9Gi",
	"numberOfInstances": "3", "synchronous_node_count": "2", "timestamp": "'2026-01-31T12:00:00Z'", "maintenanceWindows": "['01:00-02:00']",
	"pg_hba": "[host all all all md5]", "allowedSourceRanges": "[10.0.0.0/8]", "users": "{app: [createdb]}", "databases": "{a: app}",
	"parameters": "{work_mem: 8MB}", "initdb": "{locale: C}", "slots": "{a: {type: physical}}", "selector": "{matchLabels: {a: b}}",
	"nodeAffinity": "{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}", "livenessProbe": "{periodSeconds: 1}",
	"tolerations": "[{key: a}]", "topologySpreadConstraints": "[{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule}]",
	"env": "[{name: A}]", "envFrom": "[{secretRef: {name: a}}]", "streams": "[{database: a}]", "sidecars": "[{name: a, image: a}]",
	"initContainers": "[{name: a, image: a}]", "init_containers": "[{name: a, image: a}]", "preparedDatabases": "{b: {}}",
	"additionalVolumes": "[{name: a, mountPath: /a, volumeSource: {emptyDir: {}}}]", "array": "[sample]", "object": "{sample: sample}",
}

func TestNoFieldOfZalandosIsDroppedSilently(t *testing.T) {
	text, err := fs.ReadFile(deploy.Predecessors, "predecessors/acid.zalan.do_postgresqls.yaml")
	require.NoError(t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	require.NoError(t, yaml.Unmarshal(text, &crd))

	// What a field needs beside it to have any effect, there as here.
	needs := func(path string) (spec []string, siblings string) {
		for pattern, lines := range map[string][]string{
			"Pooler": {"enableConnectionPooler: true", "enableReplicaConnectionPooler: true"}, "allowedSourceRanges": {"enableMasterLoadBalancer: true"},
			"NodePort": {"enable" + strings.ToUpper(path[:1]) + path[1:] + ": true"}, "synchronous_": {"numberOfInstances: 3"},
		} {
			if strings.Contains(path, pattern) && !strings.HasSuffix(path, "ConnectionPooler") && (pattern != "NodePort" || !strings.HasPrefix(path, "enable")) {
				spec = append(spec, lines...)
			}
		}
		section, _, _ := strings.Cut(path, ".")
		return spec, map[string]string{
			"postgresql": "version: '17'", "volume": "size: 1Gi", "clone": "cluster: old", "standby": "standby_host: old", "tls": "secretName: old",
			"patroni": map[bool]string{true: "synchronous_mode: true"}[strings.HasPrefix(path, "patroni.synchronous_") && path != "patroni.synchronous_mode"],
		}[section]
	}
	check := func(path, name string, schema apiextensionsv1.JSONSchemaProps) {
		t.Run(path, func(t *testing.T) {
			sample, isSpecial := samples[name]
			if name == "resources" {
				sample = "{limits: {cpu: '1'}}"
			} else if !isSpecial {
				sample = samples[schema.Type]
			}
			spec, siblings := needs(path)
			without, with := spec, name+": "+sample
			if section, _, isNested := strings.Cut(path, "."); isNested {
				without, with = slices.Concat(spec, []string{section + ": {" + siblings + "}"}), section+":\n  "+siblings+"\n  "+with
			}
			before, after := translated(t, zalando(without...)), translated(t, zalando(append(spec, with)...))
			require.False(t, before.failed || after.failed, before.stderr+after.stderr)
			// Passwords are never rotated, so that field holds by itself.
			require.Equal(t, name == "usersIgnoringSecretRotation", before == after)
		})
	}
	for name, schema := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties {
		if len(schema.Properties) == 0 || name == "resources" {
			check(name, name, schema)
			continue
		}
		for inner, schema := range schema.Properties {
			check(name+"."+inner, inner, schema)
		}
	}
}

func TestAConversionIsReadyToCommit(t *testing.T) {
	const other = "apiVersion: v1\ndata:\n  a: \"1\"\nkind: ConfigMap\nmetadata:\n  name: other\n"
	given := strings.Replace(zalando("users: {app: []}"), "  name: web-shop\n", "  name: web-shop\n  uid: abc\n  labels: {a: b}\n"+
		"  annotations: {argocd.argoproj.io/sync-wave: '1', acid.zalan.do/controller: x, pgsteady.io/spec: 'monitoring: {enabled: true}'}\n", 1)
	got := output(t, given+"status: {PostgresClusterStatus: Running}\n---\n"+other, "convert", "--strict", "-f", "-", "--zalando-secret-name={username}.{cluster}.credentials")
	ours, passed, _ := strings.Cut(got, "---\n")
	require.Equal(t, other, passed)
	require.YAMLEq(t, "{name: web-shop, labels: {a: b}, annotations: {argocd.argoproj.io/sync-wave: '1'}}", at(t, ours, "metadata"))
	require.YAMLEq(t, "{enabled: true}", at(t, ours, "spec/monitoring"))
	require.YAMLEq(t, "app.web-shop.credentials", at(t, ours, "spec/roles/app/secret/name"))

	rendered := output(t, got, "render", "-f", "-")
	for _, name := range []string{"web-shop", "web-shop-repl", "postgres.web-shop.credentials"} {
		require.Contains(t, rendered, "\n  name: "+name+"\n")
	}
}

func TestAConversionThatFailsPrintsNothing(t *testing.T) {
	for spec, cause := range map[string]string{
		"postgresql: {version: '13'}":       "spec.postgresql.version: PostgreSQL 13 is not run",
		"volume: {}":                        "spec.volume.size: is missing",
		"volume: {size: big}":               "spec.storage.size",
		"users: {app: [admin]}":             "spec.users.app[0]",
		"users: {app: [login, NOLOGIN]}":    "spec.users.app: has both login and nologin",
		"users: {a_b: [], a-b: []}":         "a-b and a_b would share the Secret",
		"standby: {s3_wal_path: 's3://a/'}": "spec.standby: an archive of WAL-G cannot be followed",
	} {
		got := translated(t, zalando(spec))
		require.True(t, got.failed, spec)
		require.Contains(t, got.stderr, cause)
	}
	file := fileWith(t, "old.yaml", zalando()+"---\n"+zalando("volume: {}"))
	requireFailure(t, call(t, "", "convert", "-f", file), file+`: postgresql "web-shop": `)

	got := call(t, zalando("dockerImage: spilo"), "convert", "--strict", "-f", "-")
	require.True(t, got.failed)
	require.Empty(t, got.stdout)
	require.Contains(t, got.stderr, `Warning: standard input: postgresql "web-shop": spec.dockerImage: `)
}

func TestAResourceInsideAnotherKindIsWarnedOf(t *testing.T) {
	got := call(t, "---\n{apiVersion: charts.example/v1, kind: Release, metadata: {name: a}, values: [{apiVersion: acid.zalan.do/v1, kind: postgresql}]}\n---\n"+
		"{apiVersion: acid.zalan.do/v1, kind: PostgresTeam, metadata: {name: b}}", "convert", "-f", fileWith(t, "a.yaml", "---\n"+zalando()), "-f", "-")
	require.False(t, got.failed, got.stderr)
	require.Contains(t, got.stderr, `Release "a": values[0]: names a postgresql`)
	require.Contains(t, got.stderr, `PostgresTeam "b": kind: has no equivalent`)
}
