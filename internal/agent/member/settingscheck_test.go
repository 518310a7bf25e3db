//go:build linux

package member

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func (f fixture) certificates() string {
	authority, err := pki.EnsureAuthority(pki.KeyPair{}, "shop", pki.AuthorityLifetime, time.Now())
	require.NoError(f, err)
	member, err := pki.EnsureCertificate(pki.KeyPair{}, authority, pki.Subject{Role: "member", Hosts: []string{"localhost"}}, pki.CertificateLifetime, time.Now())
	require.NoError(f, err)
	dir := f.TempDir()
	for name, content := range map[string]string{"ca.crt": authority.Certificate, "tls.crt": member.Certificate, "tls.key": member.Key} {
		f.write(filepath.Join(dir, name), []byte(content))
	}
	return dir
}

// shortDir is for a socket, whose path has no room for a test's name.
func (f fixture) shortDir() string {
	dir, err := os.MkdirTemp("", "member")
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, os.RemoveAll(dir)) })
	return dir
}

// among adds a good parameter on either side of one, so that blaming the first or last cannot pass.
func among(name, value string) protocol.Settings {
	return protocol.Settings{Parameters: map[string]string{"autovacuum": "off", name: value, "work_mem": "8MB"}}
}

func TestASettingsCheckAcceptsGoodSettingsAndLeavesNothingBehind(t *testing.T) {
	someVersion(t, func(f fixture) {
		certificates := f.certificates()
		scratch := f.shortDir()
		f.Setenv("TMPDIR", scratch)
		problem, err := Try(f.Context(), protocol.Settings{
			Parameters: map[string]string{
				"shared_buffers": "8MB", "log_line_prefix": `it's # \ %m`, "app.own": "", "logging_collector": "on", "huge_pages": "on",
				"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.max": "100", "timezone": "Europe/Paris",
			},
			HBA: []string{"# nobody else", "hostssl all all 10.0.0.0/8 cert", "local all all reject"},
		}, certificates)
		require.NoError(f, err)
		require.Empty(f, problem)
		require.NoError(f, os.Remove(scratch), "it must be empty")
	})
}

func TestASettingsCheckNamesTheFieldAtFault(t *testing.T) {
	eachVersion(t, func(f fixture) {
		// All cases share one initdb, which is most of what Try costs.
		server := f.scratchServer()
		for want, settings := range map[string]protocol.Settings{
			`parameters.shared_buffers: .*"lots"`:                         among("shared_buffers", "lots"),
			`parameters.max_connections: .*outside the valid range`:       among("max_connections", "999999"),
			`parameters.log_statement: .*Available values`:                among("log_statement", "some"),
			`parameters.timezone: .*Mars/Olympus`:                         among("timezone", "Mars/Olympus"),
			`parameters.shared_bufers: unrecognized`:                      among("shared_bufers", "8MB"),
			`parameters.shared_preload_libraries: .*"absent"`:             among("shared_preload_libraries", "absent"),
			`parameters.session_preload_libraries: no login .*"absent"`:   among("session_preload_libraries", "absent"),
			`parameters.max_connections: .*reserved_connections.*must be`: among("max_connections", "2"),
			`hba\[0\]: .*authentication method "maybe"`:                   {HBA: []string{"host all all all maybe"}},
			`hba\[2\]: .*10.0.0.0/99`:                                     {HBA: []string{"# first", "host all all all reject", "host all all 10.0.0.0/99 reject"}},
		} {
			complaint, err := server.try(f.Context(), settings)
			require.NoError(f, err)
			require.NotEmpty(f, complaint, want)
			problem, _, err := server.blame(f.Context(), settings, complaint)
			require.NoError(f, err)
			assert.Regexp(f, `^spec\.`+want, problem)
			assert.NotContains(f, problem, server.dir, "a message that changes would be written again and again")
		}
	})
}

func TestASettingsCheckNamesEveryFieldAtFault(t *testing.T) {
	eachVersion(t, func(f fixture) {
		problem, err := f.scratchServer().judge(f.Context(), protocol.Settings{
			Parameters: map[string]string{
				"autovacuum": "off", "jit": "perhaps", "log_statement": "some", "timezone": "Mars/Olympus", "work_men": "8MB", "zero_pages": "on",
				"shared_preload_libraries": "absent", "session_preload_libraries": "missing",
				// The second is too high only for the default of the first.
				"max_connections": "many", "superuser_reserved_connections": "150",
			},
			HBA: []string{"host all all all maybe", "host all all all reject", "host all all 10.0.0.0/99 reject"},
		})
		require.NoError(f, err)
		wanted := []string{
			`hba\[0\]: .*"maybe"`, `hba\[2\]: .*10.0.0.0/99"`, `parameters.jit: parameter "jit" requires a Boolean value`,
			`parameters.log_statement: [^;]*"some"; Available values: [^;]*`, `parameters.max_connections: [^;]*"many"`,
			`parameters.session_preload_libraries: no login .*"missing".*`, `parameters.shared_preload_libraries: .*"absent".*`,
			`parameters.timezone: [^;]*Olympus"`, `parameters.work_men: unrecognized [^;]*`, `parameters.zero_pages: unrecognized [^;]*`,
		}
		found := strings.Split(strings.TrimPrefix(problem, "spec."), "; spec.")
		require.Len(f, found, len(wanted), problem)
		for at, want := range wanted {
			assert.Regexp(f, "^"+want+"$", found[at])
		}
	})
}

