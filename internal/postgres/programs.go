// Package postgres quotes text for SQL, runs PostgreSQL's programs, and starts a private server on a
// directory that is being built. Like its subpackages, it knows nothing of Kubernetes.
package postgres

import (
	"context"
	"fmt"
	"os"
	"os/exec"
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
	return Feed(ctx, "", program, args...)
}

// Feed is Output with some input.
func Feed(ctx context.Context, input, program string, args ...string) (string, error) {
	process := Command(ctx, program, args...)
	process.Stdin = strings.NewReader(input)
	var complaints strings.Builder
	process.Stderr = &complaints
	output, err := process.Output()
	if err != nil {
		return "", Failure(program, err, complaints.String())
	}
	return string(output), nil
}

// Failure fits on one line, since it ends up in a condition's message.
func Failure(program string, err error, complaints string) error {
	return fmt.Errorf("%s: %w: %s", program, err, strings.Join(strings.Fields(complaints), " "))
}
