package pgbackrest

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// An lsn is a position in the WAL.
type lsn uint64

func (l lsn) String() string { return fmt.Sprintf("%X/%X", uint64(l>>32), uint32(l)) }

func (l *lsn) UnmarshalText(text []byte) error {
	position, err := postgres.ParseLSN(string(text))
	*l = lsn(position)
	return err
}

// A segment is the name of a WAL file. low counts files within the 4 GB that high stands for.
type segment struct{ timeline, high, low uint32 }

func (s segment) String() string { return fmt.Sprintf("%08X%08X%08X", s.timeline, s.high, s.low) }

func (s segment) start(size lsn) lsn { return lsn(s.high)<<32 + lsn(s.low)*size }

func segmentAt(timeline uint32, position, size lsn) segment {
	return segment{timeline, uint32(position >> 32), uint32(position) / uint32(size)}
}

func parseSegment(name string) (segment, bool) {
	if len(name) != 24 {
		return segment{}, false
	}
	var parts [3]uint32
	for i := range parts {
		part, err := strconv.ParseUint(name[8*i:8*i+8], 16, 32)
		if err != nil {
			return segment{}, false
		}
		parts[i] = uint32(part)
	}
	return segment{parts[0], parts[1], parts[2]}, true
}

// segmentSize is not in the catalog, but follows from where backups began and in which files.
func segmentSize(backups []Backup) lsn {
	const usual = 16 << 20
	fits := func(size lsn) bool {
		return !slices.ContainsFunc(backups, func(b Backup) bool { return segmentAt(b.first.timeline, b.from, size) != b.first })
	}
	for size := lsn(1 << 20); size <= 1<<30 && !fits(usual); size *= 2 {
		if fits(size) {
			return size
		}
	}
	return usual
}
