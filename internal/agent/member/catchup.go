package member

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// recentEnough is the greatest age of the primary's position at which a replica that reaches it has caught up.
const recentEnough = 5 * probePeriod

var errBehind = errors.New("catching up with the primary")

// catchUp tells when a replica has replayed what its source had a moment ago. Unlike a number of
// bytes, that means the same at any rate of writes.
type catchUp struct {
	// replica is a connection string.
	replica string

	mutex sync.Mutex
	goal  uint64
	set   time.Time
}

const readReplay = `SELECT (pg_last_wal_replay_lsn() - '0/0')::bigint, current_setting('primary_conninfo')`

func (c *catchUp) check(ctx context.Context) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var replayed uint64
	var source string
	err := queryOnce(ctx, c.replica, readReplay, &replayed, &source)
	if err != nil {
		return fmt.Errorf("reading how far the WAL is replayed: %w", err)
	}
	if time.Since(c.set) > recentEnough {
		if c.goal, err = endOfWAL(ctx, source); err != nil {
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

// endOfWAL logs in as the WAL receiver does, since a standby cluster has no role of ours. Only libpq reads all of that string.
func endOfWAL(ctx context.Context, source string) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := postgres.Output(ctx, "psql", "--no-psqlrc", "--no-password", "--no-align", "--tuples-only",
		"--dbname="+source+" replication=true application_name=pgsteady", "--command=IDENTIFY_SYSTEM")
	if err != nil {
		return 0, err
	}
	if fields := strings.Split(answer, "|"); len(fields) == 4 {
		return postgres.ParseLSN(fields[2])
	}
	return 0, fmt.Errorf("IDENTIFY_SYSTEM gave %q", answer)
}
