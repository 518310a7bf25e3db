package takeover

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// assumedRate is in bytes a second, for a copy and for an index.
const assumedRate = 100 << 20

func estimate(bytes int64) time.Duration { return time.Duration(bytes/assumedRate+1) * time.Second }

func (r *Report) examineServer(s server) {
	spec := &r.resource.Spec
	if s.Version != spec.Version.IntValue() {
		r.block("it runs PostgreSQL %d, and its manifest says %s; finish that upgrade, or take it back", s.Version, spec.Version.String())
	}
	r.Carries = append(r.Carries, fmt.Sprintf("all %d databases, with %s; at 100Mi a second, each member's copy takes %s", len(s.Databases), volumes.Amount(s.Bytes), estimate(s.Bytes)))
	if s.Bytes > spec.Storage.Size.Value()*8/10 {
		r.block("%s of data leave too little room on a volume of %s; enlarge the old volumes first", volumes.Amount(s.Bytes), &spec.Storage.Size)
	}
	if s.FreeSenders < 2 {
		r.block("a copy needs two of max_wal_senders and max_replication_slots, and %d are free", s.FreeSenders)
	}
	add(&r.Blocks, "a copy has no place for these tablespaces", s.Tablespaces)
	add(&r.Blocks, "these logical slots would be lost, so let their consumers catch up, and drop them", s.LogicalSlots)
	members := strings.ReplaceAll(string(spec.Source.Takeover.Zalando), "-", "_") + "_"
	add(&r.Differs, "these physical slots have to be made anew", slices.DeleteFunc(s.PhysicalSlots, func(name string) bool { return strings.HasPrefix(name, members) }))
	if spec.Backup == nil {
		r.Differs = append(r.Differs, "NO BACKUP is taken and no WAL is archived from the cutover on, until you set spec.backup")
	}
	r.examineLogins(s)
	r.keepRoles()
	r.keepDatabases(s)
	r.keepSettings(s)
	r.examineExtensions(s)
	r.examineCollations(s)
}

// infrastructure matches the settings that each operator has its own way with.
var infrastructure = regexp.MustCompile(`^(log_|logging_|ssl|archive_|tcp_|unix_socket|recovery_|restore_|primary_|synchronous_|bg_mon[.]|extwlist[.]|lc_messages$|` +
	`listen_addresses$|cluster_name$|wal_(level|log_hints|keep_size)$|shared_preload_libraries$|max_(wal_senders|replication_slots)$)`)

// keepSettings copies those that sessions can notice, and those that a standby must not have lower.
func (r *Report) keepSettings(s server) {
	spec := &r.resource.Spec
	isSet := func(name string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(spec.Parameters)), func(given string) bool { return strings.EqualFold(given, name) })
	}
	set := func(name, value string) {
		if !isSet(name) {
			spec.Parameters[name] = apiextensionsv1.JSON{Raw: []byte(protocol.Encode(&value))}
		}
	}
	if spec.Parameters == nil {
		spec.Parameters = map[string]apiextensionsv1.JSON{}
	}
	for name, usual := range map[string]string{
		"max_connections": "100", "max_worker_processes": "8", "max_prepared_transactions": "0", "max_locks_per_transaction": "64", "wal_level": "replica", "track_commit_timestamp": "off",
	} {
		if s.Settings[name] != usual {
			set(name, s.Settings[name])
		}
	}
	if slices.Contains(extensions.Libraries(s.Settings["shared_preload_libraries"]), "pg_stat_statements") {
		set("shared_preload_libraries", "pg_stat_statements")
	}
	var left []string
	for _, configured := range s.Configured {
		switch {
		case infrastructure.MatchString(configured.Name) || isSet(configured.Name):
		case configured.IsOfSessions && !strings.Contains(configured.Name, "."):
			set(configured.Name, configured.Value)
		default:
			left = append(left, configured.Name+"="+configured.Value)
		}
	}
	add(&r.Differs, "these settings are left behind, unless you put them into spec.parameters", left)
}
