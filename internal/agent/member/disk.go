package member

import (
	"context"
	"fmt"
	"path/filepath"
	"syscall"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pgsteady/pgsteady/internal/protocol"
)

// reserve is two segments of WAL. With less, PostgreSQL is about to stop.
const reserve = 32 << 20

func (a *agent) watchDisk(ctx context.Context) {
	wait.UntilWithContext(ctx, func(context.Context) {
		full, kept, diverged, disabled := a.data.isFull(), a.data.kept(), a.data.diverged(), a.data.marked(disabledFile)
		a.status.update(func(b *protocol.InstanceStatus) {
			b.DiskFull, b.Kept, b.Diverged, b.Disabled = full, kept, diverged, disabled
		})
	}, surveyPeriod)
}

func (d DataDir) isFull() bool {
	free, err := d.room()
	return err == nil && free < reserve
}

// room is how many more bytes the volume takes.
func (d DataDir) room() (uint64, error) {
	_, free, err := d.measure()
	return free, err
}

func (d DataDir) measure() (size, free uint64, err error) {
	var volume syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(string(d)), &volume); err != nil {
		return 0, 0, fmt.Errorf("measuring the volume: %w", err)
	}
	return volume.Blocks * uint64(volume.Bsize), volume.Bavail * uint64(volume.Bsize), nil
}
