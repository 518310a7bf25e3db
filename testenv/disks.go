package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Disk is a volume with a file system of its own, on a loop device. Unlike a SmallDisk, it survives StopNode.
type Disk struct {
	cluster *Cluster
	node    node
	name    string
}

// AddDisk gives a node a Disk: the only volume there of the storage class, which is created if need be.
func (c *Cluster) AddDisk(ctx context.Context, nodeName, class string, bytes int64) (*Disk, error) {
	n, err := c.node(nodeName)
	if err != nil {
		return nil, err
	}
	d := &Disk{cluster: c, node: n, name: n.Name + "-" + class}
	err = inOrder(
		func() error { return os.MkdirAll(d.path(), 0o755) },
		func() error { return os.WriteFile(d.image(), nil, 0o600) },
		func() error { return os.Truncate(d.image(), bytes) },
		func() error { return run(ctx, "mkfs.ext4", "-q", "-m0", "-O", "^has_journal", d.image()) },
		func() error { return n.run(ctx, filepath.Join(n.Dir, "disks.sh")) },
		func() error { return c.createClass(ctx, class) },
		func() error { return c.createVolume(ctx, n, class, d.name) },
	)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("adding disk %s: %w", d.name, err), os.RemoveAll(d.image()))
	}
	return d, nil
}

func (d *Disk) path() string    { return d.node.volumePath(d.name) }
func (d *Disk) image() string   { return d.path() + ".ext4" }
func (d *Disk) ballast() string { return filepath.Join(d.path(), ".ballast") }

// Fill takes all the room that is left. The node must be on.
func (d *Disk) Fill(ctx context.Context) error {
	// Asked for more than there is, ext4 allocates what it has, and fails. That needs no writes.
	const script = `mountpoint --quiet "$1" || exit
		fallocate --length "$3" "$2" 2>/dev/null
		test "$(stat --file-system --format=%a "$1")" -lt 256`
	image, err := os.Stat(d.image())
	if err != nil {
		return err
	}
	return d.node.run(ctx, "sh", "-c", script, "sh", d.path(), d.ballast(), strconv.FormatInt(image.Size(), 10))
}

// Free undoes Fill. The node must be on.
func (d *Disk) Free(ctx context.Context) error {
	return d.node.run(ctx, "sh", "-c", `mountpoint --quiet "$1" && rm -f "$2"`, "sh", d.path(), d.ballast())
}

// Remove deletes the disk and its volume. The loop device is released with the last pod that uses it.
func (d *Disk) Remove(ctx context.Context) error {
	var unmounted error
	if d.node.init.running() {
		unmounted = d.node.run(ctx, "umount", "--lazy", d.path())
	}
	return errors.Join(unmounted, os.Remove(d.image()),
		d.cluster.client.CoreV1().PersistentVolumes().Delete(ctx, d.name, metav1.DeleteOptions{}))
}
