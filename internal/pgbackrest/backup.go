package pgbackrest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// Type is what a backup holds: everything, the changes since the last full backup, or those since the last of any type.
type Type string

// The types of backups, as pgBackRest spells them.
const (
	Full         Type = "full"
	Differential Type = "diff"
	Incremental  Type = "incr"
)

// NameAnnotation gives a backup a name by which Restore finds it.
const NameAnnotation = "pgsteady-name"

// Backup is a finished backup.
type Backup struct {
	Label       string
	Type        Type
	Start, Stop time.Time
	// Size is that of the database, and StoredSize what this backup added to the repository, in bytes.
	Size, StoredSize int64
	Annotations      map[string]string
	// Current is false for a backup from before a major upgrade.
	Current bool
	// Abandoned means that a restore or a failover went back to before its end. It can still be restored.
	Abandoned bool

	database database
	first    segment
	from, to lsn
}

// earliestTarget is the first time that surely follows the backup's end: Stop is rounded down.
func (b Backup) earliestTarget() time.Time { return b.Stop.Add(time.Second) }

// Backup backs the primary up, and then expires all but the newest keepFull full backups, with what
// depends on them. Archiving must be enabled. Without a full backup to build on, it takes a full one.
func (c *Client) Backup(ctx context.Context, kind Type, keepFull int, annotations map[string]string) (Backup, error) {
	args, err := backupArguments(kind, keepFull, annotations)
	if err != nil {
		return Backup{}, err
	}
	// This fails sooner than the backup would.
	if _, err := c.list(ctx); err != nil {
		return Backup{}, err
	}
	if _, err := c.work(ctx, args...); err != nil {
		return Backup{}, err
	}
	k, err := c.readCatalog(ctx)
	if err != nil {
		return Backup{}, err
	}
	if len(k.backups) == 0 {
		return Backup{}, errors.New("the repository does not list the backup that was just taken")
	}
	return k.backups[len(k.backups)-1], nil
}

func backupArguments(kind Type, keepFull int, annotations map[string]string) ([]string, error) {
	if kind != Full && kind != Differential && kind != Incremental {
		return nil, fmt.Errorf("a backup's type must be full, diff or incr, not %q", kind)
	}
	if keepFull < 1 {
		return nil, errors.New("at least one full backup must be kept")
	}
	args := []string{"backup", "--type=" + string(kind), "--repo1-retention-full=" + strconv.Itoa(keepFull)}
	for key, value := range annotations {
		if err := validateText("its value", value); err != nil || value == "" || !plainName.MatchString(key) {
			return nil, fmt.Errorf("the annotation %q: %w", key, cmp.Or(err, errors.New("it needs a plain name and a value")))
		}
		args = append(args, "--annotation="+key+"="+value)
	}
	return args, nil
}
