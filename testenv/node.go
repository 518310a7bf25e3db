package testenv

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A node is a kubelet, containerd and kube-proxy in namespaces of their own.
// Its exported fields are for the templates.
type node struct {
	Name, Zone, IP, PodSubnet, Dir string

	network string
	init    daemon
}

func (c *Cluster) newNode(number int) node {
	name := fmt.Sprintf("node%d", number)
	return node{
		Name:      name,
		Zone:      fmt.Sprintf("zone%d", number),
		IP:        fmt.Sprintf("10.200.0.%d", 10+number),
		PodSubnet: fmt.Sprintf("10.244.%d.0/24", number),
		Dir:       filepath.Join(c.dir, name),
		network:   c.network() + "." + name,
		init:      c.daemon(name),
	}
}

func (c *Cluster) node(name string) (node, error) {
	for _, n := range c.nodes {
		if n.Name == name {
			return n, nil
		}
	}
	return node{}, fmt.Errorf("cluster %s has no node %q", c.name, name)
}

// StopNode powers a node off: its processes end at once, and Kubernetes is not told.
func (c *Cluster) StopNode(ctx context.Context, name string) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	return n.init.kill(ctx)
}

// PowerOn undoes StopNode, and does not wait for the node to be Ready.
func (c *Cluster) PowerOn(ctx context.Context, name string) error {
	n, err := c.node(name)
	if err != nil || n.init.running() {
		return err
	}
	return n.init.start(ctx, daemonAttributes(true), "nsenter", "--net="+networkPath(n.network), filepath.Join(n.Dir, "node.sh"))
}

// StartNode powers a node on, unless it is running, and waits until it is Ready.
func (c *Cluster) StartNode(ctx context.Context, name string) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	var started time.Time
	if !n.init.running() {
		started = time.Now()
		if err := c.PowerOn(ctx, name); err != nil {
			return err
		}
	}
	err = await(ctx, name, 2*time.Minute, func(ctx context.Context) error { return c.checkReady(ctx, name, started) })
	return withLog(err, n.init.logPath())
}

// checkReady ignores a report from before since, because a stopped node stays Ready for the grace period.
func (c *Cluster) checkReady(ctx context.Context, name string, since time.Time) error {
	live, err := c.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, condition := range live.Status.Conditions {
		if condition.Type != corev1.NodeReady || condition.LastHeartbeatTime.Unix() < since.Unix() {
			continue
		}
		if condition.Status != corev1.ConditionTrue {
			return fmt.Errorf("%s is not ready: %s", name, condition.Message)
		}
		return nil
	}
	return fmt.Errorf("%s has not reported yet", name)
}

// run runs a command in the node's namespaces.
func (n node) run(ctx context.Context, command ...string) error {
	pid, running := n.init.pid()
	if !running {
		return fmt.Errorf("%s is not running; see %s", n.Name, n.init.logPath())
	}
	return run(ctx, "nsenter", append([]string{"--target", strconv.Itoa(pid), "--mount", "--pid", "--net", "--uts", "--ipc"}, command...)...)
}
