package e2e

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// Nothing enforces a NetworkPolicy on these nodes. So the rendered rules are applied here, to the connections that the pods have made.

type connection struct {
	from, to *corev1.Pod
	port     int
}

func (c connection) String() string {
	kind := func(pod *corev1.Pod) string {
		return cmp.Or(pod.Labels["pgsteady.io/component"], pod.Labels["app.kubernetes.io/name"])
	}
	return fmt.Sprintf("%s to %s:%d", kind(c.from), kind(c.to), c.port)
}

// watchConnections reads the sockets of the cluster's pods until the returned function is called. Most closed ones stay listed for a minute.
func (s site) watchConnections() (stop func() []connection) {
	everywhere, err := client.New(nodes.Config, client.Options{})
	require.NoError(s.T, err)
	ctx, cancel := context.WithCancel(s.T.Context())
	seen := map[string]connection{}
	look := func() {
		var pods corev1.PodList
		_ = everywhere.List(s.T.Context(), &pods)
		byAddress := map[string]*corev1.Pod{}
		for at, pod := range pods.Items {
			byAddress[pod.Status.PodIP] = &pods.Items[at]
		}
		for _, pod := range byAddress {
			if pod.Namespace != s.Name {
				continue
			}
			processes, _ := nodes.PodProcesses(s.T.Context(), s.Name, pod.Name)
			for _, process := range processes[:min(1, len(processes))] {
				for _, ends := range socketsOf(process.PID) {
					c := connection{byAddress[ends[0].Addr().String()], byAddress[ends[1].Addr().String()], int(ends[1].Port())}
					if c.port >= firstEphemeralPort {
						c = connection{c.to, c.from, int(ends[0].Port())}
					}
					if c.from != nil && c.to != nil && c.from != c.to && c.to.Namespace == s.Name {
						seen[c.String()] = c
					}
				}
			}
		}
	}
	var watching sync.WaitGroup
	watching.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { look() }, 2*time.Second) })
	s.T.Cleanup(watching.Wait)
	return func() []connection {
		cancel()
		watching.Wait()
		look()
		return slices.Collect(maps.Values(seen))
	}
}

const firstEphemeralPort = 32768

// socketsOf gives the local and the remote end of each IPv4 connection in a process's network.
func socketsOf(pid int) (sockets [][2]netip.AddrPort) {
	parse := func(text string) netip.AddrPort {
		address, _ := strconv.ParseUint(text[len(text)-13:len(text)-5], 16, 32)
		port, _ := strconv.ParseUint(text[len(text)-4:], 16, 16)
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(binary.NativeEndian.AppendUint32(nil, uint32(address)))), uint16(port))
	}
	for _, file := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, file))
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); fields[0] != "sl" {
				sockets = append(sockets, [2]netip.AddrPort{parse(fields[1]), parse(fields[2])})
			}
		}
	}
	return sockets
}

func (s site) policiesAllow(c connection) bool {
	var policies networkingv1.NetworkPolicyList
	require.NoError(s.T, s.Client.List(s.T.Context(), &policies))
	matches := func(selector *metav1.LabelSelector, set labels.Set) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		require.NoError(s.T, err)
		return selector == nil || parsed.Matches(set)
	}
	isPeer := func(peer networkingv1.NetworkPolicyPeer) bool {
		return (peer.NamespaceSelector != nil || c.from.Namespace == s.Name) &&
			matches(peer.NamespaceSelector, labels.Set{corev1.LabelMetadataName: c.from.Namespace}) && matches(peer.PodSelector, c.from.Labels)
	}
	isIsolated := false
	for _, policy := range policies.Items {
		if !matches(&policy.Spec.PodSelector, c.to.Labels) {
			continue
		}
		isIsolated = true
		for _, rule := range policy.Spec.Ingress {
			isPort := func(port networkingv1.NetworkPolicyPort) bool { return port.Port.IntValue() == c.port }
			if (rule.From == nil || slices.ContainsFunc(rule.From, isPeer)) && (rule.Ports == nil || slices.ContainsFunc(rule.Ports, isPort)) {
				return true
			}
		}
	}
	return !isIsolated
}

func (s site) requirePoliciesToAllow(seen []connection) {
	var kinds []string
	for _, c := range seen {
		require.True(s.T, s.policiesAllow(c), "%s", c)
		kinds = append(kinds, c.String())
	}
	require.Subset(s.T, kinds, []string{
		"postgres to postgres:5432", "postgres to postgres:8008", "postgres to postgres:8432", "pgsteady to postgres:5432",
		"pooler to postgres:5432", "postgres to pooler:8008", "pooler to pooler:5432",
	}, "the connections were seen")

	member, pooler := kubetest.Get[corev1.Pod](s.Space, "shop-0"), kubetest.Get[corev1.Pod](s.Space, s.poolerPods()[0])
	pod := func(namespace, key, value string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{key: value}}}
	}
	application, prometheus := pod(s.Name, "role", "client"), pod("monitoring", "app.kubernetes.io/name", "prometheus")
	for c, allowed := range map[connection]bool{
		{application, member, 5432}: true, {application, pooler, 5432}: true, {prometheus, member, 8009}: true, {prometheus, pooler, 8009}: true,
		{application, member, 8008}: false, {application, pooler, 8008}: false, {prometheus, member, 5432}: false, {pooler, member, 8008}: false,
		{pod(s.Name, "role", "other"), member, 5432}: false, {pod("other", "role", "client"), pooler, 5432}: false,
		{pod("other", "app.kubernetes.io/name", "pgsteady"), member, 5432}: false,
	} {
		require.Equal(s.T, allowed, s.policiesAllow(c), "%v to %s:%d", c.from.Labels, c.to.Name, c.port)
	}
}
