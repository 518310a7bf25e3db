package member

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	entries, err := os.ReadDir(filepath.Dir(string(d)))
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
	timeline, lastRecord, err := d.endOfWAL(ctx, control.segmentSize)
	if err != nil {
		return protocol.VolumeReport{}, err
	}
	if lastRecord < control.checkpoint {
		return protocol.VolumeReport{}, errors.New("its WAL ends before its last checkpoint")
	}
	return protocol.VolumeReport{
		Content: protocol.VolumeData, SystemID: control.systemID, Timeline: timeline, LastRecord: lastRecord, WasPrimary: control.wasPrimary,
	}, nil
}

type control struct {
	systemID                string
	checkpoint, segmentSize uint64
	wasPrimary              bool
	inProduction            bool
	// limits are the settings below which a standby cannot go.
	limits []string
}

var primaryStates = []string{"in production", "shutting down", "shut down"}

func (d DataDir) readControl(ctx context.Context) (control, error) {
	// A wrong checksum gives only a warning, on a stream that depends on the version.
	printed, err := postgres.Command(ctx, "pg_controldata", "--pgdata="+string(d)).CombinedOutput()
	output := string(printed)
	if err != nil {
		return control{}, postgres.Failure("pg_controldata", err, output)
	}
	values := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(line, ":")
		values[name] = strings.TrimSpace(value)
	}
	checkpoint, checkpointErr := parseLSN(values["Latest checkpoint location"])
	segmentSize, sizeErr := strconv.ParseUint(values["Bytes per WAL segment"], 10, 32)
	if checkpointErr != nil || sizeErr != nil || segmentSize == 0 || strings.Contains(output, "CRC checksum") {
		return control{}, errors.New("its pg_control is damaged")
	}
	// A clone that never ran still has the state of its source.
	_, labelErr := os.Stat(d.path("backup_label"))
	return control{
		systemID:     values["Database system identifier"],
		checkpoint:   checkpoint,
		segmentSize:  segmentSize,
		wasPrimary:   labelErr != nil && slices.Contains(primaryStates, values["Database cluster state"]),
		inProduction: values["Database cluster state"] == "in production",
		limits: []string{
			"max_connections=" + values["max_connections setting"], "max_worker_processes=" + values["max_worker_processes setting"],
			"max_wal_senders=" + values["max_wal_senders setting"], "max_prepared_transactions=" + values["max_prepared_xacts setting"],
			"max_locks_per_transaction=" + values["max_locks_per_xact setting"],
		},
	}, nil
}

func parseLSN(text string) (uint64, error) {
	var high, low uint64
	if _, err := fmt.Sscanf(text, "%X/%X", &high, &low); err != nil {
		return 0, fmt.Errorf("reading the WAL position %q: %w", text, err)
	}
	return high<<32 | low, nil
}
