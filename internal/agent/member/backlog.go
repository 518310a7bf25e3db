package member

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A primary that hands over while archiving lags has WAL that its successor may no longer have. As a replica
// it archives nothing, and PostgreSQL removes those files. So they are moved to this directory on their volume.
const backlogDir = ".backlog"

func (d DataDir) backlog() string {
	return filepath.Join(cmp.Or(d.walVolume(), d.volume()), backlogDir)
}

// saveBacklog is for a member that no longer leads, and whose server may be running.
func (d DataDir) saveBacklog(ctx context.Context) error {
	names, _ := pgbackrest.Unarchived(string(d))
	if len(names) == 0 || readConfig[protocol.BackupConfig](protocol.BackupsFile) == nil {
		return nil
	}
	control, err := d.readControl(ctx)
	if err := cmp.Or(err, os.MkdirAll(d.backlog(), 0o700)); err != nil {
		return err
	}
	for _, name := range names {
		from, to := d.path("pg_wal", name), filepath.Join(d.backlog(), name)
		// Moving needs no room, but recovery and a rewind read from the last checkpoint on.
		if len(name) == 24 && name < control["Latest checkpoint's REDO WAL file"] && d.isStandby() && (d.walVolume() == "" || d.linkedWAL() != "") {
			err = os.Rename(from, to)
		} else if err = postgres.CopyFile(from, to+partialSuffix, 0o600); err == nil {
			err = cmp.Or(postgres.Sync(to+partialSuffix), os.Rename(to+partialSuffix, to))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		status := d.path("pg_wal", "archive_status", name)
		if err := cmp.Or(postgres.Sync(d.backlog()), os.Rename(status+".ready", status+".done")); err != nil {
			return err
		}
	}
	return nil
}

func (a *agent) archiveBacklog(ctx context.Context, repository *pgbackrest.Client) {
	var pushed time.Time
	report := func(unarchived bool) { a.status.update(func(b *protocol.InstanceStatus) { b.Unarchived = unarchived }) }
	defer report(false)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		report(a.data.isStandby() && a.data.unarchived() > 0)
		var err error
		// Every member starts as a standby, and one that is promoted again archives by itself.
		if status := patroni.StatusOf(a.self.get()); status.Streaming() && !status.Leads() && a.data.isStandby() {
			err = a.data.saveBacklog(ctx)
		}
		if files, _ := filepath.Glob(filepath.Join(a.data.backlog(), "*")); len(files) > 0 && time.Since(pushed) > 2*leaseRetry {
			err, pushed = errors.Join(err, a.pushBacklog(ctx, repository, files)), time.Now()
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot archive the WAL that is left from leading", "error", err)
		}
	}, 250*time.Millisecond)
}

func (a *agent) pushBacklog(ctx context.Context, repository *pgbackrest.Client, files []string) error {
	for _, file := range files {
		if !strings.HasSuffix(file, partialSuffix) {
			if err := repository.Holds(ctx, a.data.identity()); err != nil {
				return err
			}
			if err := repository.Push(ctx, file); err != nil {
				return err
			}
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return nil
}
