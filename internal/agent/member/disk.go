package member

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// watchDisk reports on the volumes. guardDisk says which are full.
func (a *agent) watchDisk(ctx context.Context) {
	data, wal := gauge{volume: a.data.volume()}, gauge{volume: a.data.walVolume()}
	var taken contents
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if a.data.isAbsent() || a.status.read().Restore.ID != "" {
			data.samples, wal.samples = nil, nil // A copy ends, however fast it is.
		}
		dataUsage, walUsage := data.read(time.Now()), wal.read(time.Now())
		isFilling := max(dataUsage.Percent, walUsage.Percent) >= protocol.FillingPercent || a.status.read().DiskFull
		if taken.isOld(data.used+wal.used, isFilling) {
			taken = a.data.contents(ctx, data.used+wal.used, isFilling)
		}
		kept, diverged, disabled := a.data.kept(), a.data.diverged(), a.data.marked(disabledFile)
		a.status.update(func(b *protocol.InstanceStatus) {
			dataUsage.Full, walUsage.Full = b.Data.Full, b.WAL.Full
			if dataUsage.Percent >= protocol.FillingPercent || dataUsage.Full {
				dataUsage.Causes = taken.onDataVolume(data.used, a.data.linkedWAL() == "")
			}
			if walUsage.Percent >= protocol.FillingPercent || walUsage.Full {
				walUsage.Causes = taken.onWALVolume(wal.used)
			}
			b.Data, b.WAL, b.DataSize = dataUsage, walUsage, steady(b.DataSize, taken.copied, 10)
			b.Kept, b.Diverged, b.Disabled = kept, diverged, disabled
		})
	}, surveyPeriod)
}

// steady keeps a reported figure until the real one differs from it by more than one part in so many.
func steady(reported, actual, parts int64) int64 {
	if max(actual-reported, reported-actual) > reported/parts {
		return actual
	}
	return reported
}

const (
	// The rate is that of the last minutes, since a bulk load must be noticed in time.
	ratePeriod, leastRatePeriod = 5 * time.Minute, 10 * time.Second
	// A slower rate is of no concern, and would only cause writes to the API server.
	rateHorizon = 24 * time.Hour
)

// gauge follows the usage of one volume.
type gauge struct {
	volume     string
	size, used int64
	samples    []sample
}

type sample struct {
	at   time.Time
	used int64
}

// read is empty for a volume that the member lacks, or cannot measure.
func (g *gauge) read(now time.Time) protocol.Usage {
	used, free, err := measure(g.volume)
	if err != nil || used+free == 0 {
		return protocol.Usage{}
	}
	return g.note(now, used, free)
}

func (g *gauge) note(now time.Time, used, free int64) protocol.Usage {
	g.size, g.used, g.samples = steady(g.size, used+free, 100), used, append(g.samples, sample{now, used})
	for now.Sub(g.samples[0].at) > ratePeriod {
		g.samples = g.samples[1:]
	}
	usage := protocol.Usage{Size: g.size, Percent: int(used*20/(used+free)) * 5}
	if first := g.samples[0]; usage.Percent >= 50 && now.Sub(first.at) >= leastRatePeriod {
		if rate := float64(used-first.used) / now.Sub(first.at).Hours(); rate*rateHorizon.Hours() > float64(free) {
			usage.Rate = 1 << bits.Len64(uint64(rate))
		}
	}
	return usage
}

// measure counts as df does: the blocks that only root may use are neither used nor free.
func measure(volume string) (used, free int64, err error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(volume, &stat); err != nil {
		return 0, 0, fmt.Errorf("measuring the volume: %w", err)
	}
	block := int64(stat.Bsize) //nolint:unconvert // Its type differs between systems.
	return int64(stat.Blocks-stat.Bfree) * block, int64(stat.Bavail) * block, nil
}

// room is how many more bytes the data volume takes.
func (d DataDir) room() (int64, error) {
	_, free, err := measure(d.volume())
	return free, err
}

// hasRoomForCopy is true if a clone fits beside this directory, and leaves the volumes writable.
func (d DataDir) hasRoomForCopy() (bool, error) {
	free, err := d.room()
	if d.walVolume() == "" {
		return free > d.size()+leastRoom, err
	}
	walUsed, walFree, walErr := measure(d.walVolume())
	return free > d.size()+leastRoom && walFree > min(walUsed, sizeOf(d.linkedWAL()))+leastRoom, cmp.Or(err, walErr)
}

// size leaves out the WAL, as a clone does.
func (d DataDir) size() int64 {
	return sizeOf(string(d), d.path("pg_wal"), d.path("base", "pgsql_tmp"))
}
