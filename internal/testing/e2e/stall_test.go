package e2e

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// BenchmarkStallBehindThePooler reports the longest stall of a client in a whole rollout, over that in one
// switchover with PAUSE and RESUME by hand, as medians of five alternating runs. Run it with -benchtime 1x.
func BenchmarkStallBehindThePooler(b *testing.B) {
	ours, theirs, plain := newSite(b), newSite(b), contender{primaryLabel: "role=primary"}
	theirs.Kubectl("apply", "--filename=testdata/patroni.yaml", "--filename=testdata/pgbouncer.yaml")
	ours.start("instances: 3", "pooler: {}", application)
	script := kubetest.Get[corev1.ConfigMap](theirs.Space, "bouncer").Data["switchover"]
	primary := plain.awaitPrimary(theirs, "", 2)

	var rollouts, byHand []time.Duration
	for round := range 5 {
		rollouts = append(rollouts, ours.longestStall(ours.secretValue("shop-app", "pooler-uri"), func() {
			ours.Patch(shop, label("r"+strconv.Itoa(round)))
			ours.awaitReady()
		}))
		byHand = append(byHand, theirs.longestStall("postgresql://postgres:plain@bouncer."+theirs.Name+".svc/postgres", func() {
			theirs.shell(primary, script)
			primary = plain.awaitPrimary(theirs, primary, 2)
		}))
	}
	b.Logf("pgsteady %v, by hand %v", rollouts, byHand)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(median(rollouts))/float64(median(byHand)), "stall-ratio")
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func (s site) longestStall(uri string, event func()) time.Duration {
	w := s.startWriterAt(uri, time.Minute)
	event()
	w.requireAllKept()
	require.Zero(s.T, w.failures)
	require.NoError(s.T, w.once("TRUNCATE ledger"))
	return w.longestGap.Round(10 * time.Millisecond)
}
