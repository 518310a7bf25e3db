package member

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Where a rebuild puts the old data directory.
const (
	// The primary or the repository has all that it holds, so it goes once the member serves again.
	supersededSuffix = ".superseded"
	// It may hold the only copy of some commits, so only a person removes it.
	keptSuffix = ".kept"
)

// Lineage is the way that the primary's data has come.
type Lineage struct {
	SystemID string
	Timeline uint32
	// Position is the end of its WAL.
	Position uint64
	// History is the timeline's history file: for each earlier timeline, where it was left.
	History string
}

// Includes reports whether the primary has every commit that a volume holds.
func (l Lineage) Includes(volume protocol.VolumeReport) bool {
	if volume.Content != protocol.VolumeData || volume.SystemID != l.SystemID {
		return false
	}
	if volume.Timeline == l.Timeline {
		return !volume.WasPrimary && volume.LastRecord < l.Position
	}
	for line := range strings.Lines(l.History) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == strconv.Itoa(int(volume.Timeline)) {
			left, err := postgres.ParseLSN(fields[1])
			return err == nil && volume.LastRecord < left
		}
	}
	return false
}

// There is no row until the primary's first checkpoint, before which no replica can be rewound.
const readLineage = `
SELECT system_identifier::text, timeline_id, (pg_current_wal_flush_lsn() - '0/0')::bigint, CASE WHEN timeline_id = 1 THEN ''
	ELSE convert_from(pg_read_binary_file('pg_wal/' || left(redo_wal_file, 8) || '.history'), 'SQL_ASCII') END
FROM pg_control_system(), pg_control_checkpoint()
WHERE left(redo_wal_file, 8) = left(pg_walfile_name(pg_current_wal_lsn()), 8)`

// askPrimary connects as a replica does, so it fails where a clone would.
func (a *agent) askPrimary(ctx context.Context) (lineage Lineage, err error) {
	err = queryOnce(ctx, a.primary(), readLineage, &lineage.SystemID, &lineage.Timeline, &lineage.Position, &lineage.History)
	return lineage, err
}

// primary is how a member logs in to whoever leads.
func (a *agent) primary() string {
	return "host=" + a.cluster + "-rw user=pgsteady_replication dbname=postgres replication=database " + inpod.Login
}

// rebuild leaves the data directory absent, so that Patroni clones the primary. PostgreSQL must not be running.
func (a *agent) rebuild(ctx context.Context) error {
	// Its processes may have been killed just now.
	if wait.PollUntilContextTimeout(ctx, glance, retryDelay, true, func(context.Context) (bool, error) { return len(a.data.server()) == 0, nil }) != nil {
		return errors.New("a process of PostgreSQL is still running")
	}
	if a.data.isAbsent() {
		return nil // The container ended before it had removed the order.
	}
	lineage, err := a.askPrimary(ctx)
	if err != nil {
		return fmt.Errorf("asking the primary: %w", err)
	}
	superseded := lineage.Includes(a.data.Inspect(ctx))
	if superseded {
		if err := a.data.saveBacklog(ctx); err != nil {
			slog.Warn("cannot save the WAL that has yet to be archived", "error", err)
		}
	}
	err = a.data.SetAside(superseded)
	if errors.Is(err, errNeedsPerson) {
		a.status.update(func(b *protocol.InstanceStatus) { b.CannotRebuild = err.Error() })
	}
	return err
}

var errNeedsPerson = errors.New("its data may hold commits that the primary lacks")

// SetAside moves the data directory out of the way. It deletes it only if it is superseded, and
// leaves no room for a clone.
func (d DataDir) SetAside(superseded bool) error {
	if err := (d + supersededSuffix).remove(); err != nil {
		return err
	}
	fits, err := d.hasRoomForCopy()
	if err != nil {
		return err
	}
	target := string(d) + supersededSuffix
	switch {
	case superseded:
	case d.kept() != "":
		return fmt.Errorf("%w, and %s is still there from an earlier rebuild; remove that, and delete the pod", errNeedsPerson, d.kept())
	case !fits:
		return fmt.Errorf("%w, and the volume has no room for a second copy; enlarge it and delete the pod, or delete the claim too", errNeedsPerson)
	default:
		target = string(d) + keptSuffix
	}
	slog.Info("setting the data aside", "path", target)
	if err := os.Rename(string(d), target); err != nil || fits {
		return err
	}
	return DataDir(target).remove()
}

// removeLeftovers is for a member that serves.
func (a *agent) removeLeftovers() {
	if a.data.removeSuperseded(); a.data.linkedWAL() != "" && a.building.TryLock() {
		defer a.building.Unlock()
		if err := a.data.removeUnlinkedWAL(); err != nil {
			slog.Warn("cannot remove WAL that belongs to no data", "error", err)
		}
	}
}

func (d DataDir) removeSuperseded() {
	if err := (d + supersededSuffix).remove(); err != nil {
		slog.Warn("cannot remove the data that was superseded", "error", err)
	}
}

func (d DataDir) kept() string {
	found, _ := filepath.Glob(string(d) + keptSuffix + "*")
	return strings.Join(found, " and ")
}
