package simulation

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
	"github.com/pgsteady/pgsteady/internal/postgres/parameters"
)

// configAnnotation holds Patroni's dynamic configuration.
const configAnnotation = "config"

type config struct {
	PostgreSQL struct {
		Parameters map[string]string `json:"parameters"`
		HBA        []string          `json:"pg_hba"`
	} `json:"postgresql"`

	// own are Patroni's own settings.
	own map[string]json.RawMessage
}

// configIn leaves out what it cannot read.
func configIn(text string) (c config) {
	_, _ = json.Unmarshal([]byte(text), &c), json.Unmarshal([]byte(text), &c.own)
	delete(c.own, "postgresql")
	return c
}

// readConfig reloads the members that run, and marks on them what that is not enough for.
func (c *Cluster) readConfig(ctx context.Context) error {
	stored := c.patroniState("config")
	if stored.Name == "" {
		return nil
	}
	if text := stored.Annotations[configAnnotation]; text != c.lastConfig {
		if slices.ContainsFunc(c.members, func(m *member) bool { return m.status.Running() }) {
			c.reload(configIn(c.lastConfig), configIn(text))
		}
		c.lastConfig = text
	}
	// From the time of its last write, the operator gives the members some seconds to read it.
	return c.client.Edit(ctx, stored, func() {
		for i := range stored.ManagedFields {
			stored.ManagedFields[i].Time = nil
		}
	})
}

func (c *Cluster) reload(before, after config) {
	major, _ := strconv.Atoi(c.configMap(c.name.Name + "-pins").Data["version"])
	old, wanted := before.PostgreSQL.Parameters, after.PostgreSQL.Parameters
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(wanted))))) {
		was, wasSet := old[name]
		now, isSet := wanted[name]
		setting, _ := parameters.Lookup(major, name)
		switch {
		case was == now && wasSet == isSet:
		case name == extensions.CronDatabase && slices.Contains(extensions.Libraries(old["shared_preload_libraries"]), extensions.Cron):
			c.awaitRestart(parameters.Parameter{Name: name}, was, now)
		case setting.NeedsRestart(old["shared_preload_libraries"]):
			c.awaitRestart(setting, setting.In(old), setting.In(wanted))
		case parameters.IsForeign(name, old["shared_preload_libraries"]):
			c.Unknown = append(c.Unknown, name)
			fallthrough
		default:
			c.Reloaded = append(c.Reloaded, name)
		}
	}
	if !slices.Equal(before.PostgreSQL.HBA, after.PostgreSQL.HBA) {
		c.Reloaded = append(c.Reloaded, "pg_hba.conf")
	}
	if !reflect.DeepEqual(before.own, after.own) {
		c.Reloaded = append(c.Reloaded, "Patroni")
	}
}

func (c *Cluster) awaitRestart(setting parameters.Parameter, was, now string) {
	for _, m := range c.members {
		change := patroni.Change{Old: was, New: now}
		if pending, ok := m.status.PendingRestart[setting.Name]; ok {
			change.Old = pending.Old
		}
		delete(m.status.PendingRestart, setting.Name)
		// One that is just starting may have read the old value.
		if m.report != nil && m.report.Started && !setting.Same(change.Old, change.New) {
			if m.status.PendingRestart == nil {
				m.status.PendingRestart = map[string]patroni.Change{}
			}
			m.status.PendingRestart[setting.Name] = change
		}
	}
}
