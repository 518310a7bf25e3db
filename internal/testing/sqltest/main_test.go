// Package sqltest tests servers, databases and roles as a user meets them: through an API server,
// with the operator in this process and PostgreSQL on loopback.
package sqltest

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

var sharedServers = map[int]func() (*testenv.Postgres, error){}

func TestMain(m *testing.M) {
	started := make(chan *testenv.Postgres, 2)
	for _, major := range []int{15, 18} {
		sharedServers[major] = sync.OnceValues(func() (*testenv.Postgres, error) {
			server, err := testenv.StartPostgres(context.Background(), major)
			if err == nil {
				started <- server
			}
			return server, err
		})
	}
	kubetest.Main(m, kubetest.Root("deploy", "predecessors"))
	close(started)
	for server := range started {
		server.Stop()
	}
}

// target is a version of PostgreSQL, and a kind of administrator.
type target struct {
	major     int
	superuser bool
}

// The first is the one on which most can go wrong, and the first two cover each kind.
var targets = []target{{18, false}, {15, true}, {15, false}, {18, true}}

func (g target) String() string {
	if g.superuser {
		return fmt.Sprintf("%d-superuser", g.major)
	}
	return fmt.Sprintf("%d-limited", g.major)
}

func (g target) administrator(t *testing.T) *pgtest.Env {
	server, err := sharedServers[g.major]()
	testenv.Require(t, err)
	return pgtest.On(t, server, g.major, g.superuser)
}

func (g target) administratorOfOwnServer(t *testing.T) *pgtest.Env {
	server, err := testenv.StartPostgres(t.Context(), g.major)
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	return pgtest.On(t, server, g.major, g.superuser)
}

// onOne runs a test on one target, and in a long run on all.
func onOne(t *testing.T, test func(*testing.T, *world)) { on(t, targets[:1], test) }

// onBoth takes each version and each administrator once, and in a long run all targets.
func onBoth(t *testing.T, test func(*testing.T, *world)) { on(t, targets[:2], test) }

func on(t *testing.T, chosen []target, test func(*testing.T, *world)) {
	t.Parallel()
	if testenv.Long() {
		chosen = targets
	}
	for _, g := range chosen {
		t.Run(g.String(), func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, kubetest.ControlPlane(t), g.administrator(t)))
		})
	}
}

// anyWorld is for a test to which the server makes no difference.
func anyWorld(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, kubetest.ControlPlane(t), targets[1].administrator(t))
}
