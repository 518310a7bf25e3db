package member

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/start"
)

// Inspect says what the volume holds, without changing it. PostgreSQL must not be running.
func (d DataDir) Inspect(ctx context.Context) start.Report {
	inspect := d.inspectData
	if d.isAbsent() {
		inspect = d.inspectVolume
	}
	report, err := inspect(ctx)
	if err != nil {
		return start.Report{Content: start.Unreadable, Problem: err.Error()}
	}
	return report
}

// inspectVolume calls a volume empty only if nothing on it could be somebody's data.
func (d DataDir) inspectVolume(context.Context) (start.Report, error) {
	entries, err := os.ReadDir(filepath.Dir(string(d)))
	for _, entry := range entries {
		name := entry.Name()
		if name != "lost+found" && name != d.version() && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, partialSuffix) {
			return start.Report{}, fmt.Errorf("it holds %q, and no data of version %s", name, d.version())
		}
	}
	return start.Report{Content: start.Empty}, err
}

func (d DataDir) inspectData(ctx context.Context) (start.Report, error) {
	control, err := d.readControl(ctx)
	if err != nil {
		return start.Report{}, err
	}
	timeline, lastRecord, err := d.endOfWAL(ctx, control.segmentSize)
	if err != nil {
		return start.Report{}, err
	}
	if lastRecord < control.checkpoint {
		return start.Report{}, errors.New("its WAL ends before its last checkpoint")
	}
	return start.Report{
		Content: start.Data, SystemID: control.systemID, Timeline: timeline, LastRecord: lastRecord, WasPrimary: control.wasPrimary,
	}, nil
}

type control struct {
	systemID                string
	checkpoint, segmentSize uint64
	wasPrimary              bool
}

func (d DataDir) readControl(ctx context.Context) (control, error) {
	output, err := run(ctx, "pg_controldata", "--pgdata="+string(d))
	if err != nil {
		return control{}, err
	}
	values := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(line, ":")
		values[name] = strings.TrimSpace(value)
	}
	checkpoint, checkpointErr := parseLSN(values["Latest checkpoint location"])
	segmentSize, sizeErr := strconv.ParseUint(values["Bytes per WAL segment"], 10, 32)
	if checkpointErr != nil || sizeErr != nil || segmentSize == 0 {
		return control{}, errors.New("its pg_control is damaged")
	}
	return control{
		systemID:    values["Database system identifier"],
		checkpoint:  checkpoint,
		segmentSize: segmentSize,
		wasPrimary:  slices.Contains([]string{"in production", "shutting down", "shut down"}, values["Database cluster state"]),
	}, nil
}

var recordPosition = regexp.MustCompile(`^rmgr: .*? lsn: ([0-9A-F]+/[0-9A-F]+),`)

// endOfWAL finds the last whole record of the highest timeline. After a crash, pg_control knows neither.
func (d DataDir) endOfWAL(ctx context.Context, segmentSize uint64) (timeline uint32, lastRecord uint64, err error) {
	entries, err := os.ReadDir(d.path("pg_wal"))
	if err != nil {
		return 0, 0, err
	}
	// The names of segments sort by timeline, then by position.
	for _, entry := range slices.Backward(entries) {
		var high, low uint64
		if _, err := fmt.Sscanf(entry.Name(), "%08X%08X%08X\n", &timeline, &high, &low); err != nil {
			continue
		}
		position := high<<32 + low*segmentSize
		written, err := isWrittenFor(d.path("pg_wal", entry.Name()), position)
		if err != nil {
			return 0, 0, err
		}
		if !written {
			continue
		}
		// pg_waldump always ends in an error, at the end of the WAL. Its last record is the answer.
		records, _ := run(ctx, "pg_waldump", "--path="+d.path("pg_wal"), fmt.Sprintf("--timeline=%d", timeline),
			fmt.Sprintf("--start=%X/%X", position>>32, position&0xFFFFFFFF))
		last := ""
		for line := range strings.Lines(records) {
			if found := recordPosition.FindStringSubmatch(line); found != nil {
				last = found[1]
			}
		}
		if last != "" || ctx.Err() != nil {
			lastRecord, err = parseLSN(last)
			return timeline, lastRecord, errors.Join(ctx.Err(), err)
		}
	}
	return 0, 0, errors.New("it holds no WAL record that pg_waldump can read")
}

// isWrittenFor tells a segment in use from one that was recycled or zeroed for the future, by the
// address in the header of its first page.
func isWrittenFor(segment string, position uint64) (bool, error) {
	file, err := os.Open(segment)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	var header struct{ MagicAndTimeline, Address uint64 }
	if err := binary.Read(file, binary.NativeEndian, &header); err != nil && !errors.Is(err, io.EOF) {
		return false, fmt.Errorf("reading %s: %w", segment, err)
	}
	return header.Address == position, nil
}

func parseLSN(text string) (uint64, error) {
	var high, low uint64
	if _, err := fmt.Sscanf(text, "%X/%X", &high, &low); err != nil {
		return 0, fmt.Errorf("reading the WAL position %q: %w", text, err)
	}
	return high<<32 | low, nil
}
