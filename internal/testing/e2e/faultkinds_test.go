package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/testenv"
)

// A faultKind is one way to break things.
type faultKind struct {
	name string
	// long is how often it outlasts Patroni's ttl, from 0 to 1.
	long    float64
	instant bool
	// shared is true if it reaches every subject.
	shared bool
	// options lists the ways in which it could strike a target now.
	options func(*arena, target) []strike
}

// A target is a member, with a second node for the faults of links.
type target struct {
	subject *subject
	member  *corev1.Pod
	peer    string
}

// A strike is one fault on one thing. No two on the same thing overlap, since the first to end would end both.
type strike struct {
	thing, detail string
	start, end    func(context.Context) error
}

var (
	nodeOff        = onNode("node powered off", 0.45, "", (*testenv.Cluster).StopNode, (*testenv.Cluster).PowerOn)
	kubeletStopped = onNode("kubelet stopped", 1, "", (*testenv.Cluster).StopKubelet, (*testenv.Cluster).StartKubelet)

	patroniProcess   = process{"Patroni", 0.45, regexp.MustCompile(`python.*/patroni\.yaml$`), memberPod}
	receiverProcess  = process{"WAL receiver", 0.2, regexp.MustCompile(`^postgres: .*walreceiver`), memberPod}
	startupProcess   = process{"startup process", 0.1, regexp.MustCompile(`^postgres: .*startup`), memberPod}
	pgbouncerProcess = process{"PgBouncer", 0.1, regexp.MustCompile(`^(\S*/)?pgbouncer `), poolerPods}
)

func faultKinds() []faultKind {
	kinds := []faultKind{
		nodeOff, kubeletStopped,
		onNode("node cut off", 0.45, "the network link of ", (*testenv.Cluster).CutNode, (*testenv.Cluster).PlugNode),
		onNode("node cut from the API server", 0.45, "the API link of ", (*testenv.Cluster).CutFromAPIServer, (*testenv.Cluster).HealAPILink),
		{name: "link between two nodes cut", long: 0.2, shared: true, options: cutBothWays},
		{name: "link cut one way", long: 0.2, shared: true, options: cutOneWay},
		{name: "disk full", long: 0.1, options: fillDisk},
		{name: "API server away", long: 0.2, shared: true, options: freezeAPIServer},
	}
	operator := process{"operator", 0.1, regexp.MustCompile(`^/pgsteady operator `), operatorPods}
	for _, kind := range []faultKind{operator.frozen(), operator.killed()} {
		kind.shared = true
		kinds = append(kinds, kind)
	}
	for _, p := range []process{
		{"agent", 0.3, regexp.MustCompile(`/pgsteady member run$`), memberPod},
		patroniProcess,
		{"postmaster", 0.3, regexp.MustCompile(`^(\S*/)?postgres -D /pgsteady/data/`), memberPod},
		{"WAL sender", 0.1, regexp.MustCompile(`^postgres: .*walsender`), memberPod},
		receiverProcess,
		{"checkpointer", 0.1, regexp.MustCompile(`^postgres: .*checkpointer`), memberPod},
		startupProcess,
		{"backend", 0.1, regexp.MustCompile(`^postgres: .* app orders `), memberPod},
		{"background process", 0.1, regexp.MustCompile(`^postgres: .*(archiver|walwriter|background writer|launcher)|pgbackrest|exporter`), memberPod},
		pgbouncerProcess,
	} {
		kinds = append(kinds, p.frozen(), p.killed())
	}
	return kinds
}

func onNode(name string, long float64, part string, start, end func(*testenv.Cluster, context.Context, string) error) faultKind {
	return faultKind{name: name, long: long, shared: true, options: func(_ *arena, t target) []strike {
		node := t.member.Spec.NodeName
		return []strike{{
			thing: part + node,
			start: func(ctx context.Context) error { return start(nodes, ctx, node) },
			end:   func(ctx context.Context) error { return end(nodes, ctx, node) },
		}}
	}}
}

func cutLinks(thing string, links ...[2]string) strike {
	each := func(do func(context.Context, string, string) error) func(context.Context) error {
		return func(ctx context.Context) (err error) {
			for _, link := range links {
				err = errors.Join(err, do(ctx, link[0], link[1]))
			}
			return err
		}
	}
	return strike{thing: thing, start: each(nodes.CutLink), end: each(nodes.HealLink)}
}

func linkBetween(a, b string) string { return "the link of " + min(a, b) + " and " + max(a, b) }

func cutBothWays(_ *arena, t target) []strike {
	node := t.member.Spec.NodeName
	return []strike{cutLinks(linkBetween(node, t.peer), [2]string{node, t.peer}, [2]string{t.peer, node})}
}

func cutOneWay(_ *arena, t target) []strike {
	node := t.member.Spec.NodeName
	from, to := cutLinks(linkBetween(node, t.peer), [2]string{node, t.peer}), cutLinks(linkBetween(node, t.peer), [2]string{t.peer, node})
	from.detail, to.detail = "from "+node, "to "+node
	return []strike{from, to}
}

func fillDisk(a *arena, t target) (options []strike) {
	for _, volume := range t.member.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			options = append(options, strike{
				thing: claim.ClaimName,
				start: func(ctx context.Context) error { return a.disks.Fill(ctx, claim.ClaimName) },
				end:   func(ctx context.Context) error { return a.disks.Free(ctx, claim.ClaimName) },
			})
		}
	}
	return options
}

func freezeAPIServer(*arena, target) []strike {
	return []strike{{
		thing: "the API server",
		start: func(context.Context) error { return nodes.FreezeAPIServer() },
		end:   func(context.Context) error { return nodes.ThawAPIServer() },
	}}
}

// A process is a kind of process, known by its command line.
type process struct {
	name    string
	long    float64
	pattern *regexp.Regexp
	pods    func(*arena, target) []*corev1.Pod
}

func memberPod(_ *arena, t target) []*corev1.Pod { return []*corev1.Pod{t.member} }

func poolerPods(a *arena, t target) []*corev1.Pod {
	return a.podsWhere(func(pod *corev1.Pod) bool { return strings.HasPrefix(pod.Name, t.subject.name+"-pooler-") })
}

func operatorPods(a *arena, _ target) []*corev1.Pod {
	return a.podsWhere(func(pod *corev1.Pod) bool { return pod.Namespace == operatorsNamespace })
}

func (p process) frozen() faultKind {
	return faultKind{name: p.name + " frozen", long: p.long, options: p.signalled(syscall.SIGSTOP)}
}

func (p process) killed() faultKind {
	return faultKind{name: p.name + " killed", instant: true, options: p.signalled(syscall.SIGKILL)}
}

func (p process) signalled(signal syscall.Signal) func(*arena, target) []strike {
	return func(a *arena, t target) (options []strike) {
		for _, pod := range p.pods(a, t) {
			// After an error there is no option, and the fault is tried again.
			all, _ := nodes.PodProcesses(a.T.Context(), pod.Namespace, pod.Name)
			for _, found := range slices.DeleteFunc(all, func(each testenv.Process) bool { return !p.pattern.MatchString(each.Command) }) {
				options = append(options, strike{
					thing: fmt.Sprintf("process %d in %s", found.PID, pod.Name),
					start: func(context.Context) error { return found.Signal(signal) },
					end: func(context.Context) error {
						if err := found.Signal(syscall.SIGCONT); !errors.Is(err, os.ErrProcessDone) {
							return err
						}
						return nil
					},
				})
			}
		}
		return options
	}
}