func TestASettingsCheckRejectsInPostgreSQLsOwnWords(t *testing.T) {
	someVersion(t, func(f fixture) {
		problem, err := Try(f.Context(), among("jit", "perhaps"), f.certificates())
		require.NoError(f, err)
		require.Equal(f, `spec.parameters.jit: parameter "jit" requires a Boolean value`, problem)
	})
}

// wrapPostgres puts some lines of shell before each run of postgres, except those of initdb.
func (f fixture) wrapPostgres(lines string) {
	program, err := exec.LookPath("postgres")
	require.NoError(f, err)
	dir := f.TempDir()
	require.NoError(f, os.WriteFile(filepath.Join(dir, "postgres"), []byte("#!/bin/sh\n"+lines+"\nexec "+program+` "$@"`+"\n"), 0o700))
	f.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func (f fixture) scratchServer() scratchServer {
	dir := filepath.Join(f.shortDir(), "data")
	require.NoError(f, DataDir(dir).initdb(f.Context(), "UTF8", "C"))
	return scratchServer{dir, f.certificates()}
}

func TestASettingsCheckTakesLittleMemoryAndRejectsWhatCannotFit(t *testing.T) {
	eachVersion(t, func(f fixture) {
		server := f.scratchServer()
		f.wrapPostgres("ulimit -v 262144")
		large := map[string]string{
			"shared_buffers": "16GB", "wal_buffers": "1GB", "max_connections": "5000", "superuser_reserved_connections": "300",
			"max_locks_per_transaction": "4096", "max_prepared_transactions": "5000", "track_activity_query_size": "1MB",
			"min_dynamic_shared_memory": "1GB", "shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.max": "1000000",
		}
		if f.major >= 17 {
			large["notify_buffers"] = "1GB" // The check knows nothing of this one.
		}
		judge := func(parameters map[string]string, megabytes int64) string {
			problem, err := server.judge(f.Context(), protocol.Settings{Parameters: parameters, MemoryMegabytes: megabytes})
			require.NoError(f, err)
			return problem
		}
		require.Empty(f, judge(large, 64<<10))
		large["session_preload_libraries"] = "absent"
		complaint, err := server.try(f.Context(), protocol.Settings{Parameters: large, MemoryMegabytes: 64 << 10})
		require.NoError(f, err)
		require.Contains(f, complaint, "no login succeeds", "the other settings are still tried")

		require.Regexp(f, `^spec.parameters.shared_buffers: .* need 2\d\d\d MB .* has 1024 MB`, judge(among("shared_buffers", "2GB").Parameters, 1024))
		require.Regexp(f, `^spec.parameters.max_locks_per_transaction: .* need`, judge(among("max_locks_per_transaction", "1000000").Parameters, 1024))
		require.Regexp(f, `^spec.parameters.shared_buffers: .* need`, judge(map[string]string{"shared_buffers": "7TB"}, 0), "no node has that")
		require.Contains(f, judge(map[string]string{"max_connections": "200", "superuser_reserved_connections": "200"}, 1024), "must be less than")
	})
}

func TestAFailureThatPassesIsNotHeldAgainstTheSettings(t *testing.T) {
	someVersion(t, func(f fixture) {
		server := f.scratchServer()
		for name, test := range map[string]struct {
			shell     string
			undecided bool
		}{
			"one start fails":      {`[ "$1" = -D ] && mkdir "$0.failed" 2>/dev/null && exit 1`, false},
			"every start fails":    {`[ "$1" = -D ] && exit 1`, true},
			"the server is killed": {`[ "$1" = -D ] && grep -q work_mem "$2/postgresql.conf" && kill -KILL $$`, true},
		} {
			f.run(name, func(f fixture) {
				f.wrapPostgres(test.shell)
				problem, err := server.judge(f.Context(), among("jit", "off"))
				require.Empty(f, problem)
				require.Equal(f, test.undecided, err != nil, err)
			})
		}
	})
}

func TestASettingsCheckThatCouldNotRunIsRepeated(t *testing.T) {
	someVersion(t, func(f fixture) {
		const proposed = `{"parameters": {"jit": "off"}}`
		a := &agent{orders: &view[corev1.ConfigMap]{}}
		a.orders.last.Store(&corev1.ConfigMap{Data: map[string]string{protocol.SettingsKey: proposed}})
		certificates := filepath.Join(f.TempDir(), "mounted")
		ctx, cancel := context.WithCancel(f.Context())
		var loop sync.WaitGroup
		loop.Go(func() { a.checkSettingsWith(ctx, certificates) })
		defer loop.Wait()
		defer cancel()

		f.eventually(func() bool { return a.status.read().SettingsCheck != protocol.SettingsCheck{} })
		require.Equal(f, protocol.SettingsCheck{Retrying: true}, a.status.read().SettingsCheck)
		require.NoError(f, os.Rename(f.certificates(), certificates))
		f.eventually(func() bool {
			return a.status.read().SettingsCheck == protocol.SettingsCheck{Digest: protocol.Digest(proposed)}
		})
	})
}
