package member

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

// CheckPrograms fails unless the image has the major version of this directory.
func (d DataDir) CheckPrograms(ctx context.Context) error {
	bin, err := postgres.BinDir()
	if err != nil {
		return err
	}
	major, err := postgres.Major(ctx, bin)
	if err == nil && major != d.major() {
		return fmt.Errorf("the image has PostgreSQL %d, but the cluster has version %s", major, d.version())
	}
	return err
}

func (d DataDir) initdb(ctx context.Context, encoding, locale string) error {
	return postgres.Initdb(ctx, "initdb", nil, "--pgdata="+string(d), "--username=postgres", "--auth-local=peer", "--auth-host=reject",
		"--data-checksums", "--encoding="+encoding, "--locale="+locale)
}

// prepare makes a stopped primary fit for Patroni, which starts every member as a standby, and needs
// its role before it promotes one.
func (d DataDir) prepare(ctx context.Context, archiveMode string) error {
	prepared, _ := os.ReadDir(d.path("pg_twophase"))
	_, err := postgres.Run(postgres.Alone(ctx, "postgres", string(d), "postgres", append([]string{
		"archive_mode=" + archiveMode, "search_path=pg_catalog", "default_transaction_read_only=off", "wal_log_hints=on",
		"max_prepared_transactions=" + strconv.Itoa(len(prepared)),
	}, postgres.LowestLimits...)...), ownRoles)
	return err
}

// Clone copies another member's database.
func (d DataDir) Clone(ctx context.Context, source string) error {
	return d.build(func(dir string) error {
		if d.walVolume() == "" {
			return DataDir(dir).baseBackup(ctx, source, "--wal-method=stream")
		}
		wal, err := d.newWALDir()
		if err != nil {
			return err
		}
		return DataDir(dir).baseBackup(ctx, source, "--wal-method=stream", "--waldir="+wal)
	})
}

func (d DataDir) baseBackup(ctx context.Context, source string, options ...string) error {
	_, err := postgres.Output(ctx, "pg_basebackup", append(options, "--pgdata="+string(d), "--dbname="+source, "--checkpoint=fast", "--no-password")...)
	return err
}

func (d DataDir) build(fill func(dir string) error) error {
	return d.resume(func(partial string) error {
		if err := DataDir(partial).remove(); err != nil {
			return err
		}
		if err := fill(partial); err != nil {
			return errors.Join(err, DataDir(partial).remove())
		}
		return nil
	})
}

// resume is build for work that can go on from what a failed attempt has left.
func (d DataDir) resume(fill func(dir string) error) error {
	if !d.isAbsent() {
		return fmt.Errorf("%s is not empty", d)
	}
	partial := string(d) + partialSuffix
	if err := fill(partial); err != nil {
		return err
	}
	if err := os.Remove(string(d)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(partial, string(d)); err != nil {
		return err
	}
	return postgres.Sync(d.volume())
}

// restoreMode undoes what the kubelet does for fsGroup: PostgreSQL refuses a directory that its group can write.
func (d DataDir) restoreMode() error {
	if err := os.Chmod(string(d), 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the data must belong to uid %d, which this member runs under: %w", os.Getuid(), err)
	}
	return nil
}
