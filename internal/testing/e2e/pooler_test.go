package e2e

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/agent/pooler"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestClientsBehindThePoolerSeeNoErrorInARollout(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 3", "pooler: {replicaPool: true}", application).Status.Primary
	s.startApplication("shop-app")
	uri, poolers := s.secretValue("shop-app", "pooler-uri"), s.poolerPods()
	require.NoError(t, s.tryAt(connectionTo(t, uri), "CREATE TABLE sales (client int)"))
	changes := []string{label("one")}
	if testenv.Long() {
		changes = append(changes, label("two"), label("three"), label("four"), label("five"), "parameters: {max_connections: 150}")
	}
	var acknowledged int
	for _, change := range changes {
		timeline := s.timeline(primary)
		writers := s.pgbench("writers", uri, "BEGIN;\nINSERT INTO sales VALUES (:client_id);\nSELECT count(*) FROM sales;\nEND;")
		readers := s.pgbench("readers", strings.Replace(uri, "-pooler.", "-pooler-ro.", 1), "SELECT pg_sleep(0.05), :client_id::int;")
		s.Patch(shop, change)
		primary = s.awaitReady().Status.Primary
		acknowledged += writers()
		require.Positive(t, readers())
		require.Equal(t, timeline+1, s.timeline(primary))
		var stored int
		require.NoError(t, s.tryAt(connectionTo(t, uri), "SELECT count(*) FROM sales", &stored))
		require.Equal(t, acknowledged, stored)
	}
	require.Equal(t, poolers, s.poolerPods())
}

func TestThePoolerComesAndGoesWithoutARestart(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.start(application)
	lives, objects := s.livesOf("shop-0"), s.Objects(shop)
	s.Patch(shop, "pooler: {instances: 1}, monitoring: {enabled: true}")
	s.awaitReady()
	kubetest.AwaitObject(s.Space, "shop-app", "to have a pooler-uri", func(secret *corev1.Secret) bool { return secret.Data["pooler-uri"] != nil })
	pod := s.poolerPods()[0]

	for _, check := range []func(site, string){
		site.requireOnlyOrdinaryLogins, site.requireAWeakExporter, site.requireAReload, site.requireAPauseToEnd, site.requireADrain,
	} {
		check(s, pod)
	}

	s.Patch(shop, "pooler: null, monitoring: null")
	s.AwaitObjects(shop, objects)
	kubetest.AwaitObject(s.Space, "shop-app", "to lose its pooler-uri", func(secret *corev1.Secret) bool { return secret.Data["pooler-uri"] == nil })
	s.awaitMetric("shop-0", "spec.monitoring.enabled is not set")
	s.awaitAnswer("shop-0", "SELECT count(*) FROM pg_stat_activity WHERE usename = 'pgsteady_monitor'", "0")
	require.Equal(t, lives, s.livesOf("shop-0"))
}

func (s site) requireOnlyOrdinaryLogins(string) {
	s.sql("shop-0", `CREATE ROLE "By Hand" LOGIN PASSWORD 'p'; CREATE ROLE expired LOGIN PASSWORD 'p';
		CREATE ROLE bare LOGIN; CREATE ROLE boss LOGIN SUPERUSER PASSWORD 'p'`)
	s.sql("shop-0", `CREATE DATABASE "by hand" OWNER "By Hand"`)
	database := "by hand"
	logIn := func(user, password, sslmode string) error {
		uri := url.URL{Scheme: "postgresql", User: url.UserPassword(user, password), Host: "shop-pooler." + s.Name + ".svc", Path: database, RawQuery: "sslmode=" + sslmode}
		var encrypted bool
		err := s.tryAt(connectionTo(s.T, uri.String()), "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", &encrypted)
		require.Equal(s.T, err == nil, encrypted)
		return err
	}
	s.Await("a login made by hand", func() error { return logIn("By Hand", "p", "require") })
	require.NoError(s.T, logIn("expired", "p", "require"))
	s.sql("shop-0", "ALTER ROLE expired VALID UNTIL 'yesterday'")
	require.ErrorContains(s.T, logIn("By Hand", "p", "disable"), "SSL required")
	database = "postgres" // Here the pooler's own certificate would finish a login.
	for _, refused := range [][2]string{
		{"By Hand", "wrong"}, {"expired", "p"}, {"expired", ""}, {"bare", ""}, {"boss", "p"}, {"postgres", s.secretValue("shop-superuser", "password")},
		{"pgsteady", ""}, {"pgsteady_pooler", ""}, {"pgsteady_replication", ""}, {"pgsteady_monitor", ""},
	} {
		require.ErrorContains(s.T, logIn(refused[0], refused[1], "require"), "SASL authentication failed", refused[0])
	}
}

