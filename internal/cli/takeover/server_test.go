package takeover

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

// examined has the report on a real server, on which the statements have run.
func examined(t *testing.T, spec string, amend func(*server), statements ...string) *Report {
	running, err := testenv.StartPostgres(t.Context(), 15)
	testenv.Require(t, err)
	t.Cleanup(running.Stop)
	e := pgtest.On(t, running, 15, true)
	e.Exec("postgres", statements...)
	found, err := inspect(func(database, query string) (string, error) {
		return e.Login(e.Admin, database).Exec("SET search_path = pg_catalog").Query(query)[0], nil
	})
	require.NoError(t, err)
	amend(&found)
	r := &Report{resource: new(v1.Postgres), old: migrate.Standing{Leftovers: []string{"citext", "hstore"}}, replicationUser: "standby", poolerAddresses: []string{"127.0.0.1"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte("spec: {source: {takeover: {zalando: acid-shop}}, "+spec+"}"), r.resource))
	r.examineServer(found)
	return r
}

func TestEachBlockerOfAServerIsNamed(t *testing.T) {
	r := examined(t, "version: 16, storage: {size: 10Mi}", func(s *server) {
		s.Databases[0].Locales = []string{"tlh_QO.UTF-8"}
		s.Databases[0].Extensions = append(s.Databases[0].Extensions, extension{Name: "home_made"}, extension{Name: "amcheck", Libraries: []string{"amcheck-0"}})
	},
		`CREATE COLLATION english (provider = icu, locale = 'en'); CREATE TABLE by_name (name text COLLATE english) PARTITION BY RANGE (name)`,
		"SELECT pg_create_logical_replication_slot('outbox', 'pgoutput')",
		"SELECT pg_create_physical_replication_slot('acid_shop_' || n) FROM generate_series(1, 8) n")
	for _, blocker := range []string{
		"it runs PostgreSQL 15, and its manifest says 16", "too little room on a volume of 10Mi", "max_replication_slots, and 1 are free", "drop them: outbox",
		`not admit "standby"`, `not admit "postgres"`, "take that attribute from them: admin_", "tlh_QO.UTF-8", "--image: amcheck with the library amcheck-0, home_made",
		"with the same: public.by_name",
	} {
		require.Contains(t, strings.Join(r.Blocks, "\n"), blocker)
	}
}

func TestTheManifestKeepsTheSettingsAndChangesNoRight(t *testing.T) {
	r := examined(t, `version: 15, storage: {size: 1Gi}, databases: [{name: stock, schemas: [data]}, {name: missing}],
  roles: [{name: app, access: [{database: stock, level: Owner}], password: {rotation: {every: 90d, grace: 89d}}}]`,
		func(s *server) {
			s.Superusers = nil
			s.HBA = append(s.HBA, hbaRule{Line: "anybody", Type: "host", Method: "md5", Databases: []string{"all", "replication"}, Users: []string{"all"}}, hbaRule{Line: "people", Method: "pam"})
		},
		"CREATE ROLE stock_owner; CREATE ROLE stock_owners; CREATE ROLE stock_reader", "CREATE DATABASE stock OWNER stock_owner",
		"CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE TABLE names (name citext)")
	require.Empty(t, r.Blocks)
	require.Regexp(t, "^host +all +all +127.0.0.1/32 +scram-sha-256,.*,anybody$", strings.Join(r.resource.Spec.HBA, ","))
	require.JSONEq(t, `"pg_catalog.english"`, string(r.resource.Spec.Parameters["default_text_search_config"].Raw))
	require.Equal(t, []v1.InlineDatabase{
		{Name: "stock", DatabaseSettings: v1.DatabaseSettings{Owner: "stock_ownerss", Reader: "stock_readers", KeepManualChanges: true}}, {Name: "missing"},
	}, r.resource.Spec.Databases)
	require.Equal(t, v1.RoleSettings{KeepManualChanges: true}, r.resource.Spec.Roles[0].RoleSettings)
	require.JSONEq(t, `"200"`, string(r.resource.Spec.Parameters["max_connections"].Raw))
	require.Contains(t, r.Carries, "these extensions: citext, plpgsql")
	require.Regexp(t, "(?m)not rotated.*: app$(?s:.*)are dropped.*: hstore$", strings.Join(r.Differs, "\n"))
}

func TestTheReportCountsEachIndexThatWouldBeRebuilt(t *testing.T) {
	r := examined(t, "version: 15, storage: {size: 1Gi}", func(*server) {}, `
		CREATE COLLATION english (provider = icu, locale = 'en');
		CREATE TABLE notes (id int PRIMARY KEY, code text COLLATE "C" UNIQUE, title text COLLATE english);
		CREATE INDEX by_column ON notes (title, (title || 'x'));
		CREATE INDEX by_expression ON notes ((title < 'm'));
		CREATE INDEX by_predicate ON notes (id) WHERE title < 'm'`)
	require.Regexp(t, "(?m)^3 indexes, with .* are sorted by", strings.Join(r.Differs, "\n"))
}
