package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// StopKubelet kills a node's kubelet. Its containers, containerd and kube-proxy keep running.
func (c *Cluster) StopKubelet(ctx context.Context, name string) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	return await(ctx, "the kubelet of "+name+" to end", time.Minute, func(context.Context) error {
		kubelet, err := n.kubelet()
		if kubelet == nil {
			return err
		}
		return errors.Join(errStillRunning, kubelet.Signal(syscall.SIGKILL))
	})
}

// StartKubelet undoes StopKubelet. It does not wait for the node to be Ready, and leaves one that is off
// as it is.
func (c *Cluster) StartKubelet(ctx context.Context, name string) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	if kubelet, err := n.kubelet(); err != nil || kubelet != nil || !n.init.running() {
		return err
	}
	return n.run(ctx, "env", "--ignore-environment", "PATH="+os.Getenv("PATH"), "GOGC="+os.Getenv("GOGC"),
		"setsid", "--fork", filepath.Join(n.Dir, "kubelet.sh"))
}

// kubelet returns nil if none runs. It also finds the script that is about to become one.
func (n node) kubelet() (*Process, error) {
	root, running := n.init.pid()
	if !running {
		return nil, nil
	}
	tree, err := readProcessTree()
	if err != nil {
		return nil, fmt.Errorf("looking for the kubelet of %s: %w", n.Name, err)
	}
	for _, child := range tree.children(root) {
		if strings.Contains(child.Command, " --config=kubelet.yaml ") || strings.HasSuffix(child.Command, "/kubelet.sh") {
			return &child, nil
		}
	}
	return nil, nil
}
