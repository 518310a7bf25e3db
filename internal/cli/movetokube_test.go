package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func theirs(kind, name, rest string) string {
	return "apiVersion: db.movetokube.com/v1alpha1\nkind: " + kind + "\nmetadata: {name: " + name + "}\n" + rest + "\n"
}

func theirUser(spec string) string {
	return theirs("PostgresUser", "app", "spec: {role: shop, database: store, secretName: db, "+spec+"}")
}

// converted reads the last resource that convert prints, once render has taken them all.
func converted[T any](t *testing.T, input string, flags ...string) (resource T, warnings string) {
	t.Helper()
	got := call(t, input, append([]string{"convert", "-f", "-"}, flags...)...)
	require.False(t, got.failed, got.stderr)
	output(t, got.stdout, "render", "-f", "-", "-o", "json")
	documents := strings.Split(got.stdout, "\n---\n")
	require.NoError(t, yaml.UnmarshalStrict([]byte(documents[len(documents)-1]), &resource))
	return resource, got.stderr
}

func TestMovetokubesPostgresConvertsWithoutAWarningOnceItsServerIsGiven(t *testing.T) {
	input := theirs("Postgres", "store, annotations: {postgres.db.movetokube.com/instance: EU}",
		"spec: {database: shop, dropOnDelete: true, schemas: [sales], extensions: [citext]}")
	database, warnings := converted[v1.PostgresDatabase](t, input)
	require.Equal(t, v1.PostgresDatabaseSpec{
		Server: v1.ServerReference{Kind: "PostgresServer", Name: "eu"}, Name: "shop",
		DatabaseSettings: v1.DatabaseSettings{
			Owner: "shop-group", Writer: "shop-writer", Reader: "shop-reader", WritersCreate: true,
			Schemas: []v1.SQLName{"sales"}, Extensions: []v1.Extension{{Name: "citext"}}, DeletionPolicy: v1.Delete,
		},
	}, database.Spec)
	require.Contains(t, warnings, "is taken to be the PostgresServer eu")

	database, _ = converted[v1.PostgresDatabase](t, input, "--strict", "--movetokube-server", "main", "--movetokube-server", "eu=data/shop")
	require.Equal(t, v1.ServerReference{Kind: "Postgres", Namespace: "data", Name: "shop"}, database.Spec.Server)
	require.Contains(t, call(t, input, "convert", "-f", "-", "--movetokube-server", "db.example:5432").stderr, "give the NAME of a PostgresServer")
}

func TestAUserAloneConvertsWithDefaultsThatAreToldAndAlwaysTheSame(t *testing.T) {
	alone, warnings := converted[v1.PostgresRole](t, theirUser(""))
	require.Equal(t, []v1.Access{{Database: "store", Level: "Owner"}}, alone.Spec.Access)
	require.Equal(t, v1.ObjectName("db-app"), alone.Spec.Secret.Name)
	require.Contains(t, warnings, "spec.database: Postgres store is not in the input")
	require.Contains(t, warnings, "a new login "+string(alone.Spec.Name))
	require.Contains(t, warnings, "the PostgresServer default")

	role, warnings := converted[v1.PostgresRole](t, stream([]string{theirs("Postgres", "store", "spec: {database: shop}"), theirUser("")}),
		"--movetokube-keep-secret-name", "--movetokube-uri-args", "sslmode=require")
	require.Equal(t, alone.Spec.Name, role.Spec.Name)
	require.Equal(t, []v1.Access{{Database: "shop", Level: "Owner"}}, role.Spec.Access)
	require.Equal(t, v1.ObjectName("db"), role.Spec.Secret.Name)
	require.Equal(t, v1.Template("sslmode=require"), role.Spec.Secret.Templates["URI_ARGS"])
	require.NotContains(t, warnings, "spec.database")
}

func TestAStatusConvertsIntoAnAdoptionOfTheNamesThatTheServerHas(t *testing.T) {
	long := strings.Repeat("x", 60)
	role, _ := converted[v1.PostgresRole](t, theirUser("")+"status: {postgresRole: "+long+"-aB3dE6, databaseName: shop}")
	require.Equal(t, v1.SQLName(long+"-aB"), role.Spec.Name)
	require.Equal(t, v1.SQLName("shop"), role.Spec.Access[0].Database)
	require.True(t, role.Spec.Adopt && role.Spec.KeepManualChanges)
	require.Equal(t, v1.Delete, role.Spec.DeletionPolicy)
}

func TestWhatMovetokubeDidDifferentlyGetsAWarningWithItsPath(t *testing.T) {
	for input, want := range map[string]string{
		theirUser("privileges: read"):                               "spec.privileges: is none of OWNER, WRITE and READ, and so means OWNER",
		theirUser("privileges: READ"):                               "spec.privileges: covers every schema",
		theirUser("aws: {enableIamAuth: true}"):                     "spec.aws.enableIamAuth: becomes memberOf rds_iam",
		theirUser("replication: true"):                              "spec.replication: is no field",
		theirUser("labels: {app.kubernetes.io/managed-by: Helm}"):   "spec.labels.app.kubernetes.io/managed-by: is set by pgsteady",
		theirUser("secretTemplate: {A: '{{len .Role}}'}"):           "spec.secretTemplate.A: cannot be translated",
		theirUser("secretTemplate: {PASSWORD: 'pw={{.Password}}'}"): "the Secret also gets PGSTEADY_PASSWORD",

		theirs("Postgres", "a", "spec: {database: a, masterRole: postgres}"):                               "spec.masterRole: postgres cannot be a group",
		theirs("Postgres", "a", "spec: {database: a, extensions: [citext, vector]}"):                       "spec.extensions[1]: unless the server marks vector",
		theirs("Postgres", "a", "spec: {database: a, masterRole: new}\nstatus: {roles: {owner: a-group}}"): "spec.masterRole: an owner is not renamed",
	} {
		_, warnings := converted[map[string]any](t, input)
		require.Contains(t, warnings, want)
	}
}

func TestAnInvalidManifestOfMovetokubeIsRefusedByItsCause(t *testing.T) {
	for input, want := range map[string]string{
		theirs("PostgresUser", "app", "spec: {role: a, database: a}"):                       "spec.secretName: is missing",
		theirs("Postgres", "a", "spec: {database: template1}"):                              `database "template1" has a reserved name`,
		theirs("Postgres", "a", "spec: {database: a}\nstatus: {roles: {owner: postgres}}"):  "spec.masterRole: postgres cannot be adopted",
		theirUser("secretTemplate: {PASSWORD: hidden}") + "status: {postgresRole: shop-a1}": "spec.secretTemplate: leaves the password as it is in no key",
	} {
		requireFailure(t, call(t, input, "convert", "-f", "-"), want)
	}
}
