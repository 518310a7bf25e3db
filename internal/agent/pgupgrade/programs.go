package pgupgrade

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// programs are those of one major version.
type programs struct {
	bin   string
	major int
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func findPrograms(ctx context.Context, bin string) (programs, error) {
	p := programs{bin: bin}
	output, err := postgres.Output(ctx, p.path("postgres"), "--version")
	if err != nil {
		return p, refuse("the programs in %s do not run: %v", bin, err)
	}
	found := versionLine.FindStringSubmatch(output)
	if found == nil {
		return p, refuse("%s is not PostgreSQL: %s", p.path("postgres"), output)
	}
	p.major, err = strconv.Atoi(found[1])
	return p, err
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
	command.Env = slices.DeleteFunc(command.Env, func(variable string) bool { return strings.HasPrefix(variable, "PG") })
	command.Env = append(command.Env, "PGOPTIONS="+sessionOptions)
	return command
}

func run(command *exec.Cmd, input string) (string, error) {
	var complaints strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		return "", postgres.Failure(filepath.Base(command.Path), err, complaints.String())
	}
	return string(output), nil
}

// alone runs statements in single-user mode, which starts no autovacuum and no worker.
func (p programs) alone(ctx context.Context, data, statements string, settings ...string) error {
	args := []string{
		"--single", "-D", data, "--exit_on_error=on", "--fsync=off", "--shared_buffers=16MB", "--" + postgres.NoHugePages,
		"--lc_messages=C", "--cluster_name=" + marker,
	}
	for _, setting := range settings {
		args = append(args, "--"+setting)
	}
	_, err := run(p.local(ctx, "postgres", append(args, "template1")...), statements)
	return err
}

// loadable returns the part of a shared_preload_libraries with which data starts. Some extensions cannot be restored without.
func (p programs) loadable(ctx context.Context, data, libraries string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(libraries, ","), func(library string) bool {
		return strings.TrimSpace(library) == "" || p.alone(ctx, data, "", "shared_preload_libraries="+library) != nil
	}), ",")
}

// control returns the fields of pg_controldata.
func (p programs) control(ctx context.Context, data string) (map[string]string, error) {
	output, err := run(p.local(ctx, "pg_controldata", "--pgdata="+data), "")
	fields := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = strings.TrimSpace(value)
	}
	if err == nil && fields[systemIdentifier] == "" {
		err = fmt.Errorf("pg_controldata shows no system identifier for %s", data)
	}
	return fields, err
}

const systemIdentifier = "Database system identifier"
