package testenv

import (
	"context"
	"errors"
	"os/exec"
	"slices"
)

// CutNode unplugs a node from the network. Its processes keep running.
func (c *Cluster) CutNode(ctx context.Context, name string) error {
	return c.plug(ctx, name, "nomaster")
}

// PlugNode undoes CutNode, and leaves other cuts in effect.
func (c *Cluster) PlugNode(ctx context.Context, name string) error {
	return c.plug(ctx, name, "master br0")
}

// CutLink drops all that one node and its pods send to another node and its pods. Packets still pass the
// other way, until a second call cuts that too.
func (c *Cluster) CutLink(ctx context.Context, from, to string) error {
	return c.setLink(ctx, from, to, true)
}

// HealLink undoes CutLink.
func (c *Cluster) HealLink(ctx context.Context, from, to string) error {
	return c.setLink(ctx, from, to, false)
}

// CutFromAPIServer drops the connections of a node and its pods to the API server. They still reach the other
// nodes, DNS and object stores, and Dial and kubectl exec reach them.
func (c *Cluster) CutFromAPIServer(ctx context.Context, name string) error {
	return c.setAPILink(ctx, name, true)
}

// HealAPILink undoes CutFromAPIServer.
func (c *Cluster) HealAPILink(ctx context.Context, name string) error {
	return c.setAPILink(ctx, name, false)
}

// HealNode undoes every cut to and from a node.
func (c *Cluster) HealNode(ctx context.Context, name string) error {
	errs := []error{c.PlugNode(ctx, name), c.HealAPILink(ctx, name)}
	for _, other := range c.nodes {
		if other.Name != name {
			errs = append(errs, c.HealLink(ctx, name, other.Name), c.HealLink(ctx, other.Name, name))
		}
	}
	return errors.Join(errs...)
}

func (c *Cluster) plug(ctx context.Context, name, where string) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	return configureNetwork(ctx, c.network(), "link set "+n.Name+" "+where)
}

func (c *Cluster) setLink(ctx context.Context, from, to string, cut bool) error {
	sender, err := c.node(from)
	if err != nil {
		return err
	}
	receiver, err := c.node(to)
	if err != nil {
		return err
	}
	return errors.Join(
		receiver.setDrop(ctx, cut, "PREROUTING", "--in-interface", "eth0", "--source", sender.IP),
		receiver.setDrop(ctx, cut, "PREROUTING", "--in-interface", "eth0", "--source", sender.PodSubnet))
}

func (c *Cluster) setAPILink(ctx context.Context, name string, cut bool) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	return errors.Join(
		n.setDrop(ctx, cut, "POSTROUTING", "--destination", HostIP, "--protocol", "tcp", "--destination-port", "6443"),
		n.setDrop(ctx, cut, "PREROUTING", "--source", HostIP, "--protocol", "tcp", "--source-port", "6443"))
}

// setDrop adds or removes a rule in the node's own network namespace. The table mangle sees both the node's
// packets and its pods', with the address of a Service already replaced by that of its endpoint.
func (n node) setDrop(ctx context.Context, wanted bool, rule ...string) error {
	iptables := func(verb string) error {
		enter := []string{"--net=" + networkPath(n.network), "iptables", "--wait", "--table", "mangle", verb}
		return run(ctx, "nsenter", slices.Concat(enter, rule, []string{"--jump", "DROP"})...)
	}
	err := iptables("--check")
	var exit *exec.ExitError
	switch absent := errors.As(err, &exit) && exit.ExitCode() == 1; {
	case absent && wanted:
		return iptables("--append")
	case absent:
		return nil
	case err == nil && !wanted:
		return iptables("--delete")
	}
	return err
}
