package pgbackrest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Restore makes dir, which must be absent, a cleanly stopped primary in the target's state, on a
// timeline that the repository does not have. It returns the backup that it began with, and only
// reads the repository. After a failure dir is absent again. postmaster is that major version's program.
//
// The new timeline's WAL waits in dir for the archiver. A server with archive_mode=off would discard it.
func (c *Client) Restore(ctx context.Context, dir string, target Target, postmaster string, major int) (Backup, error) {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(dir) {
		return Backup{}, fmt.Errorf("a restore needs an absolute path that does not exist, not %q", dir)
	}
	p, err := c.plan(ctx, target, major)
	if err != nil {
		return Backup{}, err
	}
	if err := c.carryOut(ctx, p, dir, postmaster); err != nil {
		_ = os.RemoveAll(dir)
		return Backup{}, err
	}
	return p.backup, nil
}

func (c *Client) carryOut(ctx context.Context, p plan, dir, postmaster string) error {
	// With this type pgBackRest leaves the choice of timeline alone. The target it writes is removed below.
	if _, err := c.work(ctx, "restore", "--pg1-path="+dir, "--set="+p.backup.Label, "--type=immediate"); err != nil {
		return err
	}
	if err := forgetSource(dir); err != nil {
		return err
	}
	placeholders, err := reserveTimelines(p, dir)
	if err != nil {
		return err
	}
	log, err := c.replay(ctx, p, dir, postmaster)
	if err != nil {
		return err
	}
	for _, path := range placeholders {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return conclude(p, dir, log)
}

var sourceSetting = regexp.MustCompile(`(?im)^\s*(#.*pgBackRest|(recovery_target\w*|recovery_end_command|recovery_min_apply_delay|` +
	`restore_command|archive_(mode|command|library|cleanup_command)|primary_(conninfo|slot_name))\b).*\n?`)

// forgetSource removes the settings that pgBackRest added, and those that tie the data to the cluster it came from.
func forgetSource(dir string) error {
	auto := filepath.Join(dir, "postgresql.auto.conf")
	settings, err := os.ReadFile(auto)
	if err != nil {
		return err
	}
	if err := postgres.WriteFile(auto, sourceSetting.ReplaceAllString(string(settings), "")); err != nil {
		return err
	}
	if err := postgres.WriteFile(filepath.Join(dir, "postgresql.conf"), ""); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, "patroni.dynamic.json"))
}

// reserveTimelines stands in for history files that the archive lacks. PostgreSQL takes the first number that has none.
func reserveTimelines(p plan, dir string) (placeholders []string, err error) {
	for timeline := p.lineage.tip().timeline + 1; timeline <= p.newest; timeline++ {
		if !p.archive.histories[timeline] {
			path := filepath.Join(dir, "pg_wal", historyName(timeline))
			if err := os.WriteFile(path, nil, 0o600); err != nil {
				return nil, err
			}
			placeholders = append(placeholders, path)
		}
	}
	return placeholders, nil
}

var selectedTimeline = regexp.MustCompile(`(?m)^LOG:  selected new timeline ID: (\d+)$`)

// conclude checks where recovery ended, and marks the new timeline as a restore's.
func conclude(p plan, dir, log string) error {
	var timeline uint32
	if _, err := fmt.Sscan(lastMatch(selectedTimeline, log), &timeline); err != nil || timeline <= p.newest {
		return fmt.Errorf("recovery ended on timeline %d, but the repository already has %d", timeline, p.newest)
	}
	path := filepath.Join(dir, "pg_wal", historyName(timeline))
	history, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	l, err := parseHistory(timeline, string(history))
	if err != nil {
		return err
	}
	if err := p.verify(l.tip().begin, log); err != nil {
		return err
	}
	return postgres.WriteFile(path, strings.TrimSpace(string(history))+restoreMark+time.Now().UTC().Format(time.RFC3339Nano)+"\n")
}
