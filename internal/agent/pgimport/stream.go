package pgimport

import (
	"context"
	"io"
	"os/exec"
	"strings"

	"github.com/pgsteady/pgsteady/internal/agent/pgrestore"
	"github.com/pgsteady/pgsteady/internal/postgres"
)

// stream pipes pg_dump into pg_restore. Unlike psql, that runs no commands of its own that a dump might hold.
func (t target) stream(ctx context.Context, from remote, d database) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	dump := from.dump(ctx, d)
	var said strings.Builder
	dump.Stderr = &said
	archive, err := dump.StdoutPipe()
	if err == nil {
		err = dump.Start()
	}
	if err != nil {
		return err
	}
	restore := pgrestore.Restore{
		Program: "pg_restore", Server: postgres.With(t.address, "dbname", "template1"), Lobby: lobby,
		Database: d.name, Replace: d.name == "postgres", Trust: d.trust, Dir: from.home,
	}
	restoreErr := restore.Run(ctx, archive)
	if restoreErr == nil {
		_, restoreErr = io.Copy(io.Discard, archive)
	}
	if restoreErr != nil {
		cancel()
	}
	// A failed dump makes the restore fail too. A failed restore ends the dump without a word.
	if err := dump.Wait(); err != nil && (restoreErr == nil || strings.Contains(said.String(), "pg_dump: error: ")) {
		return pgrestore.Failure("pg_dump", err, said.String())
	}
	return restoreErr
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
