package testenv

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
)

// inputsLabel holds a digest of all that an image was built from.
const inputsLabel = "io.pgsteady.inputs"

// A recipe builds one image into buildah's store.
type recipe struct {
	name, containerfile, context string
	// base is an image in the store, passed as the argument BASE.
	base string
	// copies are the files that the Containerfile takes from the context.
	copies []string
	flags  []string
}

// build does nothing if the image was built from the same inputs.
func (r recipe) build(ctx context.Context) error {
	unlock, err := lockImage(ctx, r.name)
	if err != nil {
		return err
	}
	defer unlock()
	inputs, err := r.digest(ctx)
	if err != nil {
		return fmt.Errorf("reading the inputs of %s: %w", r.name, err)
	}
	if image, err := inspectImage(ctx, r.name); err == nil && image.Docker.Config.Labels[inputsLabel] == inputs {
		return nil
	}
	progress("Building %s", r.name)
	// Isolation by chroot needs no cgroups and no network setup, so it works inside a container.
	args := []string{
		"bud", "--isolation=chroot", "--pull-never",
		"--file", r.containerfile, "--tag", r.name, "--label", inputsLabel + "=" + inputs,
	}
	if r.base != "" {
		args = append(args, "--build-arg", "BASE="+r.base)
	}
	if err := run(ctx, "buildah", append(append(args, r.flags...), r.context)...); err != nil {
		return fmt.Errorf("building %s: %w", r.name, err)
	}
	removeReplacedImages(ctx)
	return nil
}

func (r recipe) digest(ctx context.Context) (string, error) {
	parts := []string{strings.Join(r.flags, " ")}
	if r.base != "" {
		base, err := inspectImage(ctx, r.base)
		if err != nil {
			return "", err
		}
		parts = append(parts, base.FromImageID)
	}
	for _, path := range append([]string{r.containerfile}, r.copies...) {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		parts = append(parts, digest(content))
	}
	return digest([]byte(strings.Join(parts, "\n"))), nil
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func lockImage(ctx context.Context, name string) (unlock func(), err error) {
	return lock(ctx, "image-"+url.PathEscape(name))
}

// removeReplacedImages keeps each rebuilt operator from staying on disk. One that is in use stays until next time.
func removeReplacedImages(ctx context.Context) {
	ids, _ := output(exec.CommandContext(ctx, "buildah", "images", "--quiet",
		"--filter", "dangling=true", "--filter", "label="+inputsLabel))
	for id := range strings.FieldsSeq(ids) {
		_ = run(ctx, "buildah", "rmi", id)
	}
}

// storedImage is the part of `buildah inspect` that we read.
type storedImage struct {
	FromImageID string
	Docker      struct {
		Config struct{ Labels map[string]string }
	}
}

func inspectImage(ctx context.Context, name string) (storedImage, error) {
	var image storedImage
	description, err := output(exec.CommandContext(ctx, "buildah", "inspect", "--type=image", name))
	if err != nil {
		return image, err
	}
	if err := json.Unmarshal([]byte(description), &image); err != nil {
		return image, fmt.Errorf("reading buildah's description of %s: %w", name, err)
	}
	return image, nil
}
