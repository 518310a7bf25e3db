// Package ledger records what clients wrote to a cluster under faults, and judges that history.
// It knows neither Kubernetes nor PostgreSQL.
package ledger

import (
	"slices"
	"sync"
	"time"
)

// Route is a client's way to the database.
type Route string

// The routes.
const (
	Service Route = "the Service"
	Pooler  Route = "the pooler"
	Direct  Route = "a member's address"
	// Probe is Direct with commits that wait for no replica. They may be lost. They show that a former primary
	// still takes writes, where an ordinary commit would only hang.
	Probe Route = "a probe"
)

// durableRoutes are those whose acknowledged commits must stay.
var durableRoutes = []Route{Service, Pooler, Direct}

// Outcome is what a client knows of its write.
type Outcome string

// The outcomes.
const (
	Acknowledged Outcome = "acknowledged"
	// Refused means a definite error before the commit.
	Refused Outcome = "refused"
	Unknown Outcome = "unknown"
)

// Term is one member's time as the primary.
type Term struct {
	Member   string `json:"member"`
	Timeline int    `json:"timeline"`
}

// Write is one attempt to commit one row.
type Write struct {
	ID      int64     `json:"id"`
	Route   Route     `json:"route"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Outcome Outcome   `json:"outcome"`
	// Term is that of the server which acknowledged the write.
	Term  Term   `json:"term,omitzero"`
	Error string `json:"error,omitempty"`
}

// Ledger collects the writes of clients that run at once.
type Ledger struct {
	mutex  sync.Mutex
	writes []Write
}

// Record adds a write that has ended.
func (l *Ledger) Record(write Write) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.writes = append(l.writes, write)
}

// Writes returns a copy of what has been recorded.
func (l *Ledger) Writes() []Write {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.writes)
}

// NewestTerm is the one with the highest timeline that has acknowledged a write.
func (l *Ledger) NewestTerm() (newest Term) {
	for _, write := range l.Writes() {
		if write.Outcome == Acknowledged && write.Term.Timeline >= newest.Timeline {
			newest = write.Term
		}
	}
	return newest
}

// SilentRoutes lists the routes by which no write that began after a moment was acknowledged.
func SilentRoutes(writes []Write, since time.Time) []Route {
	return slices.DeleteFunc(slices.Clone(durableRoutes), func(route Route) bool {
		return slices.ContainsFunc(writes, func(w Write) bool {
			return w.Route == route && w.Outcome == Acknowledged && w.Start.After(since)
		})
	})
}
