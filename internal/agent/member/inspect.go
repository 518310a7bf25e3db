package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Inspect says what the volume holds, without changing it. PostgreSQL must not be running.
func (d DataDir) Inspect(ctx context.Context) protocol.VolumeReport {
	inspect := d.inspectData
	if d.isAbsent() {
		inspect = d.inspectVolume
	}
	report, err := inspect(ctx)
	if err != nil {
		return protocol.VolumeReport{Content: protocol.VolumeUnreadable, Problem: err.Error()}
	}
	return report
}

// inspectVolume calls a volume empty only if nothing on it could be somebody's data.
func (d DataDir) inspectVolume(context.Context) (protocol.VolumeReport, error) {
	entries, err := os.ReadDir(d.volume())
	for _, entry := range entries {
		name := entry.Name()
		if name != "lost+found" && name != divergedDir && name != d.version() && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, partialSuffix) {
			return protocol.VolumeReport{}, fmt.Errorf("it holds %q, and no data of version %s", name, d.version())
		}
	}
	return protocol.VolumeReport{Content: protocol.VolumeEmpty}, err
}

func (d DataDir) inspectData(ctx context.Context) (protocol.VolumeReport, error) {
	control, err := d.readControl(ctx)
	if err != nil {
		return protocol.VolumeReport{}, err
	}
	timeline, lastRecord, err := d.endOfWAL(ctx, control.SegmentSize())
	checkpoint, checkpointErr := postgres.ParseLSN(control["Latest checkpoint location"])
	if err := cmp.Or(err, checkpointErr); err != nil {
		return protocol.VolumeReport{}, err
	}
	if lastRecord < checkpoint {
		return protocol.VolumeReport{}, errors.New("its WAL ends before its last checkpoint")
	}
	// A clone that never ran still has the state of its source.
	wasPrimary := !d.has("backup_label") && slices.Contains([]string{"in production", "shutting down", "shut down"}, control.State())
	return protocol.VolumeReport{Content: protocol.VolumeData, SystemID: control.SystemID(), Timeline: timeline, LastRecord: lastRecord, WasPrimary: wasPrimary}, nil
}

func (d DataDir) readControl(ctx context.Context) (postgres.Control, error) {
	return postgres.ReadControl(ctx, "pg_controldata", string(d))
}
