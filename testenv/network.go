package testenv

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// HostIP is the address at which pods and the API server reach what Cluster.Listen opens.
const HostIP = "10.200.0.1"

const (
	serviceSubnet = "10.96.0.0/16"
	networksDir   = "/run/netns"
)

// Dial connects from inside the cluster's network. The host is the IP address
// of a pod or a Service, or a name that ends in .svc or .svc.cluster.local.
func (c *Cluster) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.dialIn(ctx, c.network(), network, address)
}

// DialFrom is Dial from inside a node. It reaches that node's pods by address, whatever links are cut.
func (c *Cluster) DialFrom(ctx context.Context, nodeName, network, address string) (net.Conn, error) {
	n, err := c.node(nodeName)
	if err != nil {
		return nil, err
	}
	return c.dialIn(ctx, n.network, network, address)
}

func (c *Cluster) dialIn(ctx context.Context, namespace, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if net.ParseIP(host) == nil {
		if host, err = c.resolve(ctx, host); err != nil {
			return nil, err
		}
	}
	var conn net.Conn
	err = inNetwork(networkPath(namespace), func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(host, port))
		return err
	})
	return conn, err
}

func (c *Cluster) resolve(ctx context.Context, host string) (string, error) {
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return c.Dial(ctx, network, HostIP+":53")
	}}
	addresses, err := resolver.LookupIP(ctx, "ip4", strings.TrimSuffix(host, ".cluster.local")+".cluster.local.")
	if err != nil {
		return "", fmt.Errorf("asking the cluster's DNS: %w", err)
	}
	return addresses[0].String(), nil
}

// Listen opens a TCP port inside the cluster's network; 0 picks a free one.
// Pods reach it at HostIP. The API server also reaches it at 127.0.0.1, which
// lets a webhook use the certificate of net/http/httptest.
func (c *Cluster) Listen(port int) (listener net.Listener, err error) {
	err = inNetwork(networkPath(c.network()), func() error {
		listener, err = new(net.ListenConfig).Listen(context.Background(), "tcp4", "0.0.0.0:"+strconv.Itoa(port))
		return err
	})
	return listener, err
}

// network names the namespace of the control plane. Its bridge joins the nodes, and has no route out.
func (c *Cluster) network() string { return "pgsteady-" + c.name }

func networkPath(name string) string { return filepath.Join(networksDir, name) }

func (c *Cluster) createNetworks(ctx context.Context) error {
	if err := run(ctx, "ip", "netns", "add", c.network()); err != nil {
		return fmt.Errorf("%w: cannot make a network namespace; a container must be privileged: %w", ErrUnavailable, err)
	}
	err := configureNetwork(ctx, c.network(),
		"link set lo up",
		"link add br0 type bridge",
		// A bridge otherwise borrows a node's address, and changes it when that node is cut off.
		"link set br0 address 02:00:00:00:00:01 up",
		"address add "+HostIP+"/24 dev br0",
		"route add "+serviceSubnet+" dev br0")
	if err != nil {
		return err
	}
	for _, n := range c.nodes {
		if err := c.connectNode(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) connectNode(ctx context.Context, n node) error {
	if err := run(ctx, "ip", "netns", "add", n.network); err != nil {
		return err
	}
	err := configureNetwork(ctx, c.network(),
		"link add "+n.Name+" type veth peer name eth0 netns "+n.network,
		"link set "+n.Name+" master br0 up",
		"route add "+n.PodSubnet+" via "+n.IP)
	if err != nil {
		return err
	}
	commands := []string{
		"link set lo up",
		"link set eth0 up",
		"address add " + n.IP + "/24 dev eth0",
		"route add default via " + HostIP,
	}
	for _, other := range c.nodes {
		if other != n {
			commands = append(commands, "route add "+other.PodSubnet+" via "+other.IP)
		}
	}
	return configureNetwork(ctx, n.network, commands...)
}

func (c *Cluster) deleteNetworks(ctx context.Context) error {
	paths, err := filepath.Glob(networkPath(c.network() + ".node?"))
	if err != nil {
		return err
	}
	for _, path := range append(paths, networkPath(c.network())) {
		if !exists(path) {
			continue
		}
		if err := run(ctx, "ip", "netns", "delete", filepath.Base(path)); err != nil {
			return err
		}
	}
	return nil
}

func configureNetwork(ctx context.Context, name string, commands ...string) error {
	cmd := exec.CommandContext(ctx, "ip", "-netns", name, "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	_, err := output(cmd)
	return err
}
