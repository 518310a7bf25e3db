package e2e

import (
	"context"
	"net"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// A fault that did nothing would let every test of it pass.
func TestTheFaultsOfNodesTakeEffectAndEnd(t *testing.T) {
	testenv.LongOnly(t)
	s, ctx := newSite(t), t.Context()
	disks := s.provision()
	t.Cleanup(func() { require.NoError(t, nodes.Heal(context.Background())) })
	pod := s.start("storage: {size: 256Mi, storageClassName: "+disks.Fixed+"}", "podTemplate: {spec: {nodeSelector: {kubernetes.io/hostname: node1}}}").Status.Primary
	s.sql(pod, "CREATE TABLE orders AS SELECT 1 id")

	reaches := func(node, address string) bool {
		soon, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		connection, err := nodes.DialFrom(soon, node, "tcp", address)
		return err == nil && connection.Close() == nil
	}
	member := net.JoinHostPort(s.addressOf(pod), "8008")
	require.NoError(t, nodes.CutLink(ctx, "node1", "node2"))
	require.False(t, reaches("node2", member))
	require.True(t, reaches("node3", member))
	require.NoError(t, nodes.HealNode(ctx, "node1"))
	require.True(t, reaches("node2", member))
	require.NoError(t, nodes.CutNode(ctx, "node1"))
	require.False(t, reaches("node2", member))
	require.True(t, reaches("node1", member))
	require.NoError(t, nodes.PlugNode(ctx, "node1"))

	const callAPI = "timeout 2 bash -c ': </dev/tcp/10.96.0.1/443' && echo reached || echo cut"
	require.NoError(t, nodes.CutFromAPIServer(ctx, "node1"))
	require.Equal(t, "cut", s.shell(pod, callAPI))
	require.NoError(t, nodes.HealNode(ctx, "node1"))
	require.Equal(t, "reached", s.shell(pod, callAPI))

	const write = "head -c 2M /dev/zero >/pgsteady/data/.probe && echo written || echo full; rm -f /pgsteady/data/.probe"
	require.NoError(t, disks.Fill(ctx, "pgsteady-"+pod))
	require.Equal(t, "full", s.shell(pod, write))
	require.NoError(t, disks.Free(ctx, "pgsteady-"+pod))
	require.Equal(t, "written", s.shell(pod, write))

	require.NoError(t, nodes.StopKubelet(ctx, "node1"))
	stopped := time.Now()
	require.False(t, reaches("node1", "10.200.0.11:10250"))
	require.True(t, reaches("node2", member))
	processes, err := nodes.PodProcesses(ctx, s.Name, pod)
	require.NoError(t, err)
	require.NotEmpty(t, processes)
	require.Equal(t, "/pgsteady/bin/pgsteady member run", processes[0].Command)
	require.NoError(t, processes[0].Signal(syscall.SIGCONT))
	require.NoError(t, nodes.StartKubelet(ctx, "node1"))
	leases := *s.Space
	leases.Client, err = client.New(nodes.Config, client.Options{})
	require.NoError(t, err)
	leases.Client = client.NewNamespacedClient(leases.Client, "kube-node-lease")
	s.Await("the kubelet to renew its lease", func() error {
		renewed := kubetest.Get[coordinationv1.Lease](&leases, "node1").Spec.RenewTime
		return expect("true")(strconv.FormatBool(renewed.After(stopped)), nil)
	})

	require.NoError(t, nodes.StopNode(ctx, "node1"))
	require.ErrorIs(t, processes[0].Signal(syscall.SIGCONT), os.ErrProcessDone)
	require.NoError(t, nodes.StartNode(ctx, "node1"))
	s.awaitAnswer(pod, "TABLE orders", "1")
}
