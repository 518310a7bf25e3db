// Package faulttest breaks the operator on purpose, before a real API server and a real PostgreSQL.
// docs/testing-faults.md has the method.
package faulttest

import (
	"context"
	"flag"
	"sync"
	"testing"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence, and of the sample of points")
	sequences = flag.Int("sequences", 2, "how many sequences the model test runs")
	steps     = flag.Int("steps", 20, "how many steps a sequence has")
	together  = flag.Int("together", 1, "how many interruption points a run takes in one phase")
	only      = flag.String("points", "", "in a long run, take only the interruption points that match this regular expression")
)

const major = 18

var (
	started  *testenv.Postgres
	postgres = sync.OnceValues(func() (server *testenv.Postgres, err error) {
		started, err = testenv.StartPostgres(context.Background(), major)
		return started, err
	})
)

func TestMain(m *testing.M) {
	kubetest.Main(m)
	if started != nil {
		started.Stop()
	}
}
