// Package postgres quotes text for SQL, runs PostgreSQL's programs, and starts a private server on a
// directory that is being built. Like its subpackages, it knows nothing of Kubernetes.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Command prepares a program, which must not translate what we read.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	prepared := exec.CommandContext(ctx, program, args...)
	prepared.Env = append(os.Environ(), "LC_ALL=C")
	return prepared
}

// Output returns what a program printed. Its complaints go into the error.
func Output(ctx context.Context, program string, args ...string) (string, error) {
	return Run(Command(ctx, program, args...), "")
}

// Run is Output for a prepared program, with some input.
func Run(process *exec.Cmd, input string) (string, error) {
	var complaints strings.Builder
	process.Stdin, process.Stderr = strings.NewReader(input), &complaints
	output, err := process.Output()
	if err != nil {
		return "", Failure(filepath.Base(process.Path), err, complaints.String())
	}
	return string(output), nil
}

// WithoutLibpqSettings drops from an environment what describes the member's own server, such as its client certificate.
func WithoutLibpqSettings(environment []string) []string {
	return slices.DeleteFunc(environment, func(variable string) bool { return strings.HasPrefix(variable, "PG") })
}

// BinDir is the directory of the PostgreSQL on the PATH.
func BinDir() (string, error) {
	path, err := exec.LookPath("postgres")
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", fmt.Errorf("the image must have PostgreSQL's programs on its PATH: %w", err)
	}
	return filepath.Dir(path), nil
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// Major is the version of the programs in a directory.
func Major(ctx context.Context, bin string) (int, error) {
	output, err := Output(ctx, filepath.Join(bin, "postgres"), "--version")
	found := versionLine.FindStringSubmatch(output)
	if found == nil {
		return 0, cmp.Or(err, fmt.Errorf("%s/postgres is not PostgreSQL: %s", bin, output))
	}
	return strconv.Atoi(found[1])
}

// Failure fits on one line, since it ends up in a condition's message.
func Failure(program string, err error, complaints string) error {
	return fmt.Errorf("%s: %w: %s", program, err, strings.Join(strings.Fields(complaints), " "))
}

// OneLine makes a text fit for a condition's message, with at most limit bytes.
func OneLine(text string, limit int) string {
	if text = strings.Join(strings.Fields(text), " "); len(text) > limit {
		text = text[:limit-len("...")] + "..."
	}
	return strings.ToValidUTF8(text, "")
}

// Options turns settings, each "name=value", into arguments of the server.
func Options(settings []string) (args []string) {
	for _, setting := range settings {
		args = append(args, "--"+setting)
	}
	return args
}

// Alone prepares a server in single-user mode, which starts no autovacuum and no worker, and runs its input.
func Alone(ctx context.Context, postgres, data, database string, settings ...string) *exec.Cmd {
	return Command(ctx, postgres, slices.Concat([]string{"--single", "-j", "-D", data, "--exit_on_error=on", "--" + NoHugePages}, Options(settings), []string{database})...)
}
