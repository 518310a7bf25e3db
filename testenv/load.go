package testenv

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// LoadImage copies an image from buildah's store to the nodes that lack it.
// The name must be complete, such as localhost/app:1. As after a pull,
// the nodes also know the image by its digest, and report that in a pod's status.
func (c *Cluster) LoadImage(ctx context.Context, name string) error {
	unlock, err := lockImage(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	image, err := inspectImage(ctx, name)
	if err != nil {
		return err
	}
	// Nodes never collect images, so a note of what was loaded stays true.
	note := func(n node) string { return filepath.Join(n.Dir, url.PathEscape(name)+".loaded") }
	lacks := func(n node) bool { return !fileHolds(note(n), image.FromImageID) }
	if !slices.ContainsFunc(c.nodes, lacks) {
		return nil
	}
	progress("Loading %s", name)
	repository := name[:strings.LastIndex(name, ":")]
	archive := c.path(image.FromImageID + ".tar")
	defer os.Remove(archive)
	err = inOrder(
		func() error { return os.RemoveAll(archive) }, // buildah refuses to overwrite what an interruption left
		func() error { return run(ctx, "buildah", "push", "--quiet", name, "docker-archive:"+archive+":"+name) },
		func() error {
			return c.onEachNode(func(n node) error {
				if !lacks(n) {
					return nil
				}
				if err := n.run(ctx, "ctr", "--namespace=k8s.io", "images", "import", "--digests", "--base-name="+repository, archive); err != nil {
					return err
				}
				return os.WriteFile(note(n), []byte(image.FromImageID), 0o600)
			})
		})
	if err != nil {
		return fmt.Errorf("loading %s: %w", name, err)
	}
	return nil
}

func fileHolds(path, want string) bool {
	content, err := os.ReadFile(path)
	return err == nil && string(content) == want
}
