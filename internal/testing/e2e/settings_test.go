package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestSettingsAreReloadedOrRestartMembersInOrder(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	w, pods, lives := s.startWriter(), s.lives(), s.livesOf(primary)
	everywhere := func(query, wanted string) {
		t.Helper()
		s.awaitReady()
		require.Equal(t, wanted, s.sql("shop-0", query))
		require.Equal(t, wanted, s.sql("shop-1", query))
	}
	const text = `it's #1 \ "$HOME" %p .`
	s.Patch(shop, fmt.Sprintf("parameters: {work_mem: 12MB, log_line_prefix: %q}, hba: [hostssl all all all scram-sha-256, host all all 10.1.0.0/16 reject]", text))
	everywhere("SELECT current_setting('work_mem'), current_setting('log_line_prefix'), count(*) FROM pg_hba_file_rules WHERE address = '10.1.0.0'",
		"12MB|"+text+"|1")

	s.Patch(shop, "parameters: {work_mem: 13MB, shared_preload_libraries: misspelt}")
	require.Contains(t, s.AwaitStalled(shop, "InvalidSettings"), "spec.parameters.shared_preload_libraries")
	require.NotContains(t, s.shell(primary, `cat "$PGDATA/postgresql.conf"`), "misspelt", "not even a crash could meet the value")
	s.Patch(shop, "parameters: null")
	everywhere("SHOW work_mem", "4MB")
	require.Equal(t, lives, s.livesOf(primary))

	timeline := s.timeline(primary)
	s.Patch(shop, "parameters: {max_connections: 150}")
	everywhere("SHOW max_connections", "150")
	require.Equal(t, timeline+1, s.timeline(other(primary)))

	s.Patch(shop, "parameters: {max_connections: 50}")
	everywhere("SHOW max_connections", "50")
	s.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
	require.Equal(t, pods, s.lives(), "a parameter needs no new pod")
	w.requireAllKept()
}

func TestANewClusterWaitsForSettingsThatWork(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.Apply(kubetest.Cluster(shop, "parameters: {timezone: Mars/Olympus}"))
	require.Contains(t, s.AwaitStalled(shop, "InvalidSettings"), "spec.parameters.timezone")
	require.Equal(t, "Europe/Paris", s.sql(s.start("parameters: {timezone: Europe/Paris}").Status.Primary, "SHOW timezone"))
}

// anySpelling has values that PostgreSQL and Patroni both report in other words.
const anySpelling = `parameters: {jit: true, log_checkpoints: "on", work_mem: 8192, shared_buffers: 8192, temp_buffers: "8MB", Random_Page_Cost: 1.10}`

// reloads counts how often Patroni has made PostgreSQL read its settings.
func (s site) reloads() int {
	s.T.Helper()
	return strings.Count(s.Kubectl("logs", "shop-0", "--container=postgres"), "reloading configuration files")
}
