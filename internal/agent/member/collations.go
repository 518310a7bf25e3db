package member

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/collation"
	"github.com/pgsteady/pgsteady/internal/postgres/pgsession"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

const (
	// collationsPeriod bounds how long a replica overlooks that a primary with another library has taken over.
	collationsPeriod = 10 * time.Second
	// A primary's libraries stay as they are, but a database that took no connections can be opened.
	primaryCollationsPeriod = 10 * time.Minute
	// rebuildPause follows a rebuild that has failed, since each may read all of the data.
	rebuildPause = time.Minute
)

// withoutIndexes keep clients' answers right where readiness does not keep them away: in a standby
// cluster, which has to be ready to be promoted, and on connections that pass no Service.
var withoutIndexes = map[string]string{
	"enable_indexscan": "off", "enable_indexonlyscan": "off", "enable_bitmapscan": "off", "enable_partition_pruning": "off",
	"default_transaction_read_only": "on",
}

// collations keeps a member from serving indexes that another library has sorted. Only a primary can rebuild them.
type collations struct {
	server string
	data   DataDir
	// report is given each finding, and whether the member may serve with it.
	report func(found protocol.StaleIndexes, mayServe bool)
	// isOfStandby is true in a cluster that follows a source.
	isOfStandby func() bool
}

func (a *agent) keepCollations(ctx context.Context) {
	c := collations{server: localServer, data: a.data}
	c.report = func(found protocol.StaleIndexes, mayServe bool) {
		a.health.unsorted.Store(!mayServe)
		a.status.update(func(b *protocol.InstanceStatus) { b.StaleIndexes = found })
	}
	c.isOfStandby = func() bool {
		return readConfig[protocol.StandbySource](protocol.StandbyFile) != nil || patroni.StatusOf(a.self.get()).Role == patroni.StandbyLeader
	}
	for ctx.Err() == nil {
		if !a.data.takesConnections() {
			inpod.Pause(ctx, glance)
			continue
		}
		wasReplica := a.data.isStandby()
		pause, err := c.check(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot check the collations", "error", err)
		}
		// A change of role ends the pause.
		for until := time.Now().Add(pause); ctx.Err() == nil && time.Now().Before(until) && a.data.isStandby() == wasReplica; {
			inpod.Pause(ctx, min(pause, 5*glance))
		}
	}
}

// check returns the time until the next one. After an error, the last report stands.
func (c collations) check(ctx context.Context) (time.Duration, error) {
	var stale []collation.Use
	began := time.Now()
	differ, err := collation.LibrariesDiffer(ctx, c.server)
	if differ {
		stale, err = collation.Uses(ctx, c.server)
		stale = collation.Stale(stale)
	}
	var isWithout bool
	if err == nil {
		isWithout, err = c.doWithoutIndexes(ctx, len(stale) > 0)
	}
	if err != nil {
		return time.Second, err
	}
	found := protocol.StaleIndexes{Which: collation.Describe(stale)}
	switch {
	case c.data.isStandby():
		c.report(found, len(stale) == 0 || isWithout && c.isOfStandby())
		return collationsPeriod + 10*time.Since(began), nil // With many databases, a look takes seconds.
	case !differ:
		c.report(found, true)
		return primaryCollationsPeriod, nil
	}
	found.Rebuilding = len(stale) > 0
	c.report(found, len(stale) == 0)
	slog.Info("another library has sorted this data, so its versions are recorded anew", "rebuilding", found.Which)
	switch err = collation.Rebuild(ctx, c.server); {
	case err == nil, pgsession.State(err) == pgsession.ReadOnlyTransaction: // Its promotion has yet to end.
		return glance, nil
	case len(stale) > 0:
		c.report(protocol.StaleIndexes{Which: found.Which, Problem: postgres.OneLine(err.Error(), 500)}, false)
	}
	return rebuildPause, err
}

// doWithoutIndexes sets withoutIndexes or takes them back, and says whether they are set. The marker goes wherever postgresql.auto.conf does.
func (c collations) doWithoutIndexes(ctx context.Context, wanted bool) (isSet bool, err error) {
	const asked, done = "asked", "done"
	if state := c.data.marked(unindexedFile); wanted && state == done || !wanted && state == "" {
		return wanted, nil
	}
	conn, err := postgres.Connect(ctx, c.server)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var isForbidden bool
	if err := conn.QueryRow(ctx, "SELECT current_setting('allow_alter_system', true) IS NOT DISTINCT FROM 'off'").Scan(&isForbidden); err != nil || isForbidden {
		return false, err
	}
	if err := c.data.mark(unindexedFile, asked); err != nil {
		return false, err
	}
	for name, value := range withoutIndexes {
		statement := "ALTER SYSTEM RESET " + name
		if wanted {
			statement = "ALTER SYSTEM SET " + name + " = " + value
		}
		if _, err := conn.Exec(ctx, statement); err != nil {
			return false, err
		}
	}
	if _, err := conn.Exec(ctx, "SELECT pg_reload_conf()"); err != nil {
		return false, err
	}
	if wanted {
		return true, c.data.mark(unindexedFile, done)
	}
	return false, os.Remove(c.data.path(unindexedFile))
}
