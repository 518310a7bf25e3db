package testenv

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func checkHost() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: a cluster with nodes needs Linux, and this is %s", ErrUnavailable, runtime.GOOS)
	}
	if os.Geteuid() != 0 {
		return fmt.Errorf("%w: a cluster with nodes needs root, to make namespaces and mounts", ErrUnavailable)
	}
	return nil
}

// hostPackages maps Debian's packages to a test of whether they are needed no more.
// The tests look for programs, so that another vendor's containerd is left in place.
type hostPackages map[string]func() bool

var buildahPackages = hostPackages{"buildah": provides("buildah")}

var nodePackages = hostPackages{
	"buildah":                     provides("buildah"),
	"busybox-static":              func() bool { return staticBusybox() != "" },
	"conntrack":                   provides("conntrack"),
	"containerd":                  provides("containerd", "ctr"),
	"containernetworking-plugins": func() bool { return cniDir() != "" },
	"e2fsprogs":                   provides("mkfs.ext4"),
	"iproute2":                    provides("ip"),
	"iptables":                    provides("iptables"),
	"runc":                        provides("runc"),
	"socat":                       provides("socat"),
	"util-linux":                  provides("nsenter", "findmnt", "flock"),
	"xfsprogs":                    provides("mkfs.xfs", "xfs_growfs"),
}

func provides(names ...string) func() bool {
	return func() bool {
		_, ok := onPath(names...)
		return ok
	}
}

func (p hostPackages) missing() []string {
	var names []string
	for name, present := range p {
		if !present() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (p hostPackages) install(ctx context.Context) error {
	// Taken before looking: a program can be on PATH while its libraries are still being unpacked.
	unlock, err := lock(ctx, "apt")
	if err != nil {
		return err
	}
	defer unlock()
	missing := p.missing()
	if len(missing) == 0 {
		return nil
	}
	if os.Geteuid() != 0 || !installed("apt-get") {
		return fmt.Errorf("%w: install what Debian calls %s", ErrUnavailable, strings.Join(missing, ", "))
	}
	progress("Installing %s", strings.Join(missing, ", "))
	if err := aptInstall(ctx, missing); err != nil {
		return err
	}
	// The package starts a machine-wide service, but each node runs a containerd of its own.
	if slices.Contains(missing, "containerd") && exists("/run/systemd/system") {
		return run(ctx, "systemctl", "disable", "--now", "containerd")
	}
	return nil
}

func aptInstall(ctx context.Context, packages []string) error {
	// One broken source fails the update, though the others may have all that is needed.
	if err := run(ctx, "apt-get", "update", "-qq"); err != nil {
		progress("Carrying on after %v", err)
	}
	args := []string{"install", "-qq", "--yes", "--no-install-recommends", "--no-remove", "-o", "DPkg::Lock::Timeout=600"}
	// Killing dpkg halfway would leave the machine's packages broken.
	cmd := exec.CommandContext(context.WithoutCancel(ctx), "apt-get", append(args, packages...)...)
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	_, err := output(cmd)
	return err
}

func cniDir() string {
	for _, dir := range []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"} {
		if exists(filepath.Join(dir, "bridge")) {
			return dir
		}
	}
	return ""
}

// staticBusybox returns the path of a busybox that runs in an otherwise empty image, or "".
func staticBusybox() string {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return ""
	}
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if file.Section(".interp") != nil {
		return ""
	}
	return path
}
