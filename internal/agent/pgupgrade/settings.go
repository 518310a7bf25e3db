package pgupgrade

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
)

// marker is in the title of every process of our servers.
const marker = "pgsteady-upgrade"

// A standby cannot go below the limits that its directory last ran with.
var lowestLimits = []string{
	"max_connections=25", "max_wal_senders=3", "max_worker_processes=2", "max_locks_per_transaction=32",
	"max_prepared_transactions=0", "wal_level=replica", "wal_log_hints=on", "huge_pages=off",
}

// quiet makes a small server that does nothing of its own accord, whatever postgresql.auto.conf says.
func quiet(p programs) []string {
	settings := []string{
		"cluster_name=" + marker, "shared_buffers=32MB", "huge_pages=off", "autovacuum=off", "jit=off", "ssl=off", "lc_messages=C",
		"logging_collector=off", "log_destination=stderr", "synchronous_standby_names=", "max_logical_replication_workers=0",
	}
	if p.major >= 17 {
		settings = append(settings, "event_triggers=off")
	}
	if p.major >= 18 {
		settings = append(settings, "max_active_replication_origins="+strconv.Itoa(spareSlots))
	}
	return settings
}

// Subscriptions' origins count as slots before 18.
const spareSlots = 100

// replicated are the settings that go into the WAL when they change. After a refusal, a higher limit there would stop the replicas.
var replicated = [][2]string{
	{"wal_level", "wal_level setting"}, {"wal_log_hints", "wal_log_hints setting"}, {"max_connections", "max_connections setting"},
	{"max_worker_processes", "max_worker_processes setting"}, {"max_wal_senders", "max_wal_senders setting"},
	{"max_prepared_transactions", "max_prepared_xacts setting"}, {"max_locks_per_transaction", "max_locks_per_xact setting"},
	{"track_commit_timestamp", "track_commit_timestamp setting"},
}

// oldSettings run the old directory without its configuration, and keep it fit for its replicas and its archive.
func (u upgrade) oldSettings(ctx context.Context) ([]string, error) {
	control, err := u.from.control(ctx, u.oldData)
	if err != nil {
		return nil, err
	}
	slots, err := os.ReadDir(filepath.Join(u.oldData, "pg_replslot"))
	if err != nil {
		return nil, err
	}
	// With archive_mode off, a checkpoint would remove WAL that has not been archived.
	settings := append(quiet(u.from), "shared_preload_libraries=", "archive_mode=on", "archive_command=",
		"max_replication_slots="+strconv.Itoa(len(slots)+spareSlots))
	if u.from.major >= 15 {
		settings = append(settings, "archive_library=")
	}
	if u.disposable {
		settings = append(settings, "fsync=off")
	}
	for _, setting := range replicated {
		settings = append(settings, setting[0]+"="+control[setting[1]])
	}
	return settings, nil
}
