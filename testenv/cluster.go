package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// ownerFile marks a directory as a cluster's, and so as safe to delete.
	ownerFile = "pgsteady-cluster"
	// readyFile holds the number of nodes. It is written last, so an interrupted start lacks it.
	readyFile = "ready"
)

var clusterName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)

// ClusterOptions names a cluster. The zero value is the one that the tests share.
type ClusterOptions struct {
	// Name tells the clusters of one machine apart. The default is "test".
	Name string
	// Dir holds all of the cluster's files and logs. The default is under /var/cache/pgsteady.
	Dir string
	// Nodes is at most 9, and 3 by default. They are named node1, node2 and so on, each in a zone of its own.
	Nodes int
	// PostgresTags are the database images that StartInstalled loads. The default is 17 and 15.
	PostgresTags []string
}

// Cluster is a Kubernetes cluster on this machine, with real kubelets. It
// outlives the process that started it.
type Cluster struct {
	API

	name      string
	nodes     []node
	recycling sync.Mutex
}

// StartCluster starts a cluster, or attaches to the one of that name if it is
// running. It then undoes any faults that were left in effect, and recycles
// released volumes. A cluster that is broken or half started is replaced.
func StartCluster(ctx context.Context, opts ClusterOptions) (*Cluster, error) {
	c, err := newCluster(opts)
	if err != nil {
		return nil, err
	}
	tools, err := installClusterTools(ctx)
	if err != nil {
		return nil, err
	}
	if err := withholdInheritedFiles(); err != nil {
		return nil, err
	}
	unlock, err := lock(ctx, "cluster-"+c.name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if exists(c.path(readyFile)) {
		err := c.attach(ctx, tools)
		if err == nil {
			return c, nil
		}
		if ctx.Err() != nil {
			return nil, err
		}
		progress("Replacing cluster %s: %v", c.name, err)
	}
	if err := c.destroy(ctx); err != nil {
		return nil, err
	}
	progress("Starting cluster %s with %d nodes in %s", c.name, len(c.nodes), c.dir)
	if err := c.create(ctx, tools); err != nil {
		// The logs stay, for whoever must find out why.
		cleanup := c.halt(context.WithoutCancel(ctx))
		return nil, fmt.Errorf("starting cluster %s: %w", c.name, errors.Join(err, cleanup))
	}
	return c, nil
}

// DestroyCluster removes a cluster's processes, namespaces and files, if there are any.
func DestroyCluster(ctx context.Context, opts ClusterOptions) error {
	c, err := newCluster(opts)
	if err != nil {
		return err
	}
	if !exists(c.dir) && !exists(networkPath(c.network())) {
		return nil
	}
	if err := checkHost(); err != nil {
		return err
	}
	unlock, err := lock(ctx, "cluster-"+c.name)
	if err != nil {
		return err
	}
	defer unlock()
	return c.destroy(ctx)
}

// Release destroys the cluster, unless PGSTEADY_KEEP_CLUSTER=1 asks to keep it for the next run.
func (c *Cluster) Release(ctx context.Context) error {
	if os.Getenv("PGSTEADY_KEEP_CLUSTER") == "1" {
		progress("Keeping cluster %s: KUBECONFIG=%s", c.name, c.Kubeconfig)
		return nil
	}
	return DestroyCluster(ctx, ClusterOptions{Name: c.name, Dir: c.dir})
}

func newCluster(opts ClusterOptions) (*Cluster, error) {
	c := &Cluster{name: cmp.Or(opts.Name, "test")}
	if !clusterName.MatchString(c.name) {
		return nil, fmt.Errorf("cluster name %q must match %s", c.name, clusterName)
	}
	if opts.Nodes < 0 || opts.Nodes > 9 {
		return nil, fmt.Errorf("a cluster has from 1 to 9 nodes, not %d", opts.Nodes)
	}
	var err error
	if c.dir, err = filepath.Abs(cmp.Or(opts.Dir, filepath.Join(machineCache, "clusters", c.name))); err != nil {
		return nil, err
	}
	for i := range cmp.Or(opts.Nodes, 3) {
		c.nodes = append(c.nodes, c.newNode(i+1))
	}
	return c, nil
}

func installClusterTools(ctx context.Context) (programs, error) {
	if err := checkHost(); err != nil {
		return nil, err
	}
	if err := nodePackages.install(ctx); err != nil {
		return nil, err
	}
	tools := programs{}
	for _, set := range []toolset{kubernetesTools, etcdTools, dnsTools} {
		found, err := set.find(ctx, set.programs...)
		if err != nil {
			return nil, err
		}
		maps.Copy(tools, found)
	}
	return tools, nil
}

func (c *Cluster) path(name string) string   { return filepath.Join(c.dir, name) }
func (c *Cluster) daemon(name string) daemon { return daemon{dir: c.dir, name: name} }

func (c *Cluster) create(ctx context.Context, tools programs) error {
	port, err := freePort(ctx)
	if err != nil {
		return err
	}
	return inOrder(
		func() error { return os.MkdirAll(filepath.Dir(c.dir), 0o755) },
		func() error { return os.Mkdir(c.dir, 0o700) },
		func() error { return os.WriteFile(c.path(ownerFile), nil, 0o600) },
		func() error { return c.writeConfig(tools) },
		func() error { return c.writeCredentials(port) },
		func() error { return c.connect(c.dir, tools["kubectl"]) },
		func() error { return c.createNetworks(ctx) },
		func() error { return c.startRelay(ctx, "relay", port) },
		func() error { return c.startAPIServer(ctx, tools) },
		func() error { return c.createVolumes(ctx) },
		func() error { return c.startControllers(ctx, tools) },
		func() error { return c.startNodes(ctx) },
		func() error { return buildPauseImage(ctx) },
		func() error { return c.LoadImage(ctx, PauseImage) },
		func() error { return os.WriteFile(c.path(readyFile), []byte(strconv.Itoa(len(c.nodes))), 0o600) },
	)
}

func (c *Cluster) writeConfig(tools programs) error {
	s := settings{
		HostIP: HostIP, Network: networkPath(c.network()), Kubeconfig: c.path("inner-kubeconfig"),
		CNIDir: cniDir(), PauseImage: PauseImage, Programs: tools,
	}
	for _, s.Node = range c.nodes {
		if err := s.write(s.Node.Dir, "node.sh", "disks.sh", "kubelet.sh", "runc.sh", "containerd.toml", "pods.conflist", "kubelet.yaml"); err != nil {
			return err
		}
	}
	return s.write(c.dir, "Corefile", "relay.sh", "proxy.sh")
}

func (c *Cluster) attach(ctx context.Context, tools programs) error {
	nodes, err := os.ReadFile(c.path(readyFile))
	if err != nil {
		return err
	}
	if string(nodes) != strconv.Itoa(len(c.nodes)) {
		return fmt.Errorf("it has %s nodes", nodes)
	}
	for _, name := range servers {
		if !c.daemon(name).running() {
			return fmt.Errorf("its %s is not running", name)
		}
	}
	return inOrder(
		func() error { return c.connect(c.dir, tools["kubectl"]) },
		func() error { return c.Heal(ctx) },
		func() error { return c.RecycleVolumes(ctx) },
	)
}

// Heal undoes every fault of the API server, the nodes and their links, and waits until the nodes are Ready.
func (c *Cluster) Heal(ctx context.Context) error {
	return inOrder(
		c.ThawAPIServer,
		func() error { return c.awaitAPIServer(ctx, 30*time.Second) },
		func() error { return c.startNodes(ctx) },
	)
}

func (c *Cluster) startNodes(ctx context.Context) error {
	// One at a time, since two nodes share each link.
	for _, n := range c.nodes {
		if err := c.HealNode(ctx, n.Name); err != nil {
			return err
		}
	}
	return c.onEachNode(func(n node) error {
		if err := c.StartKubelet(ctx, n.Name); err != nil {
			return err
		}
		return c.StartNode(ctx, n.Name)
	})
}

func (c *Cluster) onEachNode(do func(node) error) error {
	var group errgroup.Group
	for _, n := range c.nodes {
		group.Go(func() error { return do(n) })
	}
	return group.Wait()
}

// halt goes by the records on disk, since the running cluster may have other nodes than c.
func (c *Cluster) halt(ctx context.Context) error {
	files, err := readDirIfExists(c.dir)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".pid"); ok {
			group.Go(func() error { return c.daemon(name).kill(ctx) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.deleteNetworks(ctx)
}

func (c *Cluster) destroy(ctx context.Context) error {
	files, err := readDirIfExists(c.dir)
	if err != nil {
		return err
	}
	if len(files) > 0 && !exists(c.path(ownerFile)) {
		return fmt.Errorf("%s holds files that are not a cluster's; choose an empty directory", c.dir)
	}
	if err := errors.Join(os.RemoveAll(c.path(readyFile)), c.halt(ctx)); err != nil {
		return fmt.Errorf("stopping cluster %s: %w", c.name, err)
	}
	// The mark goes last, so that an interrupted removal can be repeated.
	for _, file := range files {
		if file.Name() == ownerFile {
			continue
		}
		if err := os.RemoveAll(c.path(file.Name())); err != nil {
			return err
		}
	}
	return os.RemoveAll(c.dir)
}

func readDirIfExists(dir string) ([]os.DirEntry, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// inOrder stops at the first step that fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