func (s site) requireAWeakExporter(pod string) {
	for _, line := range []string{"pg_up 1", "patroni_primary{", "pgsteady_volume_free_bytes"} {
		s.awaitMetric("shop-0", line)
	}
	s.awaitMetric(pod, "pgbouncer_up 1")
	s.awaitMetric("shop-0", `pg_stat_activity_count{application_name="postgres_exporter",backend_type="client backend",datname="postgres",`)
	text, err := s.metrics("shop-0")
	require.NoError(s.T, err)
	for _, session := range regexp.MustCompile(`application_name="postgres_exporter".*`).FindAllString(text, -1) {
		require.Contains(s.T, session, `usename="pgsteady_monitor"`)
	}
	require.Equal(s.T, "f|{pg_monitor}", s.sql("shop-0", `SELECT rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolpassword IS NOT NULL,
		ARRAY(SELECT roleid::regrole FROM pg_auth_members WHERE member = a.oid) FROM pg_authid a WHERE rolname = 'pgsteady_monitor'`))
}

func (s site) requireAReload(pod string) {
	session := s.connect(s.secretValue("shop-app", "pooler-uri"))
	s.Patch(shop, "pooler: {parameters: {max_client_conn: 77}}")
	s.awaitMetric(pod, "pgbouncer_max_client_connections 77")
	require.NoError(s.T, session.Ping(s.T.Context()))
	require.NoError(s.T, session.Close(s.T.Context()))
}

// requireAPauseToEnd acts as a member that asks for a pause, and is never heard of again.
func (s site) requireAPauseToEnd(pod string) {
	as := func(secret string) pooler.Caller {
		own, err := pki.KeyPair{Certificate: s.secretValue(secret, "tls.crt"), Key: s.secretValue(secret, "tls.key")}.TLS()
		require.NoError(s.T, err)
		return pooler.Caller{Cluster: shop, Own: own, Authority: rootsIn(s.secretValue(secret, "ca.crt")), Dial: nodes.Dial}
	}
	pause, addresses := pooler.Pause(s.sql("shop-0", "SELECT "+pooler.Incarnation)), []string{s.addressOf(pod)}
	require.Error(s.T, as("shop-pooler-tls").Ask(s.T.Context(), pause, addresses), "only a member may pause")

	w := s.startWriterAt(s.secretValue("shop-app", "pooler-uri"), 2*pooler.Deadline)
	require.NoError(s.T, as("shop-members").Ask(s.T.Context(), pause, addresses))
	s.awaitMetric(pod, "pgbouncer_paused 1")
	w.requireAllKept()
	require.Zero(s.T, w.failures)
	require.Contains(s.T, s.Kubectl("logs", pod, "--container=pgbouncer"), `"deadlinePassed":true`)
}

func (s site) requireADrain(pod string) {
	session := s.connect(s.secretValue("shop-app", "pooler-uri"))
	_, err := session.Exec(s.T.Context(), "BEGIN; CREATE TABLE drained ()")
	require.NoError(s.T, err)
	s.Patch(shop, "pooler: {podTemplate: {metadata: {labels: {round: two}}}}")
	kubetest.AwaitObject(s.Space, pod, "to be going", func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
	for _, statement := range []string{"SELECT pg_sleep(5)", "COMMIT", "TABLE drained"} {
		_, err = session.Exec(s.T.Context(), statement)
		require.NoError(s.T, err)
	}
	require.NoError(s.T, s.tryAt(session.Config(), "TABLE drained"), "the new pod serves meanwhile")
	require.NoError(s.T, session.Close(s.T.Context()))
	s.AwaitGone("pod", pod)
}
