package e2e

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// These tests disturb whole nodes or rest on Patroni's timing, so none runs beside another.

func TestADrainHandsOverOnce(t *testing.T) {
	s := newSite(t)
	primary := s.start("instances: 3").Status.Primary
	w, timeline, node := s.startWriter(), s.timeline(primary), s.nodeOf(primary)
	uncordon := func() {
		_, err := nodes.Kubectl(context.Background(), "", "uncordon", "--selector=kubernetes.io/hostname")
		require.NoError(t, err)
	}
	t.Cleanup(uncordon)

	s.Patch(shop, "parameters: {max_connections: 1}")
	s.AwaitStalled(shop, "InvalidSpec")
	s.Kubectl("cordon", node)
	primary = s.awaitOtherPrimary(primary)
	s.Patch(shop, "parameters: null")
	s.awaitMessage("all members are ready, and " + primary)
	require.Equal(t, timeline+1, s.timeline(primary), "a cordon is enough, whatever the spec says")
	uncordon()

	others := slices.DeleteFunc([]string{"shop-0", "shop-1", "shop-2"}, func(pod string) bool { return pod == primary })
	undisturbed := func() (state string) {
		for _, pod := range others {
			state += s.livesOf(pod) + s.Kubectl("get", "pod", pod, `--output=jsonpath={.status.conditions[?(@.type=="Ready")]}`)
		}
		return state
	}
	before := undisturbed()
	s.Kubectl("drain", s.nodeOf(primary), "--delete-emptydir-data", "--timeout=3m", "--pod-selector=pgsteady.io/cluster="+shop)
	primary = s.awaitOtherPrimary(primary)
	s.awaitMessage("fits no node")
	w.awaitCommits()
	require.Equal(t, before, undisturbed(), "only one member is ever down")
	uncordon()
	require.Equal(t, primary, s.awaitReady().Status.Primary)
	require.Equal(t, timeline+2, s.timeline(primary))
	w.requireAllKept()
}

// localWriter commits negative rows through the member's own socket, which no fault of the network cuts.
const localWriter = `(id=0; while [ ! -e /tmp/stop ]; do id=$((id - 1))
	psql -qc "INSERT INTO ledger VALUES ($id)" && echo $id >>/tmp/acknowledged; sleep 0.5; done) >/dev/null 2>&1 &`

func TestSynchronousCommitsSurviveTheLossOfNodes(t *testing.T) {
	s := newSite(t)
	primary := s.start("instances: 3", "pooler: {instances: 3, parameters: {default_pool_size: 1}}", application).Status.Primary
	w := s.startWriter()
	pooled := s.poolerAwayFrom(s.nodeOf(primary))

	// takeover needs no operator: it may be on the same node.
	takeover := func(former string) string {
		var labelled string
		s.Await("one other member to be in shop-rw", func() error {
			labelled = s.Kubectl("get", "endpointslices", "--selector=kubernetes.io/service-name=shop-rw",
				"--output=jsonpath={.items[*].endpoints[*].targetRef.name}")
			return expect("true")(strconv.FormatBool(len(strings.Fields(labelled)) == 1 && labelled != former), nil)
		})
		w.awaitCommits()
		return labelled
	}
	node := s.nodeOf(primary)
	t.Cleanup(func() { require.NoError(t, nodes.StartNode(context.Background(), node)) })
	s.withoutOperator(func() {
		waiting := make(chan error, 1)
		go func() {
			_, err := pooled.Exec(t.Context(), "SELECT pg_sleep(3600)")
			waiting <- err
		}()
		s.awaitAnswer(primary, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'", "1")
		require.NoError(t, nodes.StopNode(t.Context(), node))
		primary = takeover(primary)
		s.Await("the pooler to give up the lost primary", func() error { return expect("1")(strconv.Itoa(len(waiting)), nil) })
		require.Error(t, <-waiting)
		s.Await("the pooler to follow", func() error { return s.tryAt(pooled.Config(), "CREATE TABLE followed ()") })
		require.NoError(t, nodes.StartNode(t.Context(), node))
	})
	s.awaitMessage("all members are ready, and " + primary)

	cut, cutNode := primary, s.nodeOf(primary)
	s.shell(cut, localWriter)
	s.awaitAnswer(cut, "SELECT count(*) > 1 FROM ledger WHERE id < 0", "t")
	t.Cleanup(func() { require.NoError(t, nodes.HealNode(context.Background(), cutNode)) })
	require.NoError(t, nodes.CutNode(t.Context(), cutNode))
	primary = takeover(cut)
	require.NoError(t, nodes.HealNode(t.Context(), cutNode))
	s.awaitMessage("all members are ready, and " + primary)

	w.requireAllKept()
	var local []int
	for id := range strings.FieldsSeq(s.shell(cut, "touch /tmp/stop; cat /tmp/acknowledged")) {
		number, err := strconv.Atoi(id)
		require.NoError(t, err)
		local = append(local, number)
	}
	require.NotEmpty(t, local)
	w.requireStored(local)
}

func TestWritesGoOnWhileTheAPIServerIsAway(t *testing.T) {
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	lives := s.livesOf(primary)
	// By address, since the Service's name is looked up through the API server.
	address := s.Kubectl("get", "service", "shop-rw", "--output=jsonpath={.spec.clusterIP}")
	w := s.startWriterAt(strings.Replace(s.secretValue("shop-superuser", "uri"), "shop-rw."+s.Name+".svc", address, 1), time.Minute)

	require.NoError(t, nodes.FreezeAPIServer())
	func() {
		defer func() { require.NoError(t, nodes.ThawAPIServer()) }()
		time.Sleep(time.Minute) // The outage is the input.
		w.awaitCommits()
	}()
	s.awaitWorkingOperator()
	require.Equal(t, primary, s.awaitReady().Status.Primary)
	w.requireAllKept()
	require.Zero(t, w.failures)
	require.Equal(t, lives, s.livesOf(primary))
}

// An API server that has just started refuses what it would allow, until it has read the roles.
func TestThePrimaryOutlastsARefusalToRenewItsLock(t *testing.T) {
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	w, lives := s.startWriterAt(s.secretValue("shop-superuser", "uri"), time.Minute), s.livesOf(primary)
	s.Patch(shop, "paused: true")
	s.AwaitCondition(shop, "Ready", "True", "Paused")
	s.Kubectl("delete", "rolebinding", "shop-members")
	s.Await("Patroni to be refused", func() error {
		refused := strings.Contains(s.Kubectl("logs", primary, "--container=postgres"), "continue to run as a leader because failsafe mode")
		return expect("true")(strconv.FormatBool(refused), nil)
	})
	s.Patch(shop, "paused: false")
	require.Equal(t, primary, s.awaitReady().Status.Primary)
	w.requireAllKept()
	require.Zero(t, w.failures)
	require.Equal(t, lives, s.livesOf(primary))
}

// awaitWorkingOperator returns once an operator has answered an edit.
func (s site) awaitWorkingOperator() {
	s.T.Helper()
	s.Await("the API server", func() error {
		_, err := s.Try(kubetest.Cluster("probe", "hibernated: true"), "apply", "--filename=-")
		return err
	})
	s.AwaitCondition("probe", "Ready", "True", "Hibernated")
}
