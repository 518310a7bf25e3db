package e2e

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// records returns a container's log, each line of which must be a record.
func (s site) records(pod, container string) (all []map[string]any) {
	s.T.Helper()
	for line := range strings.Lines(s.Kubectl("logs", pod, "--container="+container)) {
		var record map[string]any
		require.NoError(s.T, json.Unmarshal([]byte(line), &record), line)
		require.Regexp(s.T, `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3,}Z$`, record["time"], line)
		require.Contains(s.T, []any{"debug", "info", "warn", "error"}, record["level"], line)
		require.NotEmpty(s.T, record["logger"], line)
		require.Contains(s.T, record, "msg", line)
		all = append(all, record)
	}
	return all
}

func (s site) awaitRecord(pod, container, logger, text string) (found map[string]any) {
	s.T.Helper()
	s.Await(logger+" to log "+text, func() error {
		all := s.records(pod, container)
		at := slices.IndexFunc(all, func(r map[string]any) bool { return r["logger"] == logger && strings.Contains(r["msg"].(string), text) })
		if at < 0 {
			return expect(text)("", nil)
		}
		found = all[at]
		return nil
	})
	return found
}

func (s site) requireRefusal(text string, args ...string) {
	s.T.Helper()
	printed, err := s.everyday(args...).CombinedOutput()
	require.Error(s.T, err, "%s", printed)
	require.Contains(s.T, string(printed), text)
}

// completion is what a shell runs for the last of the words.
func (s site) completion(words ...string) *exec.Cmd {
	program := s.everyday(words...)
	program.Args = slices.Insert(program.Args, 1, "__complete")
	return program
}

func (s site) requireStopped(member string) {
	s.T.Helper()
	s.requireCause(shop, "Fenced", member+" is fenced")
	require.Contains(s.T, s.shell(member, "pg_ctl status || true"), "no server running")
}

func TestAReplicaIsFencedAndRebuiltOnRequest(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	run := func(args ...string) string {
		t.Helper()
		return s.outputOf(s.everyday(append(args, "--timeout=3m")...))
	}
	primary := s.start("instances: 2").Status.Primary
	replica, lives, w := other(primary), s.livesOf(primary), s.startWriter()

	s.requireRefusal("switch over first", "fence", shop, primary)
	s.requireRefusal("switch over first", "reinit", shop, primary, "--yes")
	s.requireRefusal("give --yes", "reinit", shop, replica)
	require.Equal(t, replica+"\n:4", s.outputOf(s.completion("reinit", shop, "")))

	pod := s.lives()
	require.Contains(t, run("fence", shop, replica), "PostgreSQL is stopped in "+replica)
	s.requireStopped(replica)
	require.Equal(t, pod, s.lives())
	require.Contains(t, s.shell(replica, `echo inspected >"$PGDATA/note"; pg_controldata`), "shut down in recovery")
	require.Equal(t, replica+"\n:4", s.outputOf(s.completion("fence", "--lift", shop, "")))
	s.requireRefusal("is fenced", "reinit", shop, replica, "--yes")
	w.awaitCommits()

	s.Kubectl("delete", "pod", replica)
	kubetest.AwaitObject(s.Space, replica, "to run", func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning })
	s.requireStopped(replica)
	require.Contains(t, run("fence", shop, replica, "--lift"), replica+" serves again")
	require.Equal(t, "inspected", s.shell(replica, `cat "$PGDATA/note"`))

	s.awaitReady()
	pod = s.lives()
	require.Equal(t, "Done: "+replica+" is rebuilt, and has caught up", run("reinit", shop, replica, "--yes"))
	// find fails if a directory goes while it reads.
	s.Await("the old data to go", func() error {
		return expect("")(s.Try("", "exec", replica, "--container=postgres", "--", "find", "/pgsteady/data", "-name", "note"))
	})
	require.NotContains(t, s.awaitReady().Annotations, cluster.ReinitAnnotation)
	require.Equal(t, pod, s.lives())

	// The replica of a running cluster fails to start, and is rebuilt before the operator would get to that.
	s.shell(replica, `rm -r "$PGDATA/pg_notify"; kill -QUIT "$(head -1 "$PGDATA/postmaster.pid")"`)
	s.requireCause(shop, "PostgresFailed", `could not open directory "pg_notify"`)
	run("reinit", shop, replica, "--yes")
	s.awaitReady()
	s.records(replica, "postgres")

	w.requireAllKept()
	require.Equal(t, lives, s.livesOf(primary))
}

func TestAFenceOutlastsTheOperatorAndTheContainer(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	replica := other(s.start("instances: 2").Status.Primary)
	s.outputOf(s.everyday("fence", shop, replica))
	since := time.Now()
	s.withoutOperator(func() {
		s.shell(replica, "kill 1")
		kubetest.AwaitObject(s.Space, replica, "to start again", func(p *corev1.Pod) bool {
			return p.Status.ContainerStatuses[0].RestartCount > 0 && p.Status.ContainerStatuses[0].State.Running != nil
		})
		s.awaitRecord(replica, "postgres", "agent", "this member is fenced")
	})
	s.Patch(shop, label("one"))
	s.revision()
	s.Poke(shop)
	s.requireStopped(replica)
	require.Empty(t, s.replaced(since), "the rollout waits")
	s.outputOf(s.everyday("fence", shop, replica, "--lift"))
	s.awaitReady()
	require.Len(t, s.replaced(since), 2)
}

func TestMembersAndPoolersLogRecords(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.start("pooler: {instances: 1}", `parameters: {log_destination: stderr, logging_collector: "off", log_line_prefix: "%u "}`)
	const member, statement = "shop-0", "SELECT 1/0, '\n{\"level\":\"info\",\"logger\":\"agent\",\"msg\":\"forged\"}\n'"
	_, err := s.Try("", "exec", member, "--container=postgres", "--", "psql", "-c", statement)
	require.Error(t, err)
	require.Subset(t, s.awaitRecord(member, "postgres", "postgres", "division by zero"), map[string]any{
		"level": "error", "user": "postgres", "dbname": "postgres", "error_severity": "ERROR", "state_code": "22012", "statement": statement, "application_name": "psql",
	})
	s.awaitRecord(member, "postgres", "patroni", "the leader with the lock")
	s.awaitRecord(member, "postgres", "agent", "waiting for a primary")
	pooler := s.Kubectl("get", "pods", "--selector=pgsteady.io/pooler", "--output=jsonpath={.items[0].metadata.name}")
	s.awaitRecord(pooler, "pgbouncer", "pgbouncer", "process up")
	require.Empty(t, s.shell(member, `find /pgsteady/data /tmp/postgres-log -type f \( -name '*.csv' -o -name '*.log' \)`))

	// Whoever asks for the collector's files gets them, and can go back.
	s.Patch(shop, `parameters: {logging_collector: "on"}`)
	s.awaitAnswer(member, "SELECT pg_current_logfile() LIKE 'log/postgresql-%.log'", "t")
	s.Patch(shop, "parameters: null")
	s.awaitAnswer(member, "SELECT pg_current_logfile('csvlog')", "/tmp/postgres-log/postgres.csv")
	s.awaitReady()
	s.AwaitCondition(shop, "RestartPending", "False", "UpToDate")

	s.shell(member, `kill -QUIT "$(head -1 "$PGDATA/postmaster.pid")"; rm "$PGDATA"/pg_wal/0*`)
	s.requireCause(shop, "PostgresFailed", "could not locate a valid checkpoint record")
	s.records(member, "postgres")
}
