package fleet

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
)

var twoMembers = kubetest.Cluster("any", "instances: 2")

// fleet is pgsteady with its clusters.
type fleet struct {
	*world

	size     int
	binary   string
	operator *process
	members  *simpod.Pods

	metrics, profiles string
}

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "pgsteady")
	output, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, kubetest.Root("cmd", "pgsteady")).CombinedOutput()
	require.NoError(b, err, string(output))
	return binary
}

func newFleet(b *testing.B, binary string, room int) *fleet {
	w := newWorld(b, []string{kubetest.Root("deploy", "crds")}, kubetest.Root("deploy", "operator.yaml"), kubetest.Root("deploy", "rbac.yaml"))
	f := &fleet{world: w, binary: binary, members: simpod.Start(b, w.Config, simpod.Options{})}
	f.makeNamespaces(room)
	f.startOperator()
	return f
}

// startOperator replaces the operator, and waits until the new one has looked at each cluster.
func (f *fleet) startOperator(flags ...string) {
	if f.operator != nil {
		f.operator.stop()
		f.kubectl("delete", "lease", "pgsteady", "--namespace=pgsteady-system")
	}
	kubeconfig, err := f.ServiceAccountKubeconfig(f.b.Context(), "pgsteady-system", "pgsteady")
	require.NoError(f.b, err)
	f.metrics, f.profiles = freeAddress(f.b), freeAddress(f.b)
	if *profiles != "" {
		flags = append(flags, "--profile-address="+f.profiles)
	}
	f.operator = startProcess(f.b, nil, f.binary, append(flags, "operator", "--kubeconfig="+kubeconfig,
		"--leader-election-namespace=pgsteady-system", "--metrics-address="+f.metrics)...)
	f.await("the operator to lead", func() bool {
		_, err := download(f.b.Context(), "http://"+f.metrics+"/metrics")
		return err == nil && f.metric("pgsteady_leader") == 1 && f.passes() >= f.size
	})
}

// metric is the sum of all series of a name.
func (f *fleet) metric(name string) (sum int) {
	page, err := download(f.b.Context(), "http://"+f.metrics+"/metrics")
	require.NoError(f.b, err)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ") {
			sum += int(f.operator.number(strings.TrimSpace(line[strings.LastIndex(line, " "):])))
		}
	}
	return sum
}

func (f *fleet) passes() int { return f.metric("pgsteady_passes_total") }

// grow adds clusters, and waits until all are ready.
func (f *fleet) grow(count int) {
	f.create(twoMembers, f.size, count)
	f.size += count
	f.awaitReady()
}

func (f *fleet) awaitReady() {
	f.awaitCount(v1.PostgresKind, f.size, func(resource *unstructured.Unstructured) bool {
		conditions, _, _ := unstructured.NestedFieldNoCopy(resource.Object, "status", "conditions")
		listed, _ := conditions.([]any)
		for _, condition := range listed {
			if fields := condition.(map[string]any); fields["type"] == "Ready" {
				return fields["status"] == "True" && fields["observedGeneration"] == resource.GetGeneration()
			}
		}
		return false
	})
}

// awaitRest waits until the operator has sent nothing for two seconds.
func (f *fleet) awaitRest() {
	f.await("the operator to rest", func() bool { return len(f.requests(kubetest.OperatorUser, time.Now().Add(-2*time.Second))) == 0 })
}

// In a cluster of two that takes commits, each of Patroni's loops renews the lock and moves both positions.
const loopWait, writesPerLoop = 2 * time.Second, 3

// beat has every cluster write its heartbeats once in each loopWait, or as often as the API server can
// take them. The returned function ends that, and gives the number of writes.
func (f *fleet) beat() (stop func() int) {
	const senders = 8
	var (
		beating     sync.WaitGroup
		total, next atomic.Int64
	)
	ctx, cancel := context.WithCancel(f.b.Context())
	size, started := int64(f.size), time.Now()
	for range senders {
		beating.Go(func() {
			for ctx.Err() == nil {
				number := next.Add(1)
				time.Sleep(time.Until(started.Add(loopWait * time.Duration(number) / time.Duration(size))))
				writes, err := f.members.Beat(context.WithoutCancel(ctx), nameOf(int(number%size)))
				assert.NoError(f.b, err)
				total.Add(int64(writes))
			}
		})
	}
	stop = func() int {
		cancel()
		beating.Wait()
		return int(total.Load())
	}
	f.b.Cleanup(func() { stop() })
	return stop
}

// profile saves one of the operator's profiles, if they are wanted.
func (f *fleet) profile(name, query string) {
	if *profiles == "" {
		return
	}
	profile, err := download(f.b.Context(), "http://"+f.profiles+"/debug/pprof/"+query)
	if assert.NoError(f.b, err) {
		assert.NoError(f.b, os.WriteFile(filepath.Join(*profiles, fmt.Sprintf("%s-%s.pprof", filepath.Base(f.b.Name()), name)), profile, 0o600))
	}
}
