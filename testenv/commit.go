package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// commitRepository has the operator images of earlier commits, which are their tags.
const commitRepository = "localhost/pgsteady-commit"

// InstallCommit replaces the operator and the CRDs with those of an earlier commit of the repository at
// root, and returns the name of that operator's image. InstallOperator brings the working tree's back.
func (c *Cluster) InstallCommit(ctx context.Context, root, commit string) (image string, err error) {
	dir, err := os.MkdirTemp("", "pgsteady-commit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	image, archive := commitRepository+":"+commit, filepath.Join(dir, "source.tar")
	if err := run(ctx, "git", "-C", root, "archive", "--output="+archive, commit); err != nil {
		return "", fmt.Errorf("reading the commit %s (a shallow clone needs git fetch --unshallow): %w", commit, err)
	}
	overlay := fmt.Sprintf("resources: [deploy]\nimages: [{name: localhost/pgsteady, newName: %s, newTag: %q}]\n", commitRepository, commit)
	return image, inOrder(
		func() error { return run(ctx, "tar", "--extract", "--file="+archive, "--directory="+dir) },
		func() error {
			// A commit never changes, so its image is built once.
			if _, err := inspectImage(ctx, image); err == nil {
				return nil
			}
			return buildOperatorImage(ctx, dir, ImageOptions{Operator: image, Version: commit})
		},
		func() error { return c.LoadImage(ctx, image) },
		func() error { return os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(overlay), 0o600) },
		func() error { return c.deploy(ctx, dir, false) })
}
