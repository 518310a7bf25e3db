// Package pgimport copies databases and their roles from a server elsewhere into a new data directory.
package pgimport

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A failed import is thrown away, so nothing needs to be safe before the end.
var forLoading = []string{
	"fsync=off", "full_page_writes=off", "synchronous_commit=off", "autovacuum=off", "max_wal_size=256MB", "shared_buffers=64MB",
	"maintenance_work_mem=128MB", "max_locks_per_transaction=256", "max_logical_replication_workers=0",
}

// Import fills dataDir, which is fresh from initdb and not running, with the programs on the PATH.
// After an error, which is one line, dataDir must be thrown away. Each setting is "name=value", for
// extensions that need shared_preload_libraries.
func Import(ctx context.Context, source protocol.ImportSource, dataDir string, settings ...string) error {
	err := validate(source)
	if err == nil {
		err = fill(ctx, source, dataDir, settings)
	}
	if err == nil {
		err = settle(ctx, dataDir)
	}
	if err != nil {
		return lineError{errors.Join(ctx.Err(), err), source.Password}
	}
	return nil
}

func fill(ctx context.Context, source protocol.ImportSource, dataDir string, settings []string) error {
	dir, err := os.MkdirTemp("", "import")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	from, err := remoteOf(source, dir)
	if err != nil {
		return err
	}
	server, err := postgres.Start(ctx, "postgres", dataDir, slices.Concat(forLoading, settings)...)
	if err != nil {
		return err
	}
	err = copyAll(ctx, from, server.Address(), slices.Compact(slices.Sorted(slices.Values(source.Databases))))
	return errors.Join(err, server.Stop())
}

func copyAll(ctx context.Context, from remote, address string, names []string) error {
	to, err := openTarget(ctx, address)
	if err != nil {
		return err
	}
	defer func() { _ = to.admin.Close(ctx) }()
	found, err := survey(ctx, from, names, to.major)
	if err != nil {
		return err
	}
	if err := to.createRoles(ctx, found.roles); err != nil {
		return err
	}
	before, err := to.powers(ctx)
	if err != nil {
		return err
	}
	if err := to.copyDatabases(ctx, from, found.databases); err != nil {
		return err
	}
	return to.requirePowers(ctx, before)
}

// settle leaves the directory durable, and fit to start as a standby.
func settle(ctx context.Context, dataDir string) error {
	server, err := postgres.Start(ctx, "postgres", dataDir, append([]string{"fsync=off", "autovacuum=off"}, postgres.LowestLimits...)...)
	if err != nil {
		return err
	}
	if err := server.Stop(); err != nil {
		return err
	}
	_, err = postgres.Output(ctx, "initdb", "--sync-only", "--pgdata="+dataDir)
	return err
}

// lineError suits a condition's message.
type lineError struct {
	cause    error
	password string
}

const maxErrorBytes = 1000

func (e lineError) Unwrap() error { return e.cause }

func (e lineError) Error() string {
	text := e.cause.Error()
	if e.password != "" {
		text = strings.ReplaceAll(text, e.password, "***")
	}
	return postgres.OneLine(text, maxErrorBytes)
}
