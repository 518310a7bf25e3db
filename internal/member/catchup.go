package member

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// recentEnough is the greatest age of the primary's position at which a replica that reaches it has caught up.
const recentEnough = 5 * probePeriod

var errBehind = errors.New("catching up with the primary")

// catchUp tells when a replica has replayed what its source had a moment ago. Unlike a number of
// bytes, that means the same at any rate of writes.
type catchUp struct {
	// replica is a connection string, and source gives one for the host that the replica streams from.
	replica string
	source  func(host string) string

	mutex sync.Mutex
	goal  uint64
	set   time.Time
}

const (
	readReplay = `SELECT (pg_last_wal_replay_lsn() - '0/0')::bigint, sender_host FROM pg_stat_wal_receiver`
	readEnd    = `SELECT (CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0')::bigint`
)

func (c *catchUp) check(ctx context.Context) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var replayed uint64
	var host string
	if err := queryOnce(ctx, c.replica, readReplay, &replayed, &host); err != nil {
		return fmt.Errorf("reading how far the WAL is replayed: %w", err)
	}
	if time.Since(c.set) > recentEnough {
		if err := queryOnce(ctx, c.source(host), readEnd, &c.goal); err != nil {
			return fmt.Errorf("asking the primary: %w", err)
		}
		c.set = time.Now()
	}
	if replayed < c.goal {
		return errBehind
	}
	c.set = time.Time{}
	return nil
}
