package member

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
)

const (
	// leastRoom is two segments of WAL. With less, a volume is full.
	leastRoom = 32 << 20
	someRoom  = leastRoom * 3 / 2
	// reserveSize is enough for a crash recovery, and for dropping what takes the space.
	reserveSize = 64 << 20
	reserveFile = ".reserve"
	// A smaller volume cannot spare a reserve.
	leastSizeWithReserve = 400 << 20
)

// reserve is a file on one volume, which is given up when that is full.
type reserve struct {
	volume string
	isFull bool
	// isExhausted is true while the room that it freed is gone too. hadRoom is true once that room has been seen.
	isExhausted, hadRoom bool
	// fullAt is the size of the volume when it was last seen full.
	fullAt int64
	// tried is true once it has been made, or could not be.
	tried bool
}

// newReserve takes whether the data is from a member that was full, which may have been another.
func newReserve(volume string, wasFull bool) reserve {
	return reserve{volume: volume, isFull: wasFull && volume != "" && !DataDir(volume).has(reserveFile)}
}

// check keeps a volume full until the reserve fits again. A copy that has failed leaves the volume
// empty, so without data it stays full until it has grown.
func (r *reserve) check(hasData bool) {
	used, free, err := measure(r.volume)
	if err != nil || used+free == 0 {
		return
	}
	path, size := filepath.Join(r.volume, reserveFile), used+free
	r.isExhausted = r.isFull && (free < leastRoom/2 || free < leastRoom && r.hadRoom || free < someRoom && r.isExhausted)
	r.hadRoom = r.isFull && (r.hadRoom || free >= someRoom)
	switch {
	case free < leastRoom:
		r.isFull, r.fullAt, r.tried = true, size, false
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("a volume is full, and gives up its reserve", "volume", r.volume, "error", err)
		}
	case free < enough(size), r.isFull && !hasData && steady(r.fullAt, size, 50) == r.fullAt:
	default:
		if r.isFull, r.hadRoom = false, false; size >= leastSizeWithReserve && !r.tried {
			if err := allocate(path, reserveSize); err != nil {
				slog.Warn("a volume has no reserve for when it is full", "volume", r.volume, "error", err)
			}
		}
		r.tried = true
	}
}

// enough is the room with which a volume of that size is no longer full.
func enough(size int64) int64 {
	if size < leastSizeWithReserve {
		return someRoom
	}
	return reserveSize + 2*leastRoom
}

// lacksRoomForBacklog is true if a volume is about full, and might not take a copy of the WAL that has yet to be archived.
func (d DataDir) lacksRoomForBacklog() bool {
	for volume, needed := range map[string]int64{d.volume(): leastRoom, filepath.Dir(d.backlog()): leastRoom + d.unarchived()} {
		if used, free, err := measure(volume); err == nil && free < min(needed, enough(used+free)) {
			return true
		}
	}
	return false
}
