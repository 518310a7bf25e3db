package testenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// OperatorImage is the name that deploy/ expects.
const OperatorImage = "localhost/pgsteady:dev"

// PauseImage is on every node. It sleeps, and holds /busybox.
const PauseImage = "localhost/pgsteady-pause:dev"

// ImageOptions configures BuildImages. The zero value builds what deploy/ expects.
type ImageOptions struct {
	// Operator is the operator image's name.
	Operator string
	// Version is what the operator reports as its own. The default is "dev".
	Version string
	// Postgres is the database images' name without a tag.
	Postgres string
	// PostgresTags are such as 18 and 18-extended. The default is 17 and 15.
	PostgresTags []string
	// Base is a Debian 13 image, on which the database images are built as for a release.
	// Without one they are built for tests, from what Debian and conda-forge have.
	Base string
}

// BuildImages builds the images of the repository at root into buildah's store.
// It skips those whose inputs have not changed.
func BuildImages(ctx context.Context, root string, opts ImageOptions) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: buildah needs Linux; docs/development.md shows how to build with Docker", ErrUnavailable)
	}
	if err := buildahPackages.install(ctx); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return BuildPostgresImages(ctx, root, opts) })
	group.Go(func() error { return buildOperatorImage(ctx, root, opts) })
	return group.Wait()
}

func buildOperatorImage(ctx context.Context, root string, opts ImageOptions) error {
	progress("Compiling the operator and the agent")
	binaries := filepath.Join("bin", "linux-"+runtime.GOARCH)
	cmd := exec.CommandContext(ctx, "go", "build", "-o", binaries+"/",
		"-ldflags", "-s -w -X main.version="+cmp.Or(opts.Version, "dev"), "./cmd/...")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(cmd); err != nil {
		return err
	}
	copies, err := filepath.Glob(filepath.Join(root, binaries, "pgsteady*"))
	if err != nil {
		return err
	}
	base := opts.Base
	if base == "" {
		base, err = DebianImage(ctx, "trixie")
	} else {
		err = pullIfMissing(ctx, base)
	}
	if err != nil {
		return err
	}
	return recipe{
		name:          cmp.Or(opts.Operator, OperatorImage),
		containerfile: filepath.Join(root, "deploy", "images", "operator.Containerfile"),
		context:       root,
		base:          base,
		copies:        copies,
		flags:         []string{"--build-arg", "TARGETARCH=" + runtime.GOARCH},
	}.build(ctx)
}

// buildPauseImage builds what holds a pod's namespaces open, since Kubernetes' own cannot be pulled.
func buildPauseImage(ctx context.Context) error {
	containerfile, err := configFiles.ReadFile("config/pause.Containerfile")
	if err != nil {
		return err
	}
	busybox, err := os.ReadFile(staticBusybox())
	if err != nil {
		return fmt.Errorf("reading a statically linked busybox: %w", err)
	}
	dir, err := contextDir(map[string][]byte{"Containerfile": containerfile, "busybox": busybox})
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return recipe{
		name: PauseImage, containerfile: filepath.Join(dir, "Containerfile"), context: dir,
		copies: []string{filepath.Join(dir, "busybox")},
	}.build(ctx)
}
