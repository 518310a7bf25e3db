package e2e

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

const reports = "qa-reports"

// serveZalando has the operator run that kind until the test ends.
func (s site) serveZalando() {
	s.T.Helper()
	const operator = "--namespace=pgsteady-system"
	s.Kubectl("apply", "--server-side", "--filename", kubetest.Root("deploy", "predecessors", "acid.zalan.do_postgresqls.yaml"))
	s.withoutOperator(func() {
		s.Kubectl("patch", operator, "deployment/pgsteady", "--type=json",
			`--patch=[{"op": "add", "path": "/spec/template/spec/containers/0/args/1", "value": "--serve=zalando"}]`)
	})
	s.T.Cleanup(func() {
		for _, args := range [][]string{{"rollout", "undo", "deployment/pgsteady"}, {"rollout", "status", "deployment/pgsteady", "--timeout=3m"}} {
			_, err := nodes.Kubectl(context.Background(), "", append(args, operator)...)
			require.NoError(s.T, err)
		}
	})
}

func (s site) awaitRunning() {
	s.T.Helper()
	s.Await("the status Running", func() error {
		return expect("Running")(s.Try("", "get", "postgresql", reports, "--output=jsonpath={.status.PostgresClusterStatus}"))
	})
}

func TestZalandosManifestRunsAsItIs(t *testing.T) {
	s := newSite(t)
	text, err := os.ReadFile("testdata/zalando.yaml")
	require.NoError(t, err)
	// Like a real exporter, its stand-in ends when it is told to. Else each pod would take two minutes to go.
	const exporter = testenv.PauseImage + `
      command: [/busybox, sh, -c, "trap exit TERM; /busybox sleep 86400 & wait"]`
	manifest := strings.Replace(string(text), "registry.example/postgres-exporter", exporter, 1)
	s.serveZalando()

	s.Apply(manifest)
	kubetest.AwaitObject(s.Space, reports+"-0", "to exist", func(*corev1.Pod) bool { return true })
	s.Kubectl("delete", "postgresql", reports)
	s.AwaitObjects(reports, kubetest.Kept(reports, 2))
	require.Empty(t, s.Kubectl("get", "pgsteady", "--output=name"))
	require.Empty(t, s.Kubectl("get", "secrets", "--selector=!pgsteady.io/data", "--output=name"))

	s.Apply(manifest)
	s.awaitRunning()
	member, variables := reports+"-0", map[string]string{}
	for line := range strings.Lines(s.Kubectl("exec", member, "--container=exporter", "--", "/busybox", "env")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		variables[name] = value
	}
	require.Equal(t, []string{member, s.Name}, []string{variables["POD_NAME"], variables["POD_NAMESPACE"]})
	ask := func(uri, query string) string {
		return s.Kubectl("exec", member, "--container=postgres", "--", "psql", "-qAt", "postgresql://"+uri, "-c", query)
	}
	const who = "SELECT session_user, ssl, pg_is_in_recovery() FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
	require.Contains(t, ask(variables["DATA_SOURCE_USER"]+":"+variables["DATA_SOURCE_PASS"]+"@"+variables["DATA_SOURCE_URI"], who), "postgres|f|")

	const secret = "reports-app.qa-reports.credentials.postgresql.acid.zalan.do"
	require.Equal(t, s.secretValue(secret, "password"), variables["APP_PASSWORD"])
	login := s.secretValue(secret, "username") + ":" + s.secretValue(secret, "password")
	const database = "/reports?sslmode=verify-full&sslrootcert=/pgsteady/secrets/server-ca.crt"
	require.Equal(t, "reports_app|t|f", ask(login+"@"+reports+database, who))
	require.Equal(t, "reports_app|t|t", ask(login+"@"+reports+"-repl"+database, who))
	ask(login+"@"+reports+database, "CREATE TABLE totals AS SELECT 1")

	labelled := func(role string) string {
		return s.Kubectl("get", "pods", "--selector=application=spilo,team=qa,cluster-name="+reports+","+role, "--output=jsonpath={.items[*].metadata.name}")
	}
	for theirs, ours := range map[string]string{"master": "primary", "replica": "replica"} {
		require.NotEmpty(t, labelled("spilo-role="+theirs))
		require.Equal(t, labelled("pgsteady.io/role="+ours), labelled("spilo-role="+theirs))
	}

	lives, since := s.livesIn(reports), s.AwaitRest()
	s.withoutOperator(func() {})
	for _, pass := range []string{"1", "2", "3"} {
		s.Kubectl("annotate", "--overwrite", "postgresql", reports, "pass="+pass)
	}
	s.RequireNoWrites(reports, since)
	require.Equal(t, lives, s.livesIn(reports))
}
