package e2e

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// application declares the Secret shop-app.
const application = "databases: [{name: orders}]\n  roles: [{name: app, access: [{database: orders, level: Owner}]}]"

func (s site) connect(uri string) *pgx.Conn {
	s.T.Helper()
	connection, err := pgx.ConnectConfig(s.T.Context(), connectionTo(s.T, uri))
	require.NoError(s.T, err)
	s.T.Cleanup(func() { _ = connection.Close(context.Background()) })
	return connection
}

func (s site) tryAt(config *pgx.ConnConfig, statement string, results ...any) error {
	return (&writer{site: s, config: config}).once(statement, results...)
}

func (s site) poolerPods() []string {
	s.T.Helper()
	return strings.Fields(s.Kubectl("get", "pods", "--selector=pgsteady.io/component=pooler", "--output=jsonpath={.items[*].metadata.name}"))
}

func (s site) addressOf(pod string) string {
	return kubetest.Get[corev1.Pod](s.Space, pod).Status.PodIP
}

func (s site) uriOfPooler(pod string) string {
	return strings.Replace(s.secretValue("shop-app", "pooler-uri"), "shop-pooler."+s.Name+".svc", s.addressOf(pod), 1)
}

func (s site) poolerAwayFrom(node string) *pgx.Conn {
	pods := slices.DeleteFunc(s.poolerPods(), func(pod string) bool { return s.nodeOf(pod) == node })
	return s.connect(s.uriOfPooler(pods[0]))
}

func (s site) metrics(pod string) (string, error) {
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodGet, "http://"+s.addressOf(pod)+":8009/metrics", http.NoBody)
	require.NoError(s.T, err)
	response, err := (&http.Transport{DialContext: nodes.Dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

func (s site) awaitMetric(pod, line string) {
	s.T.Helper()
	s.Await(pod+" to show "+line, func() error {
		text, err := s.metrics(pod)
		return expect("true")(strconv.FormatBool(strings.Contains("\n"+text, "\n"+line)), err)
	})
}

// pgbench runs in the application's pod. The returned function stops it, requires that no client saw an
// error, and gives the number of acknowledged transactions.
func (s site) pgbench(name, uri, transaction string) (stop func() int) {
	// It ends on the signal by which it tells that its time is up.
	const script = `echo "$3" >/tmp/$1.sql; echo $$ >/tmp/$1.pid
		exec pgbench --no-vacuum -M prepared --client=4 --rate=20 --time=3600 --file=/tmp/$1.sql "$2" 2>&1`
	var printed string
	ended := make(chan error, 1)
	go func() {
		var err error
		printed, err = s.Try("", "exec", "app", "--", "env", "PGAPPNAME="+name, "sh", "-c", script, "sh", name, uri, transaction)
		ended <- err
	}()
	s.Await("pgbench to run", func() error {
		_, err := s.Try("", "exec", "app", "--", "sh", "-c", `test "$(ls -l /proc/$(cat /tmp/$0.pid)/fd | grep -c socket)" -ge 4`, name)
		return err
	})
	return func() int {
		_, alarmErr := s.Try("", "exec", "app", "--", "sh", "-c", "kill -ALRM $(cat /tmp/$0.pid)", name)
		require.NoError(s.T, errors.Join(<-ended, alarmErr), printed)
		require.Contains(s.T, printed, "number of failed transactions: 0 ")
		count, err := strconv.Atoi(regexp.MustCompile(`actually processed: (\d+)`).FindStringSubmatch(printed)[1])
		require.NoError(s.T, err)
		return count
	}
}
