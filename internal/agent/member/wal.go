package member

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// segment is a file of WAL that is in use.
type segment struct {
	name     string
	timeline uint32
	position uint64
}

// segments are sorted by timeline, then by position, as their names are.
func (d DataDir) segments(size uint64) (inUse []segment, err error) {
	entries, err := os.ReadDir(d.path("pg_wal"))
	for _, entry := range entries {
		s := segment{name: entry.Name()}
		var high, low uint64
		if _, err := fmt.Sscanf(s.name, "%08X%08X%08X\n", &s.timeline, &high, &low); err != nil {
			continue
		}
		s.position = high<<32 + low*size
		if written, err := isWrittenFor(d.path("pg_wal", s.name), s.position); err != nil {
			return nil, err
		} else if written {
			inUse = append(inUse, s)
		}
	}
	return inUse, err
}

// endOfWAL finds the last whole record of the highest timeline. After a crash, pg_control knows neither.
func (d DataDir) endOfWAL(ctx context.Context, segmentSize uint64) (timeline uint32, lastRecord uint64, err error) {
	segments, err := d.segments(segmentSize)
	if err != nil {
		return 0, 0, err
	}
	lastSegment := map[uint32]string{}
	for _, s := range slices.Backward(segments) {
		if lastSegment[s.timeline] == "" {
			lastSegment[s.timeline] = s.name
		}
		// A segment may hold only the tail of a record that starts in an earlier one.
		if lastRecord, err = d.lastRecordIn(ctx, s.name, lastSegment[s.timeline]); lastRecord != 0 || err != nil {
			return s.timeline, lastRecord, err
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

// lastRecordIn returns zero if these segments hold no whole record. They are named, because
// pg_waldump would otherwise take their size from any file, and fail on a zeroed one.
func (d DataDir) lastRecordIn(ctx context.Context, first, last string, filters ...string) (uint64, error) {
	dump := postgres.Command(ctx, "pg_waldump", append(filters, "--path="+d.path("pg_wal"), first, last)...)
	var complaints strings.Builder
	dump.Stderr = &complaints
	output, err := dump.StdoutPipe()
	if err == nil {
		err = dump.Start()
	}
	if err != nil {
		return 0, fmt.Errorf("starting pg_waldump: %w", err)
	}
	position, readErr := lastPosition(output)
	err = dump.Wait()
	// Status 1 is how it meets the end of the WAL. After any other failure, records may be missing.
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return 0, postgres.Failure("pg_waldump", err, complaints.String())
	}
	if readErr != nil || position == "" {
		return 0, readErr
	}
	return postgres.ParseLSN(position)
}

// lastPosition keeps one line at a time: the dump of a segment can exceed a small member's memory.
func lastPosition(dump io.Reader) (position string, err error) {
	lines := bufio.NewReader(dump)
	for err == nil {
		var line []byte
		line, err = lines.ReadBytes('\n')
		if _, rest, found := bytes.Cut(line, []byte(" lsn: ")); found && bytes.HasPrefix(line, []byte("rmgr: ")) {
			text, _, _ := bytes.Cut(rest, []byte(","))
			position = string(text)
		}
	}
	if errors.Is(err, io.EOF) {
		return position, nil
	}
	return "", fmt.Errorf("reading from pg_waldump: %w", err)
}
