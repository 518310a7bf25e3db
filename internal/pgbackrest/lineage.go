package pgbackrest

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// restoreMark, with a time, ends the entry that Restore adds to a history file. Later timelines inherit it.
// Nothing else tells until when the timeline that a restore abandoned was the live one.
const restoreMark = "; restored by pgsteady at "

// losslessMark precedes that if every commit of the abandoned timeline was archived.
const losslessMark = "; all before it is archived"

const endless = lsn(math.MaxUint64)

// A stretch is the part of a timeline that its descendants share.
type stretch struct {
	timeline   uint32
	begin, end lsn
}

// A lineage is a timeline and its ancestors.
type lineage struct {
	// stretches are oldest first.
	stretches []stretch
	// restored is when the last restore on it ended, if there was one.
	restored time.Time
	// lossless is true if that restore has the losslessMark.
	lossless bool
}

func historyName(timeline uint32) string { return fmt.Sprintf("%08X.history", timeline) }

// parseHistory reads a timeline's history file. Without one, a timeline has no known ancestors.
func parseHistory(timeline uint32, history string) (lineage, error) {
	var l lineage
	for line := range strings.Lines(history) {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		parent, err := strconv.ParseUint(fields[0], 10, 32)
		var fork lsn
		if err != nil || len(fields) < 2 || fork.UnmarshalText([]byte(fields[1])) != nil {
			return lineage{}, fmt.Errorf("%s has the line %q, which names no timeline and position", historyName(timeline), line)
		}
		l.stretches = append(l.stretches, stretch{timeline: uint32(parent), end: fork})
		if reason, when, marked := strings.Cut(line, restoreMark); marked {
			l.lossless = strings.HasSuffix(reason, losslessMark)
			if l.restored, err = time.Parse(time.RFC3339Nano, strings.TrimSpace(when)); err != nil {
				return lineage{}, fmt.Errorf("%s: %w", historyName(timeline), err)
			}
		}
	}
	l.stretches = append(l.stretches, stretch{timeline: timeline, end: endless})
	// A recovery that stops early still names the timeline it aimed at as its parent, so forks can go backwards.
	for i := len(l.stretches) - 1; i > 0; i-- {
		parent, child := &l.stretches[i-1], &l.stretches[i]
		parent.end = min(parent.end, child.end)
		child.begin = parent.end
	}
	return l, nil
}

func (l lineage) tip() stretch { return l.stretches[len(l.stretches)-1] }

// includes reports whether the backup ended before the lineage left its timeline.
func (l lineage) includes(b Backup) bool {
	return slices.ContainsFunc(l.stretches, func(s stretch) bool { return s.timeline == b.first.timeline && b.to <= s.end })
}

// segmentAt returns the file that recovery needs for a position. A timeline's first file repeats what precedes the fork.
func (l lineage) segmentAt(position, size lsn) segment {
	for _, s := range slices.Backward(l.stretches) {
		if s.begin/size <= position/size {
			return segmentAt(s.timeline, position, size)
		}
	}
	return segment{}
}

// MarkRestored records in a restored directory, before its first start, when it has taken the place of
// the former data, and whether every commit of that was archived.
func MarkRestored(dir string, when time.Time, lossless bool) error {
	paths, _ := filepath.Glob(filepath.Join(dir, "pg_wal", "*.history"))
	if len(paths) == 0 {
		return errors.New(dir + " has no history file")
	}
	text, err := os.ReadFile(slices.Max(paths))
	if err != nil {
		return err
	}
	history := strings.TrimSpace(string(text))
	lastLine := strings.LastIndex(history, "\n") + 1
	entry, _, _ := strings.Cut(history[lastLine:], ";")
	if lossless {
		entry += losslessMark
	}
	return postgres.WriteFile(slices.Max(paths), history[:lastLine]+entry+restoreMark+when.UTC().Format(time.RFC3339Nano)+"\n")
}
