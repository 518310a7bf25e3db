package e2e

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pgsteady/pgsteady/testenv"
)

// requireEveryCancelToArrive sends each cancel to the other pod than its query, as the Service does with half of them.
func (s site) requireEveryCancelToArrive(count int) {
	pods, primary := s.poolerPods(), s.awaitReady().Status.Primary
	require.Len(s.T, pods, 2)
	for at, pod := range pods {
		s.Await(pod+" to know its peer", func() error {
			return expect("1")(s.Try("", "exec", pod, "--container=pgbouncer", "--", "grep", "-c", "host="+s.addressOf(pods[1-at])+" ", "/tmp/pgbouncer.ini"))
		})
	}
	watcher := s.connect(strings.Replace(s.secretValue("shop-superuser", "uri"), "shop-rw."+s.Name+".svc", s.addressOf(primary), 1))
	for round := range count {
		config, next := connectionTo(s.T, s.uriOfPooler(pods[round%2])), []string{s.addressOf(pods[round%2]), s.addressOf(pods[1-round%2])}
		config.DialFunc = func(ctx context.Context, network, _ string) (net.Conn, error) {
			address := next[0]
			next = next[len(next)-1:]
			return nodes.Dial(ctx, network, address+":5432")
		}
		session, err := pgx.ConnectConfig(s.T.Context(), config)
		require.NoError(s.T, err)
		ended := make(chan error, 1)
		go func() { ended <- session.PgConn().Exec(s.T.Context(), "SELECT pg_sleep(60)").Close() }()
		s.Await("the query to run", func() error {
			return watcher.QueryRow(s.T.Context(), "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND usename = 'app'").Scan()
		})
		require.NoError(s.T, session.PgConn().CancelRequest(s.T.Context()))
		require.ErrorContains(s.T, <-ended, "57014", "cancel %d", round)
		require.NoError(s.T, session.Close(s.T.Context()))
	}
	require.NoError(s.T, watcher.Close(s.T.Context()))
}

func TestOneTenantsCrowdLocksNobodyOut(t *testing.T) {
	testenv.LongOnly(t)
	const crowd, databases = 2000, 5
	s, tenant := startShared(t, "monitoring: {enabled: true}")
	var access []string
	for n := range databases {
		tenant.Apply(fmt.Sprintf("{apiVersion: pgsteady.io/v1, kind: PostgresDatabase, metadata: {name: d%d}, spec: {server: {name: shop, namespace: %s}}}", n, s.Name))
		access = append(access, fmt.Sprintf("{database: d%d, level: Write}", n))
	}
	tenant.Apply(fmt.Sprintf("{apiVersion: pgsteady.io/v1, kind: PostgresRole, metadata: {name: crowd}, spec: {server: {name: shop, namespace: %s}, access: [%s]}}",
		s.Name, strings.Join(access, ", ")))
	tenant.awaitReason("pgrole/crowd", "Ready")
	s.awaitBackedUp()

	// With pools of 20, five databases on two pods would take twice the server's connections.
	sessions, uri := make([]*pgx.Conn, crowd), tenant.secretValue("crowd", "pooler-uri")
	var connecting errgroup.Group
	connecting.SetLimit(16)
	for n := range sessions {
		connecting.Go(func() (err error) {
			config := connectionTo(t, uri)
			config.Database = "d" + strconv.Itoa(n%databases)
			sessions[n], err = pgx.ConnectConfig(t.Context(), config)
			return err
		})
	}
	require.NoError(t, connecting.Wait())
	var running sync.WaitGroup
	for _, session := range sessions {
		running.Go(func() {
			for session.PgConn().Exec(context.Background(), "SELECT pg_sleep(1)").Close() == nil {
			}
		})
	}
	defer func() {
		for _, session := range sessions {
			_ = session.PgConn().Conn().Close()
		}
		running.Wait()
	}()
	requireOthersToLogIn := func() {
		s.Await("the crowd to wait", func() error {
			var waiting float64
			for _, pod := range s.poolerPods() {
				waiting += s.sumOfMetric(pod, "pgbouncer_pools_client_waiting_connections")
			}
			return expect("true")(strconv.FormatBool(waiting > crowd-100), nil)
		})
		for range 10 {
			assert.NoError(t, s.tryAt(connectionTo(t, s.secretValue("shop-app", "pooler-uri")), "SELECT"))
			assert.NoError(t, s.tryAt(connectionTo(t, s.secretValue("shop-app", "uri")), "SELECT"))
			time.Sleep(200 * time.Millisecond)
		}
		t.Log("connections of the crowd:", s.sql(s.awaitReady().Status.Primary, "SELECT count(*) FROM pg_stat_activity WHERE usename = 'crowd'"))
	}
	requireOthersToLogIn()
	s.outputOf(s.everyday("switchover", shop))
	s.takeBackup("crowded", "incremental")
	requireOthersToLogIn()
}

func (s site) sumOfMetric(pod, name string) (sum float64) {
	text, _ := s.metrics(pod)
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name+"{") {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			sum += value
		}
	}
	return sum
}
