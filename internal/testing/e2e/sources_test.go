package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// startOld runs the pod old, with the login of the Secret old-login.
func (s site) startOld(image, attributes string) {
	s.T.Helper()
	manifest, err := os.ReadFile("testdata/postgres.yaml")
	require.NoError(s.T, err)
	s.Apply(strings.Replace(string(manifest), testenv.PostgresImage(17), image, 1))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/old")
	s.sql("old", `CREATE ROLE mover LOGIN PASSWORD 'it''s: a \ secret' `+attributes)
}

func TestAStandbyOfAPlainServerIsPromotedWithEveryRow(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.startOld(testenv.PostgresImage(17), "REPLICATION")
	s.sql("old", note("a"))
	s.Apply(kubetest.Cluster(shop, "instances: 2", application, "source: {standby: {host: old, secretName: old-login}}"))
	standby := s.AwaitCondition(shop, v1.ConditionReady, "True", "Standby")
	require.True(t, standby.Status.Standby.Streaming)
	s.sql("old", note("b"))
	s.awaitAnswer(other(standby.Status.Primary), allNotes, "a b")
	require.Equal(t, "'cat':1", s.sql(other(standby.Status.Primary), "SELECT to_tsvector('cats')"), "the source's language")
	s.awaitAnswer("old", "SELECT count(*) FROM pg_replication_slots", "0")

	leader := standby.Status.Primary
	if testenv.Long() {
		s.Patch(shop, label("one"))
		leader = s.AwaitCondition(shop, v1.ConditionReady, "True", "Standby").Status.Primary
		require.NotEqual(t, standby.Status.Primary, leader)
	}
	s.Patch(shop, "source: null")
	require.Contains(t, s.AwaitStalled(shop, "InvalidSpec"), "set promote")
	require.Equal(t, "t", s.sql(leader, "SELECT pg_is_in_recovery()"))

	// Patroni would undo pg_wal_replay_pause.
	replayer := s.sql(leader, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'")
	s.shell(leader, "kill -STOP "+replayer)
	s.sql("old", note("c"))
	kubetest.AwaitObject(s.Space, shop, "to show its lag", func(p *v1.Postgres) bool { return p.Status.Standby.LagSeconds > 0 })
	s.Patch(shop, "source: {standby: {host: old, secretName: old-login, promote: true}}")
	s.awaitMessage("takes writes once it has replayed")
	s.shell(leader, "kill -CONT "+replayer)
	require.Nil(t, s.awaitReady().Status.Standby)
	require.Equal(t, "d", s.asApplication(note("d"), allNotes), "its own databases and roles follow")
	var rows string
	require.NoError(t, s.tryAt(connectionTo(t, s.secretValue("shop-superuser", "uri")), allNotes, &rows))
	require.Equal(t, "a b c", rows)
	s.awaitAnswer(leader, "SELECT usename FROM pg_stat_replication WHERE state = 'streaming'", "pgsteady_replication")
}

func TestAnImportFromAnOlderVersionHasTheSameRowsOwnersAndGrants(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.startOld(testenv.PostgresImage(15), "CREATEDB CREATEROLE")
	inOrders := func(pod, statements string) string {
		return s.Kubectl("exec", pod, "--container=postgres", "--", "psql", "-qAt", "-v", "ON_ERROR_STOP=1", "-d", "orders", "-c", statements)
	}
	s.sql("old", `CREATE ROLE "Owner" ROLE mover; CREATE ROLE clerk LOGIN`)
	s.sql("old", `CREATE DATABASE orders OWNER "Owner"`)
	inOrders("old", `SET ROLE "Owner"; CREATE TABLE items (id serial PRIMARY KEY, name text); GRANT SELECT, UPDATE ON items TO clerk;
		INSERT INTO items (name) SELECT md5(n::text) FROM generate_series(1, 5000) n`)
	const summary = `SELECT (SELECT md5(string_agg(i::text, ',' ORDER BY id)) FROM items i), (SELECT last_value FROM items_id_seq),
		(SELECT datdba::regrole FROM pg_database WHERE datname = 'orders'), relowner::regrole,
		(SELECT string_agg(privilege_type, ' ' ORDER BY privilege_type) FROM aclexplode(relacl) WHERE grantee = 'clerk'::regrole)
		FROM pg_class WHERE relname = 'items'`

	s.Apply(kubetest.Cluster(shop, "source: {import: {host: old, secretName: old-login, databases: [orders, misspelt]}}"))
	require.Contains(t, s.AwaitStalled(shop, "ImportFailed"), "misspelt")
	s.requireNoDatabase()
	s.Patch(shop, "source: {import: {databases: [orders]}}")
	s.awaitReady()
	require.Contains(t, inOrders("shop-0", summary), `|5000|"Owner"|"Owner"|SELECT UPDATE`)
	require.Equal(t, inOrders("old", summary), inOrders("shop-0", summary))
}
