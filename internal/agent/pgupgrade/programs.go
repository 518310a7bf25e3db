package pgupgrade

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// programs are those of one major version.
type programs struct {
	bin   string
	major int
}

func findPrograms(ctx context.Context, bin string) (programs, error) {
	major, err := postgres.Major(ctx, bin)
	if err != nil {
		return programs{}, refuse("the programs in %s do not run: %v", bin, err)
	}
	return programs{bin, major}, nil
}

// versions are the two sides of an upgrade.
type versions struct{ from, to programs }

// findVersions expects no particular new version if wanted is 0.
func findVersions(ctx context.Context, oldBin, newBin string, wanted int) (v versions, err error) {
	if v.from, err = findPrograms(ctx, oldBin); err != nil {
		return v, err
	}
	if v.to, err = findPrograms(ctx, newBin); err == nil && wanted != 0 && v.to.major != wanted {
		err = refuse("the new image has PostgreSQL %d, not %d", v.to.major, wanted)
	}
	return v, err
}

func (p programs) path(name string) string { return filepath.Join(p.bin, name) }

// A database's owner can set these for everyone who connects to it.
const sessionOptions = "-c role=none -c default_transaction_read_only=off -c statement_timeout=0 -c lock_timeout=0"

// remote prepares a client of the running cluster, for which the environment may hold credentials.
func (p programs) remote(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := postgres.Command(ctx, p.path(name), args...)
	command.Env = append(command.Env, "PGOPTIONS="+sessionOptions)
	return command
}

// local prepares a program that works on our own directories and servers.
func (p programs) local(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := postgres.Command(ctx, p.path(name), args...)
	command.Env = append(postgres.WithoutLibpqSettings(command.Env), "PGOPTIONS="+sessionOptions)
	return command
}

func (p programs) alone(ctx context.Context, data, statement string, settings ...string) error {
	quick := []string{"fsync=off", "shared_buffers=16MB", "lc_messages=C", "cluster_name=" + marker}
	server := postgres.Alone(ctx, p.path("postgres"), data, "template1", append(quick, settings...)...)
	server.Env = postgres.WithoutLibpqSettings(server.Env)
	_, err := postgres.Run(server, statement)
	return err
}

// loadable returns the part of a shared_preload_libraries with which data starts. Some extensions cannot be restored without.
func (p programs) loadable(ctx context.Context, data, libraries string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(libraries, ","), func(library string) bool {
		return strings.TrimSpace(library) == "" || p.alone(ctx, data, "", "shared_preload_libraries="+library) != nil
	}), ",")
}
