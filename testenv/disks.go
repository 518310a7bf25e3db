package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// disk is a file system on a loop device. It survives StopNode.
type disk struct {
	node node
	name string
	// format is ext4, or xfs for a disk that grows. To grow a mounted ext4 takes CAP_SYS_RESOURCE, which a container may lack.
	format string
	bytes  int64
}

func (d *disk) path() string    { return d.node.volumePath(d.name) }
func (d *disk) image() string   { return d.path() + "." + d.format }
func (d *disk) ballast() string { return filepath.Join(d.path(), ".ballast") }

// mount makes the file system, unless it is there. A node mounts every image when it starts, so one gets its name when it is whole.
func (d *disk) mount(ctx context.Context) error {
	if partial := d.image() + ".partial"; !exists(d.image()) {
		options := map[string][]string{"ext4": {"-q", "-F", "-m0", "-O", "^has_journal", partial}, "xfs": {"-q", "-f", partial}}
		err := inOrder(
			func() error { return os.MkdirAll(d.path(), 0o755) },
			func() error { return os.WriteFile(partial, nil, 0o600) },
			func() error { return os.Truncate(partial, d.bytes) },
			func() error { return run(ctx, "mkfs."+d.format, options[d.format]...) },
			func() error { return os.Rename(partial, d.image()) },
		)
		if err != nil {
			return fmt.Errorf("making the disk %s: %w", d.name, err)
		}
	}
	return d.node.run(ctx, filepath.Join(d.node.Dir, "disks.sh"))
}

func (d *disk) grow(ctx context.Context, bytes int64) error {
	const script = `losetup --set-capacity "$(findmnt --noheadings --first-only --output=SOURCE --mountpoint "$1")" && xfs_growfs "$1"`
	if err := os.Truncate(d.image(), bytes); err != nil {
		return err
	}
	return d.node.run(ctx, "sh", "-c", script, "sh", d.path())
}

// fill needs no writes, except for the last megabyte.
func (d *disk) fill(ctx context.Context) error {
	const script = `mountpoint --quiet "$1" || exit
		for try in 1 2 3; do
			fallocate --length "$(($(stat --file-system --format='%a*%S' "$1") - $3))" "$2.$try" 2>/dev/null
		done
		head -c "$((2 * $3))" /dev/zero >"$2" 2>/dev/null
		test -e "$2.1"`
	return d.node.run(ctx, "sh", "-c", script, "sh", d.path(), d.ballast(), strconv.Itoa(1<<20))
}

func (d *disk) free(ctx context.Context) error {
	return d.node.run(ctx, "sh", "-c", `mountpoint --quiet "$1" && rm -f "$2" "$2".*`, "sh", d.path(), d.ballast())
}

// remove leaves the loop device to the last pod that uses it.
func (d *disk) remove(ctx context.Context) error {
	err := errors.Join(os.RemoveAll(d.image()), os.RemoveAll(d.image()+".partial"))
	if d.node.init.running() {
		err = errors.Join(err, d.node.run(ctx, "sh", "-c", `! mountpoint --quiet "$1" || umount --lazy "$1"`, "sh", d.path()))
	}
	return err
}
