package member

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// A settings check shares the memory limit of the running server. So PostgreSQL only computes the shared memory
// of the real settings, which also checks each value, and then starts with smaller ones.

// checkMegabytes is the most shared memory that a check's server gets.
const checkMegabytes = 48

// checkSizes replace the real values.
var checkSizes = map[string]string{
	"shared_buffers": "4MB", "wal_buffers": "64kB", "track_activity_query_size": "1kB", "min_dynamic_shared_memory": "0",
}

// checkCounts replace only greater values, so that one that is too low still fails.
var checkCounts = map[string]int{
	"max_connections": 50, "superuser_reserved_connections": 20, "reserved_connections": 20, "max_wal_senders": 10,
	"max_replication_slots": 10, "max_worker_processes": 8, "autovacuum_max_workers": 3, "max_prepared_transactions": 10,
	"max_locks_per_transaction": 64, "max_pred_locks_per_transaction": 64, "pg_stat_statements.max": 1000,
}

// measure returns the megabytes of shared memory that some settings need, and allocates none.
func (s scratchServer) measure(ctx context.Context, settings protocol.Settings) (megabytes int64, complaint string, err error) {
	if err := s.configure(settings); err != nil {
		return 0, "", err
	}
	name, perMegabyte := "shared_memory_size", int64(1)
	if DataDir(s.dir).marked("PG_VERSION") == "14" {
		name, perMegabyte = "shared_buffers", 128 // It cannot compute the whole.
	}
	printed, err := postgres.Command(ctx, "postgres", append([]string{"-C", name, "-D", s.dir}, postgres.Options(s.overrides())...)...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && !wasKilled(exit.ProcessState) {
		return 0, s.complaintIn(string(exit.Stderr)), nil
	} else if err != nil {
		return 0, "", fmt.Errorf("postgres -C %s: %w", name, err)
	}
	// A preloaded library may print something first.
	lines := strings.Split(strings.TrimSpace(string(printed)), "\n")
	size, err := strconv.ParseInt(lines[len(lines)-1], 10, 64)
	return size / perMegabyte, "", err
}

// shrink returns settings that need at most checkMegabytes, and are otherwise as close as can be.
func (s scratchServer) shrink(ctx context.Context, settings protocol.Settings) (protocol.Settings, error) {
	small := protocol.Settings{Parameters: map[string]string{}, HBA: settings.HBA}
	for name, value := range settings.Parameters {
		if most, counts := checkCounts[name]; counts {
			if count, err := strconv.Atoi(value); err != nil || count > most {
				value = strconv.Itoa(most)
			}
		}
		small.Parameters[name] = value
	}
	maps.Copy(small.Parameters, checkSizes)
	size, _, err := s.measure(ctx, small)
	// Any other parameter can size shared memory too, above all those of a library. The libraries themselves go last.
	const libraries = "shared_preload_libraries"
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(small.Parameters)), func(name string) bool { return name == libraries })
	for _, name := range append(names, libraries) {
		if err != nil || size <= checkMegabytes {
			return small, err
		}
		var less int64
		var complaint string
		if less, complaint, err = s.measure(ctx, without(small, name)); complaint == "" && less < size {
			small, size = without(small, name), less
		}
	}
	if size > checkMegabytes {
		small.Parameters = maps.Clone(checkSizes)
	}
	return small, err
}

func without(settings protocol.Settings, parameter string) protocol.Settings {
	settings.Parameters = maps.Clone(settings.Parameters)
	delete(settings.Parameters, parameter)
	return settings
}

var nodeMemory = regexp.MustCompile(`(?m)^MemTotal: +(\d+) kB`)

// availableMegabytes goes by the spec and not by this pod, whose limit the same edit may raise.
func availableMegabytes(settings protocol.Settings) (int64, error) {
	if settings.MemoryMegabytes > 0 {
		return settings.MemoryMegabytes, nil
	}
	text, err := os.ReadFile("/proc/meminfo")
	found := nodeMemory.FindSubmatch(text)
	if found == nil {
		return 0, errors.Join(errors.New("the size of the node's memory is unknown"), err)
	}
	kilobytes, err := strconv.ParseInt(string(found[1]), 10, 64)
	return kilobytes >> 10, err
}
