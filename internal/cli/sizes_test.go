package cli

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/kube/manifest"
)

// dimension is one way in which a resource can be large.
type dimension struct {
	name         string
	usual, limit int
	manifest     func(name string, items int) string
	// trace is in the output only if the last of so many items is. refusal is what one too many gives.
	trace   func(items int) string
	refusal string
}

// numbered puts a number in place of each "#".
func numbered(pattern string) func(int) string {
	return func(number int) string { return strings.ReplaceAll(pattern, "#", strconv.Itoa(number)) }
}

func repeated(count int, pattern string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = numbered(pattern)(i + 1)
	}
	return strings.Join(items, ", ")
}

func inSecret(text string) string {
	return "K: " + base64.StdEncoding.EncodeToString([]byte(text)) + "\n"
}

const (
	clusterWith = "apiVersion: pgsteady.io/v1\nkind: Postgres\nmetadata: {name: %s}\nspec: {version: 17, storage: {size: 1Gi}, %s}\n"
	roleWith    = "apiVersion: pgsteady.io/v1\nkind: PostgresRole\nmetadata: {name: %s}\nspec: {server: {name: shop}, %s}\n"
	zalandoWith = "apiVersion: acid.zalan.do/v1\nkind: postgresql\nmetadata: {name: %s}\n" +
		"spec: {<<: {teamId: a, numberOfInstances: 1, postgresql: {version: '17'}, volume: {size: 1Gi}}, %s}\n"
)

// listing repeats each item in place of a "%s" of spec.
func listing(resource, spec string, items ...string) func(string, int) string {
	return func(name string, count int) string {
		filled := spec
		for _, item := range items {
			filled = strings.Replace(filled, "%s", repeated(count, item), 1)
		}
		return fmt.Sprintf(resource, name, filled)
	}
}

func read(t testing.TB, text string) []manifest.Document {
	documents, err := manifest.Read([]string{"-"}, strings.NewReader(text))
	require.NoError(t, err)
	return documents
}

// inSchema are the limits that the API server knows.
var inSchema = []dimension{{
	"instances", 3, 32, func(name string, count int) string {
		return fmt.Sprintf(clusterWith, name, fmt.Sprint("instances: ", max(count, 1)))
	},
	numbered("replicas: #\n"), "spec.instances in body should be less than or equal to 32",
}, {
	"sidecars", 1, 16, listing(clusterWith, "sidecars: [%s]", "{name: side#, image: a, ports: [{containerPort: 90#}], env: [{name: A, value: a}]}"),
	numbered("name: side#\n"), "spec.sidecars: Too many: 17: must have at most 16 items",
}, {
	"variables", 10, 256, listing(clusterWith, "podTemplate: {spec: {containers: [{name: postgres, env: [%s]}]}}", "{name: V#, value: a}"),
	numbered("name: V#\n"), "spec.podTemplate.spec.containers[0].env: Too many: 257: must have at most 256 items",
}, {
	"parameters", 30, 512, listing(clusterWith, "parameters: {%s}", "app.p#: 64MB"),
	numbered(`"app.p#":"64MB"`), "spec.parameters: Too many: 513: must have at most 512 items",
}, {
	"hba", 10, 512, listing(clusterWith, "hba: [%s]", "hostssl only# all all scram-sha-256"),
	numbered("only#"), "spec.hba: Too many: 513: must have at most 512 items",
}, {
	"databases", 10, 256, listing(clusterWith, "databases: [%s]", "{name: db#, schemas: [app]}"),
	numbered("name: databases-db#\n"), "spec.databases: Too many: 257: must have at most 256 items",
}, {
	"roles", 10, 256, listing(clusterWith, "roles: [%s]", "{name: r#, access: [{database: db#, level: Owner}]}"),
	numbered("name: roles-r#\n"), "spec.roles: Too many: 257: must have at most 256 items",
}, {
	"templates", 3, 64, listing(roleWith, "secret: {templates: {%s}}", "KEY#: 'pg://u:{{.Password}}@h/#'"),
	numbered("KEY#: "), "spec.secret.templates: Too many: 65: must have at most 64 items",
}, {
	"template-length", 200, 4096, func(name string, count int) string {
		return fmt.Sprintf(roleWith, name, "secret: {templates: {K: '"+strings.Repeat("x", count)+"'}}")
	},
	func(count int) string { return inSecret(strings.Repeat("x", count)) }, "spec.secret.templates.K: Too long: may not be more than 4096",
}}

// inRules are those that only pgsteady knows.
var inRules = []dimension{{
	"placeholders", 5, 64, listing(roleWith, "secret: {templates: {K: '%s'}}", "a setting of some length, number # = {{.Port}}"),
	func(count int) string { return inSecret(repeated(count, "a setting of some length, number # = 5432")) },
	"spec.secret.templates: has 65 placeholders in all, and may have 64",
}, {
	"map-entries", 3, 1024, listing(clusterWith, "podTemplate: {spec: {nodeSelector: {%s}}}", "label#: a"),
	numbered("label#: a"), "spec.podTemplate.spec.nodeSelector: has 1025 entries, and no list or map may have more than 1024",
}, {
	"list-entries", 3, 1024, listing(clusterWith, "podTemplate: {spec: {tolerations: [%s]}}", "{key: taint#, operator: Exists}"),
	numbered("key: taint#\n"), "spec.podTemplate.spec.tolerations: has 1025 entries, and no list or map may have more than 1024",
}}

var inTranslations = []dimension{{
	"zalando-users", 10, 256, listing(zalandoWith, "users: {%s}, databases: {%s}", "u#: []", "owned#: u#"),
	numbered("database: owned#\n"), "spec.users: Too many: 257: must have at most 256 items",
}, {
	// Each sidecar gets four more.
	"zalando-variables", 10, 252, listing(zalandoWith, "sidecars: [{name: a, image: a, env: [%s]}]", "{name: V#, value: a}"),
	numbered("name: V#\n"), "spec.sidecars[0].env: Too many: 257: must have at most 256 items",
}, {
	"zalando-parameters", 30, 512, listing(zalandoWith, "postgresql: {version: '17', parameters: {%s}}", "app.p#: 64MB"),
	numbered("app.p#: 64MB"), "spec.postgresql.parameters: Too many: 513: must have at most 512 items",
}, {
	"zalando-prepared", 1, 32, listing(zalandoWith, "preparedDatabases: {%s}", "db#: {defaultUsers: true}"),
	numbered("name: db#_reader_user\n"), "spec.preparedDatabases: Too many: 33: must have at most 32 items",
}}
