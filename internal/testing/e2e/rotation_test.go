package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/testenv"
)

// keepLoggingIn reads a Secret before each login, and fails the test at the first that is refused.
func (s site) keepLoggingIn(secret, role string, uris func(data map[string][]byte) []string) (stop func() int64) {
	ctx, cancel := context.WithCancel(s.T.Context())
	var logins atomic.Int64
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			var now corev1.Secret
			assert.NoError(s.T, s.Client.Get(context.Background(), client.ObjectKey{Name: secret}, &now))
			for _, uri := range uris(now.Data) {
				var actsAs string
				if !assert.NoError(s.T, s.tryAt(connectionTo(s.T, uri), "SELECT current_user", &actsAs)) || !assert.Equal(s.T, role, actsAs) {
					cancel()
				}
				logins.Add(1)
			}
		}, 20*time.Millisecond)
	})
	s.T.Cleanup(running.Wait)
	return func() int64 {
		cancel()
		running.Wait()
		return logins.Load()
	}
}

// rotate returns once the former password has worked during its grace, and fails after it.
func (s site) rotate(target, secret string, meanwhile func()) {
	s.T.Helper()
	former, command := connectionTo(s.T, s.secretValue(secret, "uri")), s.everyday("rotate", target, "--grace=15s")
	require.NoError(s.T, command.Start())
	meanwhile()
	require.NoError(s.T, command.Wait())
	require.NotEqual(s.T, former.User, s.secretValue(secret, "username"))
	require.NoError(s.T, s.tryAt(former, "SELECT"))
	onReplica := s.connect(strings.Replace(former.ConnString(), "-rw.", "-ro.", 1))
	require.Contains(s.T, s.failureOf(s.everyday("rotate", target)), "the former login works until")
	s.Await("the former password to fail", func() error {
		return expect("true")(strconv.FormatBool(strings.Contains(fmt.Sprint(s.tryAt(former, "SELECT")), "28P01")), nil)
	})
	require.ErrorContains(s.T, onReplica.PgConn().Exec(s.T.Context(), "SELECT pg_sleep(120)").Close(), "57P01")
}

func (s site) rotateThreeTimes(inTheSecond func()) {
	s.start("instances: 2", "pooler: {}", "databases: [{name: orders}]", "roles: [{name: app, access: [{database: orders, level: Write}]}]")
	everywhere := func(data map[string][]byte) []string {
		uris := []string{string(data["uri"]), strings.Replace(string(data["uri"]), "-rw.", "-ro.", 1)}
		if data["pooler-uri"] != nil {
			uris = append(uris, string(data["pooler-uri"]))
		}
		return uris
	}
	s.Await("a pooler-uri", func() error { return s.tryAt(connectionTo(s.T, s.secretValue("shop-app", "pooler-uri")), "SELECT") })
	for _, login := range []struct{ target, secret, role string }{{"role/shop-app", "shop-app", "app"}, {shop, "shop-superuser", "postgres"}} {
		stop := s.keepLoggingIn(login.secret, login.role, everywhere)
		for _, meanwhile := range []func(){func() {}, inTheSecond, func() {}} {
			s.rotate(login.target, login.secret, meanwhile)
		}
		s.T.Logf("%d logins as %s", stop(), login.role)
	}
	s.awaitReady()
}

func TestNoLoginFailsOverThreeRotations(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	s.rotateThreeTimes(func() { s.killOperator(func() {}) })
}
