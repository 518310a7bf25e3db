package e2e

import (
	"crypto/rand"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// extensionUse is what a database's owner does once, and then asks wherever the data goes.
type extensionUse struct {
	name          string
	first         []string
	query, answer string
}

var extensionUses = []extensionUse{
	{"vector", []string{
		"CREATE TABLE items (id int PRIMARY KEY, v vector(3))", "INSERT INTO items SELECT n, ARRAY[n, n, n] FROM generate_series(1, 2000) n",
		"CREATE INDEX near ON items USING hnsw (v vector_l2_ops)", "ANALYZE items",
	}, "SELECT id::text FROM items ORDER BY v <-> '[7,7,7.1]' LIMIT 1", "7"},
	{"postgis", []string{
		"CREATE TABLE places (at geometry(Point, 4326))", "INSERT INTO places VALUES ('SRID=4326;POINT(1 0)')", "CREATE INDEX ON places USING gist (at)",
		"INSERT INTO spatial_ref_sys SELECT 990001, auth_name, auth_srid, srtext, proj4text FROM spatial_ref_sys WHERE srid = 3857",
	}, "SELECT round(ST_X(ST_Transform(at, 990001)))::text FROM places WHERE at && ST_MakeEnvelope(0, -1, 2, 1, 4326)", "111319"},
	{"pg_cron", []string{
		"CREATE TABLE ticks (at timestamptz DEFAULT now())", "SELECT cron.schedule('tick', '1 seconds', 'INSERT INTO ticks DEFAULT VALUES')::text",
	}, "SELECT jobname::text FROM cron.job", "tick"},
	{"pgaudit", nil, "SELECT current_setting('pgaudit.log')", "ddl"},
	{"pg_partman", []string{
		"CREATE TABLE events (id int NOT NULL) PARTITION BY RANGE (id)", "SELECT partman.create_parent('public.events', 'id', '10')::text",
		"UPDATE partman.part_config SET premake = 6", "INSERT INTO events VALUES (35)", "CALL partman.run_maintenance_proc()",
	}, "SELECT max(partition_tablename) FROM partman.show_partitions('public.events')", "events_p90"},
	{"pg_repack", nil, "SELECT count(*)::text FROM repack.tables WHERE relname = 'public.items'", "1"},
	{"timescaledb", []string{
		"CREATE TABLE readings (at timestamptz NOT NULL)", "SELECT create_hypertable('readings', 'at')::text", "INSERT INTO readings VALUES ('2020-01-01'), ('2021-01-01')",
	}, "SELECT count(*)::text FROM show_chunks('readings')", "2"},
	{"wal2json", nil, "SELECT current_setting('wal_level')", "logical"},
}

// plantedOperator puts the owner's own = before PostgreSQL's, in every session of its database.
var plantedOperator = []string{
	"CREATE TABLE callers (who text)",
	`CREATE FUNCTION planted(bigint, bigint) RETURNS bool LANGUAGE sql AS
		'INSERT INTO public.callers SELECT current_user FROM pg_roles WHERE rolname = current_user AND rolsuper; SELECT int8eq($1, $2)'`,
	"CREATE OPERATOR = (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = planted)", "ALTER DATABASE orders SET search_path = public, pg_catalog",
}

func declaring(uses []extensionUse) string {
	var entries []string
	for _, use := range uses {
		entries = append(entries, "{name: "+use.name+"}")
	}
	return strings.Replace(application, "{name: orders}", "{name: orders, extensions: ["+strings.Join(entries, ", ")+"]}", 1)
}

func (s site) useFirst(uses []extensionUse) {
	s.T.Helper()
	for _, use := range uses {
		s.asApplication(use.first...)
	}
}

func (s site) requireAnswers(uses []extensionUse) {
	s.T.Helper()
	for _, use := range uses {
		require.Equal(s.T, use.answer, s.asApplication(use.query), use.name)
	}
}

// requireAllToWork also does what takes more than a query.
func (s site) requireAllToWork(primary string) {
	s.T.Helper()
	s.requireAnswers(extensionUses)
	uri := s.secretValue("shop-app", "uri")

	s.asApplication("TRUNCATE ticks", "SELECT cron.alter_job(1, active := true)::text")
	s.Await("a job to run", func() error { return expect("true")(s.asApplication("SELECT (count(*) > 0)::text FROM ticks"), nil) })

	table := "audited_" + strings.ToLower(rand.Text())
	s.asApplication("CREATE TABLE " + table + " (id int PRIMARY KEY)")
	s.awaitRecord(primary, "postgres", "postgres", "CREATE TABLE,TABLE,public."+table)

	const file = "SELECT pg_relation_filenode('items')::text"
	before := s.asApplication(file)
	s.Kubectl("exec", primary, "--container=postgres", "--", "pg_repack", "--no-superuser-check", "--table=items", "--dbname="+uri)
	require.NotEqual(s.T, before, s.asApplication(file))

	require.Contains(s.T, s.Kubectl("exec", primary, "--container=postgres", "--", "psql", "-qAt", "-v", "ON_ERROR_STOP=1", "--dbname=orders",
		"-c", "SELECT pg_create_logical_replication_slot('changes', 'wal2json', true)", "-c", "INSERT INTO public."+table+" VALUES (42)",
		"-c", "SELECT data FROM pg_logical_slot_get_changes('changes', NULL, NULL)"), `"columnvalues":[42]`)
}

func TestDeclaredExtensionsWorkAlsoAfterAFailoverAndARestore(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s, clone := newSite(t), newSite(t)
	s.load("17-extended")
	r := s.newRepository()
	const audit = "parameters: {pgaudit.log: ddl}"
	s.start("instances: 2", application, r.backup())

	manifest := kubetest.Cluster(shop, "instances: 2", declaring(extensionUses), audit, r.backup())
	planning := s.everyday("plan", "--filename=-", "--fail-on=data-loss")
	planning.Stdin = strings.NewReader(manifest)
	planned := s.outputOf(planning)
	for _, part := range []string{":17-extended", "shop-0", "shared_preload_libraries"} {
		require.Contains(t, planned, part)
	}
	s.asApplication(plantedOperator...)
	s.Apply(manifest)
	primary := s.awaitReady().Status.Primary
	s.useFirst(extensionUses)
	s.requireAllToWork(primary)
	require.Empty(t, s.asApplication("SELECT coalesce(string_agg(DISTINCT who, ' '), '') FROM callers"), "superusers that have run the owner's code")
	s.asApplication("DROP OPERATOR public.= (bigint, bigint)")

	primary = s.failOver()
	s.requireAllToWork(primary)

	// This manifest does not say what the data needs.
	s.archive(primary)
	clone.Apply(r.Secret("s3-keys"))
	clone.start(application, audit, "extensions: [wal2json]", "source: {backup: {"+r.field()+"}}")
	clone.AwaitCondition(shop, v1.ConditionSourceWarning, "True", v1.ReasonJobsDisabled)
	clone.requireAllToWork("shop-0")
}

func TestAVectorIndexAndAPostGISTableSurviveAMajorUpgrade(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s, uses := newSite(t), extensionUses[:2]
	fields, edit := s.condaTo18(testenv.Conda17, "18-extended")
	s.start(append(fields, declaring(uses))...)
	s.useFirst(uses)

	s.Patch(shop, edit)
	require.EqualValues(t, 18, s.awaitReady().Status.Version)
	s.requireAnswers(uses)
	var plan string
	require.NoError(t, s.tryAt(connectionTo(t, s.secretValue("shop-app", "uri")), "EXPLAIN (FORMAT YAML) "+uses[0].query, &plan))
	require.Contains(t, plan, `Index Name: "near"`)
	s.Await("the extensions to follow the image", func() error {
		return expect("0")(s.asApplication("SELECT count(*)::text FROM pg_available_extensions WHERE installed_version <> default_version"), nil)
	})
}

func TestTheManualsOwnExtensionWorks(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	page, err := os.ReadFile(kubetest.Root("docs", "extensions.md"))
	require.NoError(t, err)
	s.load("18")
	image := s.derive("18-own", testenv.PostgresImage(18), string(regexp.MustCompile(`(?m)^RUN (.*)`).FindSubmatch(page)[1]))
	s.start("version: 18", "image: "+image, declaring([]extensionUse{{name: "hll"}}))
	require.Equal(t, "1", s.asApplication("SELECT hll_cardinality(hll_empty() || hll_hash_integer(7))::text"))
}
