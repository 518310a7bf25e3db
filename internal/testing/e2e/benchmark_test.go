package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// contender is one way to run three members.
type contender struct {
	name, manifest, primaryLabel string
	uri                          func(site) string
	switchOver                   func(s site, primary string)
}

// BenchmarkBesidePlainPatroni reports pgsteady's times over those of Patroni alone, as medians of
// five alternating runs. Run it with -benchtime 1x.
func BenchmarkBesidePlainPatroni(b *testing.B) {
	plain, err := os.ReadFile("testdata/patroni.yaml")
	require.NoError(b, err)
	contenders := []contender{
		{
			name: shop, manifest: kubetest.Cluster(shop, "instances: 3"), primaryLabel: "pgsteady.io/role=primary",
			uri:        func(s site) string { return s.secretValue("shop-superuser", "uri") },
			switchOver: func(s site, primary string) { s.Kubectl("cordon", s.nodeOf(primary)) },
		},
		{
			name: "plain", manifest: string(plain), primaryLabel: "role=primary",
			uri:        func(s site) string { return "postgresql://postgres:plain@plain." + s.Name + ".svc/postgres" },
			switchOver: func(s site, primary string) { s.shell(primary, "patronictl switchover --force") },
		},
	}
	times := map[string][]time.Duration{}
	for range 5 {
		for _, c := range contenders {
			for event, took := range c.run(newSite(b)) {
				times[c.name+" "+event] = append(times[c.name+" "+event], took.Round(10*time.Millisecond))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, event := range []string{"start", "switchover", "lost-node"} {
		ours, theirs := slices.Sorted(slices.Values(times[shop+" "+event])), slices.Sorted(slices.Values(times["plain "+event]))
		b.Logf("%s: pgsteady %v, Patroni alone %v", event, ours, theirs)
		b.ReportMetric(float64(ours[len(ours)/2])/float64(theirs[len(theirs)/2]), event+"-ratio")
	}
}

func (c contender) run(s site) map[string]time.Duration {
	times, applied := map[string]time.Duration{}, time.Now()
	s.Apply(c.manifest)
	kubetest.AwaitObject(s.Space, c.name, "to be ready", func(set *appsv1.StatefulSet) bool { return set.Status.ReadyReplicas == 3 })
	times["start"] = time.Since(applied)

	primary := c.awaitPrimary(s, "", 2)
	times["switchover"] = c.timeWithoutWrites(s, func() {
		c.switchOver(s, primary)
		primary = c.awaitPrimary(s, primary, 2)
	})
	s.Kubectl("uncordon", "--selector=kubernetes.io/hostname")

	node := s.nodeOf(primary)
	times["lost-node"] = c.timeWithoutWrites(s, func() {
		require.NoError(s.T, nodes.StopNode(s.T.Context(), node))
		c.awaitPrimary(s, primary, 1)
	})
	require.NoError(s.T, nodes.StartNode(s.T.Context(), node))
	s.Kubectl("delete", "namespace", s.Name, "--timeout=5m")
	idle := newSite(s.T)
	idle.awaitWorkingOperator()
	return times
}

// awaitPrimary waits for a primary other than the former one, from which some replicas stream.
func (c contender) awaitPrimary(s site, former string, replicas int) (primary string) {
	s.Await("a primary", func() error {
		labelled := strings.Fields(s.Kubectl("get", "pods", "--selector="+c.primaryLabel, "--output=jsonpath={.items[*].metadata.name}"))
		if labelled = slices.DeleteFunc(labelled, func(pod string) bool { return pod == former }); len(labelled) != 1 {
			return fmt.Errorf("there are %v", labelled)
		}
		primary = labelled[0]
		return nil
	})
	s.Await("its replicas", func() error {
		return expect(fmt.Sprint(replicas))(s.Try("", "exec", primary, "--container=postgres", "--", "sh", "-c",
			`psql -h "${PGHOST:-/tmp}" -U postgres -Atc "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'"`))
	})
	return primary
}

func (c contender) timeWithoutWrites(s site, event func()) time.Duration {
	w := s.startWriterAt(c.uri(s), time.Second)
	event()
	w.awaitCommits()
	w.stop()
	w.Await("an empty table", func() error { return w.once("TRUNCATE ledger") })
	return w.longestGap
}
