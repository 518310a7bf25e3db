package member

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// command prepares one of PostgreSQL's programs, which must not translate what we read.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	prepared := exec.CommandContext(ctx, program, args...)
	prepared.Env = append(os.Environ(), "LC_ALL=C")
	return prepared
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	return feed(ctx, "", program, args...)
}

// feed returns what a program printed. Its complaints go into the error.
func feed(ctx context.Context, input, program string, args ...string) (string, error) {
	process := command(ctx, program, args...)
	process.Stdin = strings.NewReader(input)
	var complaints strings.Builder
	process.Stderr = &complaints
	output, err := process.Output()
	if err != nil {
		return "", failure(program, err, complaints.String())
	}
	return string(output), nil
}

// failure fits on one line, since it ends up in a condition's message.
func failure(program string, err error, complaints string) error {
	return fmt.Errorf("%s: %w: %s", program, err, strings.Join(strings.Fields(complaints), " "))
}
