package member

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pgsteady/pgsteady/internal/pgbackrest"
)

// contents are the bytes that the files on a member's volumes take. They are read from the files, since PostgreSQL may be down.
type contents struct {
	// copied is the data directory less its WAL, or what there is of it so far.
	copied, temporary, old  int64
	wal, unarchived, oldWAL int64
	// slot is the one that holds the most WAL, and held how much.
	slot string
	held int64

	hasCauses bool
	at        time.Time
	// used is what the volumes had in use at that time.
	used int64
}

// isOld spares a volume at rest the walk over its files.
func (c contents) isOld(used int64, isFilling bool) bool {
	age := time.Since(c.at)
	return max(used-c.used, c.used-used) > max(c.copied/20, leastRoom) || isFilling && (!c.hasCauses || age > 10*time.Second) || age > 10*time.Minute
}

const readLargestSlot = `
SELECT slot_name::text, (CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn)::bigint
FROM pg_replication_slots WHERE restart_lsn IS NOT NULL ORDER BY restart_lsn LIMIT 1`

func (d DataDir) contents(ctx context.Context, used int64, withCauses bool) contents {
	if d.isAbsent() {
		d += partialSuffix
	}
	c := contents{copied: d.size(), hasCauses: withCauses, at: time.Now(), used: used}
	if !withCauses {
		return c
	}
	c.temporary, c.wal = sizeOf(d.path("base", "pgsql_tmp")), sizeOf(cmp.Or(d.linkedWAL(), d.path("pg_wal")))+sizeOf(d.backlog())
	c.old, c.unarchived = sizeOf(d.volume(), string(d), d.backlog(), filepath.Join(d.volume(), reserveFile)), d.unarchived()
	if linked := d.linkedWAL(); linked != "" {
		c.oldWAL = sizeOf(d.walVolume(), linked, filepath.Join(d.walVolume(), reserveFile))
	}
	if d.takesConnections() {
		_ = query(ctx, readLargestSlot, &c.slot, &c.held) // Without an answer, it is just WAL.
	}
	return c
}

func (d DataDir) unarchived() int64 {
	names, _ := pgbackrest.Unarchived(string(d))
	bytes := sizeOf(d.backlog())
	for _, name := range names {
		bytes += sizeOf(d.path("pg_wal", name))
	}
	return bytes
}

// sizeOf follows no link, and skips what goes away meanwhile.
func sizeOf(root string, without ...string) (bytes int64) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && slices.Contains(without, path) && entry.IsDir():
			return filepath.SkipDir
		case err == nil && !slices.Contains(without, path) && entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

type share struct {
	name  string
	bytes int64
}

func (c contents) onDataVolume(used int64, hasWAL bool) string {
	shares := []share{{"tables and indexes", c.copied}, {"temporary files", c.temporary}, {"files beside the data directory", c.old}}
	if hasWAL {
		shares = append(shares, c.walShares()...)
	}
	return describeShares(shares, used)
}

func (c contents) onWALVolume(used int64) string {
	return describeShares(append(c.walShares(), share{"the WAL of other data directories", c.oldWAL}), used)
}

// walShares blames each byte on the one that reaches back furthest, since only its end frees any.
func (c contents) walShares() []share {
	holder := share{"WAL that has yet to be archived", min(c.unarchived, c.wal)}
	if c.held > c.unarchived {
		holder = share{"WAL that the slot " + c.slot + " holds", min(c.held, c.wal)}
	}
	return []share{holder, {"WAL", c.wal - holder.bytes}}
}

// describeShares rounds to tenths of what is used, and leaves out what has less.
func describeShares(shares []share, used int64) string {
	rest := share{"other files", used}
	for _, each := range shares {
		rest.bytes -= each.bytes
	}
	shares = append(shares, rest)
	slices.SortStableFunc(shares, func(a, b share) int { return cmp.Compare(b.bytes, a.bytes) })
	var phrases []string
	for _, each := range shares {
		if each.bytes*10 >= used && used > 0 {
			phrases = append(phrases, fmt.Sprintf("%d%% %s", min((each.bytes*10+used/2)/used*10, 100), each.name))
		}
	}
	return strings.Join(phrases, ", ")
}
