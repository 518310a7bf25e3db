package e2e

import (
	"encoding/json"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// everyday runs the binary that the operator's image was made of, with nothing but a kubeconfig.
func (s site) everyday(args ...string) *exec.Cmd {
	program := exec.CommandContext(s.T.Context(), kubetest.Root("bin", "linux-"+runtime.GOARCH, "pgsteady"), slices.Insert(args, 1, "--namespace="+s.Name)...)
	program.Env = []string{"KUBECONFIG=" + s.API.Kubeconfig, "TERM=xterm"}
	return program
}

func (s site) outputOf(program *exec.Cmd) string {
	s.T.Helper()
	var progress strings.Builder
	program.Stderr = &progress
	printed, err := program.Output()
	require.NoError(s.T, err, "%s:\n%s%s", program, &progress, printed)
	return strings.TrimSpace(string(printed))
}

func TestTheEverydayCommands(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	run := func(args ...string) string { t.Helper(); return s.outputOf(s.everyday(args...)) }
	first := s.start("instances: 2", "pooler: {instances: 1}", application, s.newRepository().backup()).Status.Primary
	second, timeline := other(first), s.timeline(first)

	const where = "SELECT current_database(), pg_is_in_recovery()"
	require.Equal(t, "orders|f", run("psql", shop, "-d", "orders", "--", "-Atc", where))
	piped := s.everyday("psql", shop, "--replica", "--", "-At")
	piped.Stdin = strings.NewReader(where + ";\n")
	require.Equal(t, "postgres|t", s.outputOf(piped))
	failing := s.everyday("psql", shop, "--", "-v", "ON_ERROR_STOP=1")
	failing.Stdin = strings.NewReader("SELECT 1/0;\n")
	printed, _ := failing.CombinedOutput()
	require.Contains(t, string(printed), "division by zero")
	require.Equal(t, 3, failing.ProcessState.ExitCode(), "psql's status for a failed script")
	s.requireATerminal()

	s.awaitBackedUp()
	outcome := run("backup", shop, "--type=incremental", "--name=asked", "--timeout=3m")
	require.Contains(t, outcome, s.awaitBackup("asked").Label)

	pooled := s.startWriterAt(s.secretValue("shop-app", "pooler-uri"), time.Minute)
	require.Contains(t, run("switchover", shop, "--to="+second, "--timeout=3m"), second+" is the primary")
	require.Equal(t, timeline+1, s.timeline(second))
	pooled.requireAllKept()
	require.Zero(t, pooled.failures, "the pooler is paused for a requested switchover")

	since := time.Now()
	require.Contains(t, run("restart", shop, "--timeout=5m"), first+" is the primary")
	require.Equal(t, []string{first, second}, s.replaced(since))
	require.Equal(t, timeline+2, s.timeline(first))

	s.awaitReady()
	var status overview.Overview
	require.NoError(t, json.Unmarshal([]byte(run("status", "-o", "json")), &status))
	require.Equal(t, first, status.Primary)
	require.Len(t, status.Members, 2)
	for _, member := range status.Members {
		require.True(t, member.Serves)
		require.Equal(t, member.Primary, member.LagBytes == nil)
	}
	require.NotNil(t, status.Backups.Last)

	require.Error(t, s.everyday("kept", "remove", shop, "--yes").Run())
	s.Kubectl("delete", "pgs", shop)
	s.AwaitObjects(shop, slices.Insert(kubetest.Kept(shop, 2), 7, "secret/shop-app"))
	require.Contains(t, run("kept"), "Postgres/shop")
	remains, err := s.everyday("kept", "remove", shop, "--yes").CombinedOutput()
	require.NoError(t, err, "%s", remains)
	require.Regexp(t, `(?s)What remains:.*since its reclaim policy is Retain.*its backups, in .*PostgresBackup asked`, string(remains))
	s.AwaitObjects(shop, nil)
}

// requireATerminal goes by the prompt, which psql shows only on one.
func (s site) requireATerminal() {
	s.T.Helper()
	program := s.everyday("psql", shop)
	terminal, err := pty.StartWithSize(program, &pty.Winsize{Rows: 24, Cols: 80})
	require.NoError(s.T, err)
	defer terminal.Close()
	defer time.AfterFunc(3*time.Minute, func() { _ = program.Process.Kill() }).Stop()
	var screen []byte
	for !strings.Contains(string(screen), "postgres=# ") {
		more := make([]byte, 1024)
		count, err := terminal.Read(more)
		require.NoError(s.T, err, "it showed %q", screen)
		screen = append(screen, more[:count]...)
	}
	_, err = io.WriteString(terminal, "SELECT 'ter' || 'minal';\r\\q\r")
	require.NoError(s.T, err)
	screen, _ = io.ReadAll(terminal) // A terminal ends with an error.
	require.NoError(s.T, program.Wait(), "it showed %q", screen)
	require.Contains(s.T, string(screen), "terminal")
}
