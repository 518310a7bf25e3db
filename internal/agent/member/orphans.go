package member

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// reapOrphans collects them as the first process must: Patroni detaches the postmaster, and waits
// for it to vanish. Waiting for any child would take their exit status from the agent's own.
func reapOrphans(ctx context.Context) {
	const abandonedAfter = 10 * time.Second
	ended, firstSeen := make(chan os.Signal, 1), map[int]time.Time{}
	signal.Notify(ended, syscall.SIGCHLD)
	defer signal.Stop(ended)
	for own := readProcess("/proc/self/stat"); ctx.Err() == nil; {
		waiting := map[int]time.Time{}
		for _, child := range processes() {
			if child.isZombie() && child.parent == own.pid {
				since := cmp.Or(firstSeen[child.pid], time.Now())
				if child.session != own.session || time.Since(since) > abandonedAfter {
					_, _ = syscall.Wait4(child.pid, nil, syscall.WNOHANG, nil)
				} else {
					waiting[child.pid] = since
				}
			}
		}
		firstSeen = waiting
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}
