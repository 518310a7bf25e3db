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
	officialBase     = "debian:trixie-slim"
	bootstrappedBase = "localhost/pgsteady-base:trixie"
	debianKeyring    = "/usr/share/keyrings/debian-archive-keyring.gpg"
)

var bootstrapPackages = hostPackages{
	"mmdebstrap":             provides("mmdebstrap"),
	"debian-archive-keyring": func() bool { return exists(debianKeyring) },
}

// baseImage returns a Debian 13 image that is in buildah's store: the chosen one, if there is a choice.
func baseImage(ctx context.Context, chosen string) (string, error) {
	if chosen != "" {
		return chosen, pullIfMissing(ctx, chosen)
	}
	unlock, err := lockImage(ctx, "base")
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := inspectImage(ctx, bootstrappedBase); err == nil {
		return bootstrappedBase, nil
	}
	// A Debian machine has a mirror that is known to work, and needs no registry.
	sources, err := os.ReadFile("/etc/apt/sources.list.d/debian.sources")
	if err != nil {
		if err = pullIfMissing(ctx, officialBase); err == nil {
			return officialBase, nil
		}
		progress("Could not pull a base image: %v", err)
	}
	if err := bootstrapBase(ctx, trixieSources(string(sources))); err != nil {
		return "", fmt.Errorf("building a base image; set BASE_IMAGE to use another: %w", err)
	}
	return bootstrappedBase, nil
}

func pullIfMissing(ctx context.Context, name string) error {
	if _, err := inspectImage(ctx, name); err == nil {
		return nil
	}
	progress("Pulling %s", name)
	return run(ctx, "buildah", "pull", "--quiet", name)
}

var sourceURIs = regexp.MustCompile(`(?m)^URIs:\s*(https?://\S+)`)

// trixieSources lists Debian 13 on the first mirrors that the machine's own sources name.
func trixieSources(machine string) string {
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
		cmp.Or(mirror, "http://deb.debian.org/debian"), "trixie",
		cmp.Or(security, "http://deb.debian.org/debian-security"), "trixie-security")
}

// bootstrapBase builds an image that inherits this machine's mirror and download settings.
func bootstrapBase(ctx context.Context, sources string) error {
	if err := bootstrapPackages.install(ctx); err != nil {
		return err
	}
	progress("Building %s from Debian's packages", bootstrappedBase)
	downloads, err := output(exec.CommandContext(ctx, "apt-config", "dump", "--no-empty", "Acquire::http", "Acquire::https"))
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
		"trixie", "root.tar", "debian.sources")
	cmd.Dir = dir
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // it has mounts to undo
	if _, err := output(cmd); err != nil {
		return err
	}
	return recipe{name: bootstrappedBase, containerfile: filepath.Join(dir, "Containerfile"), context: dir}.build(ctx)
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
