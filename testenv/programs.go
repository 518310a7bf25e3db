package testenv

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
)

// programs maps the names of programs to their paths.
type programs map[string]string

// A toolset is a group of programs that are released together.
type toolset struct {
	name     string // of its directory in the cache
	programs []string
	conda    []string
	release  func(program string) release
}

var kubernetesTools = toolset{
	name:     "kubernetes-1.34",
	programs: []string{"kubectl", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy"},
	conda:    []string{"kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34"},
	release: func(program string) release {
		url := "https://dl.k8s.io/release/v1.34.3/bin/linux/" + runtime.GOARCH + "/" + program
		return release{url: url, checksumURL: url + ".sha256"}
	},
}

var etcdTools = toolset{
	name:     "etcd-3",
	programs: []string{"etcd"},
	conda:    []string{"etcd=3"},
	release: func(string) release {
		const base = "https://github.com/etcd-io/etcd/releases/download/v3.6.5/"
		return release{url: base + "etcd-v3.6.5-linux-" + runtime.GOARCH + ".tar.gz", checksumURL: base + "SHA256SUMS"}
	},
}

var dnsTools = toolset{
	name:     "coredns-1",
	programs: []string{"coredns"},
	conda:    []string{"coredns=1"},
	release: func(string) release {
		url := "https://github.com/coredns/coredns/releases/download/v1.12.1/coredns_1.12.1_linux_" + runtime.GOARCH + ".tgz"
		return release{url: url, checksumURL: url + ".sha256"}
	},
}

// FindKubectl returns the path of the kubectl on PATH, and installs one if there is none.
func FindKubectl(ctx context.Context) (string, error) {
	found, err := kubernetesTools.find(ctx, "kubectl")
	return found["kubectl"], err
}

// find locates the named programs, installing the set if it must. It uses PATH
// only when all are there: a lone kubectl may be many versions off the server.
func (t toolset) find(ctx context.Context, names ...string) (programs, error) {
	if found, ok := onPath(names...); ok {
		return found, nil
	}
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("%w: %v must be on PATH, as they are installed only on Linux", ErrUnavailable, names)
	}
	dir, err := cachePath("tools", t.name)
	if err != nil {
		return nil, err
	}
	if err := installOnce(ctx, dir, func() error { return t.install(ctx, dir) }); err != nil {
		return nil, err
	}
	found := programs{}
	for _, name := range names {
		found[name] = filepath.Join(dir, "bin", name)
	}
	return found, nil
}

func (t toolset) install(ctx context.Context, dir string) error {
	if installed("micromamba") {
		return condaInstall(ctx, dir, t.conda...)
	}
	for _, program := range t.programs {
		if err := t.release(program).download(ctx, filepath.Join(dir, "bin", program)); err != nil {
			return err
		}
	}
	return nil
}

func condaInstall(ctx context.Context, dir string, packages ...string) error {
	// All environments share one package cache.
	unlock, err := lock(ctx, "micromamba")
	if err != nil {
		return err
	}
	defer unlock()
	args := []string{"create", "--quiet", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
	return run(ctx, "micromamba", append(args, packages...)...)
}

func onPath(names ...string) (programs, bool) {
	found := programs{}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil, false
		}
		found[name] = path
	}
	return found, true
}

// installed takes the name of a program on PATH, or a program's full path.
func installed(program string) bool {
	_, ok := onPath(program)
	return ok
}
