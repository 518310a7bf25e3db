package pgimport

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// stream pipes pg_dump into pg_restore. Unlike psql, that runs no commands of its own that a dump might hold.
func (t target) stream(ctx context.Context, from remote, d database) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	dump, restore := from.dump(ctx, d), t.restore(ctx, d)
	var dumpSaid, restoreSaid strings.Builder
	dump.Stderr, restore.Stderr = &dumpSaid, &restoreSaid
	if err := startPiped(dump, restore); err != nil {
		return err
	}
	restoreErr := restore.Wait()
	if restoreErr != nil {
		cancel()
	}
	// A failed dump makes the restore fail too. A failed restore ends the dump without a word.
	if err := dump.Wait(); err != nil && (restoreErr == nil || complaint.MatchString(dumpSaid.String())) {
		return failure("pg_dump", err, dumpSaid.String())
	}
	if restoreErr != nil {
		return failure("pg_restore", restoreErr, restoreSaid.String())
	}
	return nil
}

func (r remote) dump(ctx context.Context, d database) *exec.Cmd {
	dump := postgres.Command(ctx, "pg_dump", "--format=custom", "--compress=0", "--create", "--no-subscriptions", "--no-password",
		"--role=none", "--quote-all-identifiers", "--dbname="+postgres.With(r.address, "dbname", d.name)+" keepalives_idle=30 keepalives_interval=10 keepalives_count=6")
	if d.hostedCatalog {
		// Those grants name functions that only the service has.
		dump.Args = append(dump.Args, "--exclude-schema=pg_catalog")
	}
	dump.Env = append(postgres.WithoutLibpqSettings(dump.Env), "PGPASSWORD="+r.password, "PGGSSENCMODE=disable", "HOME="+r.home)
	return dump
}

func (t target) restore(ctx context.Context, d database) *exec.Cmd {
	restore := postgres.Command(ctx, "pg_restore", "--create", "--exit-on-error", "--no-tablespaces", "--dbname="+postgres.With(t.address, "dbname", lobby))
	if d.name == "postgres" {
		restore.Args = append(restore.Args, "--clean")
	}
	restore.Env = append(postgres.WithoutLibpqSettings(restore.Env), "PGOPTIONS="+t.options())
	return restore
}

// startPiped keeps neither end of the pipe, so that each program notices the end of the other.
func startPiped(writer, reader *exec.Cmd) error {
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = out.Close(), in.Close() }()
	writer.Stdout, reader.Stdin = in, out
	if err := writer.Start(); err != nil {
		return err
	}
	if err := reader.Start(); err != nil {
		return errors.Join(err, writer.Process.Kill(), writer.Wait())
	}
	return nil
}

// The lines that follow these quote statements and rows, which may hold secrets.
var complaint = regexp.MustCompile(`(?m)^pg_\w+: (?:error: |detail: Error message from server: )(.*)`)

func failure(program string, err error, said string) error {
	var causes []string
	for _, line := range complaint.FindAllStringSubmatch(said, 2) {
		causes = append(causes, line[1])
	}
	if causes == nil {
		return postgres.Failure(program, err, said)
	}
	return fmt.Errorf("%s: %s", program, strings.Join(causes, " "))
}
