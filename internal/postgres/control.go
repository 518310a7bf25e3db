package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// LowestLimits are for the last run of a directory before it starts as a standby, which cannot go below those of that run.
var LowestLimits = []string{"max_connections=25", "max_wal_senders=3", "max_worker_processes=2", "max_locks_per_transaction=32"}

// Control has the fields that pg_controldata prints.
type Control map[string]string

// ReadControl runs that program on a data directory.
func ReadControl(ctx context.Context, program, data string) (Control, error) {
	// A wrong checksum gives only a warning, on a stream that depends on the version.
	printed, err := Command(ctx, program, "--pgdata="+data).CombinedOutput()
	if err != nil {
		return nil, Failure("pg_controldata", err, string(printed))
	}
	control := Control{}
	for line := range strings.Lines(string(printed)) {
		name, value, _ := strings.Cut(line, ":")
		control[name] = strings.TrimSpace(value)
	}
	if control.SystemID() == "" || control.SegmentSize() == 0 || strings.Contains(string(printed), "CRC checksum") {
		return nil, errors.New("its pg_control is damaged")
	}
	return control, nil
}

// SystemID is the same for all copies of a database.
func (c Control) SystemID() string { return c["Database system identifier"] }

// State is "in production", "shut down" or the like.
func (c Control) State() string { return c["Database cluster state"] }

// SegmentSize is the size of a file of WAL.
func (c Control) SegmentSize() uint64 {
	size, _ := strconv.ParseUint(c["Bytes per WAL segment"], 10, 32)
	return size
}

// Settings are those that the WAL was written with, each as "name=value". Recovery cannot go below them.
func (c Control) Settings() (settings []string) {
	for _, name := range []string{"wal_level", "max_connections", "max_worker_processes", "max_wal_senders", "max_prepared_xacts", "max_locks_per_xact", "track_commit_timestamp"} {
		settings = append(settings, strings.Replace(name, "_xact", "_transaction", 1)+"="+c[name+" setting"])
	}
	return settings
}

// ParseLSN reads a position in the WAL.
func ParseLSN(text string) (uint64, error) {
	var high, low uint32
	if _, err := fmt.Sscanf(text, "%X/%X", &high, &low); err != nil {
		return 0, fmt.Errorf("reading the WAL position %q: %w", text, err)
	}
	return uint64(high)<<32 | uint64(low), nil
}
