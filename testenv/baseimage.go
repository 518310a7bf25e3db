package testenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	bootstrappedRepository = "localhost/pgsteady-base"
	debianKeyring          = "/usr/share/keyrings/debian-archive-keyring.gpg"
)

var bootstrapPackages = hostPackages{
	"mmdebstrap":             provides("mmdebstrap"),
	"debian-archive-keyring": func() bool { return exists(debianKeyring) },
}

// DebianImage returns an image of a Debian release, such as trixie, that is in buildah's store.
func DebianImage(ctx context.Context, suite string) (string, error) {
	official, bootstrapped := "debian:"+suite+"-slim", bootstrappedRepository+":"+suite
	unlock, err := lockImage(ctx, "base")
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := inspectImage(ctx, bootstrapped); err == nil {
		return bootstrapped, nil
	}
	// A Debian machine has a mirror that is known to work, and needs no registry.
	sources, err := os.ReadFile("/etc/apt/sources.list.d/debian.sources")
	if err != nil {
		if err = pullIfMissing(ctx, official); err == nil {
			return official, nil
		}
		progress("Could not pull a base image: %v", err)
	}
	if err := bootstrapBase(ctx, bootstrapped, suite, debianSources(string(sources), suite)); err != nil {
		return "", fmt.Errorf("building a base image; set BASE_IMAGE to use another: %w", err)
	}
	return bootstrapped, nil
}

func pullIfMissing(ctx context.Context, name string) error {
	if _, err := inspectImage(ctx, name); err == nil {
		return nil
	}
	progress("Pulling %s", name)
	return run(ctx, "buildah", "pull", "--quiet", name)
}

var sourceURIs = regexp.MustCompile(`(?m)^URIs:\s*(https?://\S+)`)

// debianSources lists a release on the first mirrors that the machine's own sources name.
func debianSources(machine, suite string) string {
	var mirror, security string
	for _, match := range sourceURIs.FindAllStringSubmatch(machine, -1) {
		if strings.Contains(match[1], "security") {
			security = cmp.Or(security, match[1])
		} else {
			mirror = cmp.Or(mirror, match[1])
		}
	}
	const stanza = "Types: deb\nURIs: %s\nSuites: %s\nComponents: main\nSigned-By: " + debianKeyring + "\n"
	return fmt.Sprintf(stanza+"\n"+stanza,
		cmp.Or(mirror, "http://deb.debian.org/debian"), suite,
		cmp.Or(security, "http://deb.debian.org/debian-security"), suite+"-security")
}

// bootstrapBase builds an image that inherits this machine's mirror and download settings.
func bootstrapBase(ctx context.Context, name, suite, sources string) error {
	if err := bootstrapPackages.install(ctx); err != nil {
		return err
	}
	progress("Building %s from Debian's packages", name)
	// A machine whose mirror is a snapshot says so with the last two.
	downloads, err := output(exec.CommandContext(ctx, "apt-config", "dump", "--no-empty",
		"Acquire::http", "Acquire::https", "Acquire::Check-Valid-Until", "Acquire::Check-Date"))
	if err != nil {
		return err
	}
	dir, err := contextDir(map[string][]byte{
		"debian.sources": []byte(sources),
		"apt.conf":       []byte(downloads + "Acquire::Languages \"none\";\nAcquire::Retries \"3\";\n"),
		"Containerfile":  []byte("FROM scratch\nADD root.tar /\nENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\n"),
	})
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := exec.CommandContext(ctx, "mmdebstrap", "--variant=apt", "--include=ca-certificates,passwd", "--aptopt=apt.conf",
		"--dpkgopt=path-exclude=/usr/share/man/*", "--dpkgopt=path-exclude=/usr/share/locale/*/*",
		"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-include=/usr/share/doc/*/copyright",
		suite, "root.tar", "debian.sources")
	cmd.Dir = dir
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // it has mounts to undo
	if _, err := output(cmd); err != nil {
		return err
	}
	return recipe{name: name, containerfile: filepath.Join(dir, "Containerfile"), context: dir}.build(ctx)
}

// contextDir puts files in a new temporary directory.
func contextDir(files map[string][]byte) (string, error) {
	dir, err := os.MkdirTemp("", "pgsteady-image-")
	if err != nil {
		return "", err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			_ = os.RemoveAll(dir)
			return "", err
		}
	}
	return dir, nil
}
