package member

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// DataDir is the path of a data directory. Its name is the major version, and its parent the volume.
type DataDir string

// A data directory is built under this suffix, so that an interruption leaves none rather than half of one.
const partialSuffix = ".partial"

func (d DataDir) path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

func (d DataDir) version() string { return filepath.Base(string(d)) }

func (d DataDir) major() int {
	major, _ := strconv.Atoi(d.version())
	return major
}

// isAbsent is false for a directory that cannot be read.
func (d DataDir) isAbsent() bool {
	entries, err := os.ReadDir(string(d))
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

// takesConnections reads what pg_ctl does: the eighth line of the pid file. A crash leaves that as it was.
func (d DataDir) takesConnections() bool {
	lines := strings.Split(d.marked("postmaster.pid"), "\n")
	return len(lines) >= 8 && strings.HasPrefix(lines[7], "ready")
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// CheckPrograms fails unless the image has the major version of this directory.
func (d DataDir) CheckPrograms(ctx context.Context) error {
	output, err := postgres.Output(ctx, "postgres", "--version")
	if err != nil {
		return fmt.Errorf("the image must have PostgreSQL's programs on its PATH: %w", err)
	}
	if found := majorVersion.FindStringSubmatch(output); found == nil || found[1] != d.version() {
		return fmt.Errorf("the image has %s, but the cluster has version %s", strings.TrimSpace(output), d.version())
	}
	return nil
}

func (d DataDir) initdb(ctx context.Context, encoding, locale string) error {
	return postgres.Initdb(ctx, "initdb", nil, "--pgdata="+string(d), "--username=postgres", "--auth-local=peer", "--auth-host=reject",
		"--data-checksums", "--encoding="+encoding, "--locale="+locale)
}

// prepare makes a stopped primary fit for Patroni, which starts every member as a standby, and needs
// its role before it promotes one. A standby cannot go below the limits that its directory last ran
// with, so these are the lowest.
func (d DataDir) prepare(ctx context.Context, archiveMode string) error {
	prepared, _ := os.ReadDir(d.path("pg_twophase"))
	_, err := postgres.Feed(ctx, ownRoles, "postgres", "--single", "-j", "-D", string(d), "--exit_on_error=on", "--archive_mode="+archiveMode,
		"--search_path=pg_catalog", "--default_transaction_read_only=off", "--wal_log_hints=on", "--"+postgres.NoHugePages,
		"--max_connections=25", "--max_wal_senders=3", "--max_worker_processes=2", "--max_locks_per_transaction=32",
		"--max_prepared_transactions="+strconv.Itoa(len(prepared)), "postgres")
	return err
}

// Clone copies another member's database.
func (d DataDir) Clone(ctx context.Context, source string) error {
	return d.build(func(dir string) error {
		_, err := postgres.Output(ctx, "pg_basebackup", "--pgdata="+dir, "--dbname="+source, "--wal-method=stream", "--checkpoint=fast", "--no-password")
		return err
	})
}

func (d DataDir) build(fill func(dir string) error) error {
	if !d.isAbsent() {
		return fmt.Errorf("%s is not empty", d)
	}
	partial := string(d) + partialSuffix
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	if err := os.Remove(string(d)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(partial, string(d)); err != nil {
		return err
	}
	return syncDir(filepath.Dir(string(d)))
}

// restoreMode undoes what the kubelet does for fsGroup: PostgreSQL refuses a directory that its group can write.
func (d DataDir) restoreMode() error {
	if err := os.Chmod(string(d), 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the data must belong to uid %d, which this member runs under: %w", os.Getuid(), err)
	}
	return nil
}
