package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/testenv"
)

// revoke has the login of a Secret make a table, and hold an idle connection to the primary, a replica and the pooler.
// It returns how long after the edit the last of them was closed by the other side.
func (s site) revoke(secret string, edit func()) time.Duration {
	s.T.Helper()
	direct := s.secretValue(secret, "uri")
	var sessions []*pgx.Conn
	for _, uri := range []string{direct, strings.Replace(direct, "-rw.", "-ro.", 1), s.secretValue(secret, "pooler-uri")} {
		s.Await("a login", func() error { return s.tryAt(connectionTo(s.T, uri), "SELECT") })
		sessions = append(sessions, s.connect(uri))
		require.NoError(s.T, sessions[len(sessions)-1].Ping(s.T.Context()))
	}
	require.NoError(s.T, s.tryAt(sessions[0].Config(), "SET ROLE NONE; CREATE TABLE IF NOT EXISTS "+pgx.Identifier{secret}.Sanitize()+" AS SELECT 7"))
	ctx, cancel := context.WithTimeout(s.T.Context(), 2*time.Minute)
	defer cancel()
	edit()
	began := time.Now()
	for _, session := range sessions {
		require.Error(s.T, session.PgConn().WaitForNotification(ctx))
		require.NoError(s.T, ctx.Err(), "the session at %s goes on", session.Config().Host)
	}
	// A session is ended once before the login is turned off.
	for _, session := range sessions {
		s.Await("new connections to fail", func() error {
			return expect("refused")(map[bool]string{true: "refused"}[s.tryAt(session.Config(), "SELECT") != nil], nil)
		})
	}
	took := time.Since(began)
	s.AwaitGone("secret", secret)
	return took
}

// revokeInEachWay needs a cluster from startShared.
func (s site) revokeInEachWay(tenant site) map[string]time.Duration {
	const owns = "access: [{database: orders, level: Owner}]"
	primary, times := s.awaitReady().Status.Primary, map[string]time.Duration{}
	s.sql(primary, "CREATE ROLE older")
	s.addRole("own", owns)
	s.addRole("older", owns+", adopt: true")
	s.addRole("locked", owns)
	times["inline"] = s.revoke("shop-leaver", func() { s.Patch(shop, "roles: [{name: app, "+owns+"}]") })
	times["resource"] = s.revoke("own", func() { s.Kubectl("delete", "pgrole/own", "--wait=false") })
	times["adopted"] = s.revoke("older", func() { s.Kubectl("delete", "pgrole/older", "--wait=false") })
	times["login"] = s.revoke("locked", func() { s.Merge(&v1.PostgresRole{}, "locked", "spec: {login: false}") })
	times["tenant"] = tenant.revoke("billing-app", func() { tenant.Kubectl("label", "namespace", tenant.Name, "team-") })
	require.Equal(s.T, "7\n7\n7\n7", s.shell(primary, `psql orders -Atc 'TABLE "shop-leaver" UNION ALL TABLE own UNION ALL TABLE older UNION ALL TABLE locked'`))
	require.Equal(s.T, "locked older", s.sql(primary, "SELECT string_agg(rolname, ' ' ORDER BY rolname) FROM pg_roles WHERE rolname IN ('leaver', 'own', 'older', 'locked')"))

	tenant.Kubectl("label", "namespace", tenant.Name, "team="+s.Name)
	tenant.awaitReason("pgrole/billing-app", "Ready")
	var kept int
	require.NoError(s.T, tenant.tryAt(connectionTo(s.T, tenant.secretValue("billing-app", "pooler-uri")), `TABLE "billing-app"`, &kept))
	require.Equal(s.T, 7, kept)
	s.awaitReady()
	return times
}

// startShared starts two members and two poolers, with a tenant.
func startShared(t testing.TB, more ...string) (s, tenant site) {
	s, tenant = newSite(t), newSite(t)
	tenant.Kubectl("label", "namespace", tenant.Name, "team="+s.Name)
	tenant.applyApplication(s)
	s.start(append(more, "instances: 2", "pooler: {}", s.newRepository().backup(), "databases: [{name: orders}]",
		"roles: [{name: app, access: [{database: orders, level: Owner}]}, {name: leaver, access: [{database: orders, level: Owner}]}]",
		fmt.Sprintf("tenants: [{namespaceSelector: {matchLabels: {team: %s}}}]", s.Name))...)
	tenant.awaitReason("pgrole/billing-app", "Ready")
	return s, tenant
}

func TestASharedCluster(t *testing.T) {
	inParallel(t)
	s, tenant := startShared(t, "monitoring: {enabled: true}", "networkPolicy: {clients: [{podSelector: {matchLabels: {role: client}}}]}")
	seen := s.watchConnections()
	t.Log(s.revokeInEachWay(tenant))
	s.requireALostGroupToEndASessionOnTheReplica()
	s.requireEveryCancelToArrive(map[bool]int{false: 20, true: 100}[testenv.Long()])
	s.takeBackup("from-the-replica", "incremental")
	// An open transaction makes the request to pause last long enough to be seen.
	require.NoError(t, s.connect(s.secretValue("shop-app", "pooler-uri")).PgConn().Exec(t.Context(), "BEGIN").Close())
	s.outputOf(s.everyday("switchover", shop))
	s.requirePoliciesToAllow(seen())
}

func (s site) requireALostGroupToEndASessionOnTheReplica() {
	s.addRole("auditor", "access: [{database: orders, level: Read}], memberOf: [pg_read_all_data]")
	uri := strings.Replace(s.secretValue("auditor", "uri"), "-rw.", "-ro.", 1)
	s.Await("a login", func() error { return s.tryAt(connectionTo(s.T, uri), "SET ROLE pg_read_all_data") })
	session := s.connect(uri)
	require.NoError(s.T, session.PgConn().Exec(s.T.Context(), "SET ROLE pg_read_all_data; SELECT pg_sleep(3)").Close())
	s.Merge(&v1.PostgresRole{}, "auditor", "spec: {memberOf: null}")
	require.ErrorContains(s.T, session.PgConn().Exec(s.T.Context(), "SELECT pg_sleep(120)").Close(), "57P01")
	require.NoError(s.T, s.tryAt(session.Config(), "SELECT"))
}

// BenchmarkRevoking reports the longest time from an edit until a login's connections have ended, over the 5 s that it may take.
func BenchmarkRevoking(b *testing.B) {
	s, tenant := startShared(b)
	times := s.revokeInEachWay(tenant)
	b.Log(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(slices.Collect(maps.Values(times))).Seconds()/5, "of-5s")
}

func TestARestoreBringsBackNoRevokedLogin(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	s.start(application, s.newRepository().backup())
	s.addRole("leaver", "access: [{database: orders, level: Read}]")
	leaver, moment := connectionTo(t, s.secretValue("leaver", "uri")), s.asApplication(note("a"), aMomentOn)
	require.NoError(t, s.tryAt(leaver, "TABLE notes"))
	s.Kubectl("delete", "pgrole", "leaver")
	s.outputOf(s.everyday("restore", shop, "--time="+moment, "--yes"))
	require.Equal(t, "a", s.asApplication(allNotes))
	require.ErrorContains(t, s.tryAt(leaver, "TABLE notes"), "not permitted to log in")
}
