// Package e2e tests the operator's own Deployment on a cluster with real nodes.
//
// All tests share the cluster. Those that stop the operator or change a CRD do not call inParallel,
// so they run before the others.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var (
	nodes    *testenv.Cluster
	errNodes error
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them than cores can run. The command line still wins.
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	log.SetLogger(logr.Discard())
	ctx := context.Background()
	nodes, errNodes = testenv.StartInstalled(ctx, kubetest.Root(), testenv.ClusterOptions{})
	code := m.Run()
	if errNodes == nil {
		if err := nodes.Release(ctx); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// inParallel is t.Parallel, but under `make test` it also waits until `make test-slow` has ended.
// Linux shares the CPU out by session, and each container and PostgreSQL backend is one. Beside five busy
// clusters, the one session of those tests would get next to none.
func inParallel(t *testing.T) {
	t.Helper()
	t.Parallel()
	for {
		if _, err := os.Stat(os.Getenv("PGSTEADY_SLOW_RUNNING")); err != nil {
			return
		}
		time.Sleep(time.Second)
	}
}
