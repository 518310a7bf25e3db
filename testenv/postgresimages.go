package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// PostgresRepository is the name that deploy/ expects. A tag is a major version, as in 17 or 17-extended.
const PostgresRepository = "localhost/pgsteady-postgres"

const extendedSuffix = "-extended"

// Conda17 is the tag of conda-forge's PostgreSQL 17, with pgvector and PostGIS. Debian's 17 is a later release than
// its 18, whose pg_upgrade does not know all that such a one stores.
const Conda17 = "17-conda"

// PostgresImage returns the default name of a major version's plain image.
func PostgresImage(major int) string { return PostgresRepository + ":" + strconv.Itoa(major) }

// PostgresTags are the database images that can be built without PostgreSQL's own apt repository.
func PostgresTags() []string {
	return []string{"14", "15", "16", "17", "17-extended", "18", "18-extended"}
}

// tagsOrDefault gives the images that CI needs, unless there is a choice.
func tagsOrDefault(tags []string) []string {
	if len(tags) == 0 {
		return []string{"17", "15"}
	}
	return tags
}

// LoadPostgresImages builds database images of the repository at root, and copies them to the nodes.
func (c *Cluster) LoadPostgresImages(ctx context.Context, root string, tags ...string) error {
	if err := BuildPostgresImages(ctx, root, ImageOptions{PostgresTags: tags}); err != nil {
		return err
	}
	for _, tag := range tagsOrDefault(tags) {
		if err := c.LoadImage(ctx, PostgresRepository+":"+tag); err != nil {
			return err
		}
	}
	return nil
}

// BuildPostgresImages is the part of BuildImages that builds the database images.
func BuildPostgresImages(ctx context.Context, root string, opts ImageOptions) error {
	// One after another, also across processes, so that the later ones reuse the layers of the earlier.
	unlock, err := lockImage(ctx, "postgres")
	if err != nil {
		return err
	}
	defer unlock()
	dir := filepath.Join(root, "deploy", "images")
	for _, tag := range tagsOrDefault(opts.PostgresTags) {
		image := recipe{
			name:          cmp.Or(opts.Postgres, PostgresRepository) + ":" + tag,
			containerfile: filepath.Join(dir, "postgres.Containerfile"),
			context:       dir,
		}
		if opts.Base == "" {
			err = buildForTests(ctx, image, tag)
		} else if err = pullIfMissing(ctx, opts.Base); err == nil {
			image.base, image.flags = opts.Base, stageFlags(tag)
			err = image.build(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func stageFlags(tag string) []string {
	major, isExtended := strings.CutSuffix(tag, extendedSuffix)
	target := "plain"
	if isExtended {
		target = "extended"
	}
	return []string{"--layers", "--target=" + target, "--build-arg=PG_MAJOR=" + major}
}

const onlyDebian = "--build-arg=POSTGRESQL_ORG=no"

// buildForTests takes each version from a Debian that has it, or else from conda-forge.
func buildForTests(ctx context.Context, image recipe, tag string) (err error) {
	if !slices.Contains(PostgresTags(), tag) && tag != Conda17 {
		return fmt.Errorf("only %s can be built without PostgreSQL's apt repository; set BASE_IMAGE to build %s from that",
			strings.Join(PostgresTags(), ", "), tag)
	}
	major, _ := strconv.Atoi(tag[:2])
	if major == 18 {
		image.base, err = DebianImage(ctx, "forky")
	} else {
		image.base, err = trixieWithBookworm(ctx)
	}
	switch {
	case err != nil:
		return err
	case tag == Conda17:
		return buildFromConda(ctx, image, major, "pgvector", "postgis")
	case major == 14 || major == 16:
		return buildFromConda(ctx, image, major)
	}
	image.flags = append(stageFlags(tag), onlyDebian)
	return image.build(ctx)
}

func trixieWithBookworm(ctx context.Context) (string, error) {
	trixie, err := DebianImage(ctx, "trixie")
	if err != nil {
		return "", err
	}
	image := recipe{name: bootstrappedRepository + ":trixie-bookworm", base: trixie}
	return image.name, image.buildEmbedded(ctx, "bookworm.Containerfile")
}

func buildFromConda(ctx context.Context, image recipe, major int, more ...string) error {
	prefix, err := condaPostgres(ctx, major, more...)
	if err != nil {
		return err
	}
	common := image
	common.name, common.flags = bootstrappedRepository+":common", []string{"--layers", "--target=common", onlyDebian}
	if err := common.build(ctx); err != nil {
		return err
	}
	return recipe{
		name: image.name, base: common.name, context: prefix,
		copies: []string{filepath.Join(prefix, "bin", "postgres")}, flags: []string{"--build-arg=PREFIX=" + prefix},
	}.buildEmbedded(ctx, "conda.Containerfile")
}

// buildEmbedded builds with a Containerfile of config/.
func (r recipe) buildEmbedded(ctx context.Context, containerfile string) error {
	content, err := configFiles.ReadFile("config/" + containerfile)
	if err != nil {
		return err
	}
	dir, err := contextDir(map[string][]byte{containerfile: content})
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r.containerfile, r.context = filepath.Join(dir, containerfile), cmp.Or(r.context, dir)
	return r.build(ctx)
}

// RunInPostgresImage builds a database image, runs a command in it without a cluster, and returns its standard output.
func RunInPostgresImage(ctx context.Context, root, tag string, command ...string) (string, error) {
	if err := checkHost(); err != nil {
		return "", err
	}
	if err := buildahPackages.install(ctx); err != nil {
		return "", err
	}
	if err := BuildPostgresImages(ctx, root, ImageOptions{PostgresTags: []string{tag}}); err != nil {
		return "", err
	}
	container := "pgsteady-" + rand.Text()
	if err := run(ctx, "buildah", "from", "--pull-never", "--name="+container, PostgresRepository+":"+tag); err != nil {
		return "", err
	}
	defer func() { _ = run(context.WithoutCancel(ctx), "buildah", "rm", container) }()
	return output(exec.CommandContext(ctx, "buildah", append([]string{"run", "--isolation=chroot", container, "--"}, command...)...))
}

// LoadDerivedImage builds an image in which root has run a script, and copies it to the nodes. base is in buildah's store.
func (c *Cluster) LoadDerivedImage(ctx context.Context, name, base, script string) error {
	dir, err := contextDir(map[string][]byte{"Containerfile": []byte("ARG BASE\nFROM $BASE\nUSER 0\nRUN " + script + "\nUSER 999\n")})
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := (recipe{name: name, containerfile: filepath.Join(dir, "Containerfile"), context: dir, base: base, flags: []string{"--layers"}}).build(ctx); err != nil {
		return err
	}
	return c.LoadImage(ctx, name)
}
