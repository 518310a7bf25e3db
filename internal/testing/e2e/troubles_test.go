package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// TestABadNight takes one cluster through the commands, and through most runbooks. Each step leaves it ready.
func TestABadNight(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	var store valve
	s.startWithSecrets(s.through(s.newRepository(), store.wrap))

	s.step("logs", site.mergeLogs)
	s.step("report", site.searchAReport)
	s.step("connections", site.endABlockingSession)
	s.step("not-ready", site.findAStalledResource)
	s.step("drop-blocked", site.leaveABlockedDatabase)
	s.step("certificate", site.unpause)
	s.step("pooler-down", site.replaceAPooler)
	s.step("backups", func(s site) { s.followABackup(&store) })
	s.step("dropped-table", func(s site) { s.bringATableBack(&store) })
	s.step("stuck-replica", site.repairAStuckReplica)
	s.step("member-down", site.inspectAMember)
	s.step("archiving", func(s site) { s.repairArchiving(&store) })
	s.step("restart-pending", site.releaseARestart)
}

// A valve stands before a store. It can hold the files of backups back, or refuse everything.
type valve struct{ holds, refuses atomic.Bool }

func (v *valve) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for v.holds.Load() && strings.Contains(request.URL.Path, "/bundle/") && request.Context().Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
		if v.refuses.Load() {
			http.Error(w, "<Error><Code>InvalidAccessKeyId</Code></Error>", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}

// holdUntil holds the files back until a runbook's commands have printed something.
func (s site) holdUntil(store *valve, book *runbook, pattern, section string, variables ...string) string {
	s.T.Helper()
	store.holds.Store(true)
	defer store.holds.Store(false)
	wait := book.start(section, variables...)
	s.Await("the progress", func() error { return matches(pattern)(book.printed()) })
	store.holds.Store(false)
	return wait()
}

func (s site) roles() (primary, replica string) {
	primary = s.awaitReady().Status.Primary
	return primary, other(primary)
}

// failSQL sends a statement that the server refuses, and so logs.
func (s site) failSQL(pod, statement string) {
	s.T.Helper()
	_, err := s.Try("", "exec", pod, "--container=postgres", "--", "psql", "-c", statement)
	require.ErrorContains(s.T, err, "ERROR")
}

func (s site) mergeLogs() {
	t := s.T
	primary, replica := s.roles()
	for at, pod := range []string{replica, primary, replica} {
		s.failSQL(pod, fmt.Sprintf(`TABLE "mark%d%s"`, at, "\x1b[2J"))
	}
	s.Await("the errors, in order", func() error {
		return matches(`(?s)` + replica + ` error postgres [^\n]*mark0\\x1b\[2J.*` + primary + ` error [^\n]*mark1.*` + replica + ` error [^\n]*mark2`)(s.outputOf(s.everyday("logs", shop, "--level=error")))
	})
	var loggers []string
	for line := range strings.Lines(s.outputOf(s.everyday("logs", shop, "--since=1h", "--member="+primary, "-o", "json"))) {
		var record struct{ Pod, Logger string }
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		require.Equal(t, primary, record.Pod)
		loggers = append(loggers, record.Logger)
	}
	require.Subset(t, loggers, []string{"agent", "patroni", "postgres"})
	require.Len(t, strings.Split(s.outputOf(s.everyday("logs", shop, "--tail=3", "-o", "json")), "\n"), 3)
	require.Contains(t, s.failureOf(s.everyday("logs", shop, "--member=shop-7")), "shop-7 is not a member")
}

// followLogs returns a wait for something that pgsteady logs --follow prints, which gives all that it has printed.
func (s site) followLogs() (await func(pattern string) string) {
	file, err := os.Create(filepath.Join(s.T.TempDir(), "followed"))
	require.NoError(s.T, err)
	program := s.everyday("logs", shop, "--follow", "--tail=1")
	program.Stdout, program.Stderr = file, file
	require.NoError(s.T, program.Start())
	s.T.Cleanup(func() { _, _ = program.Wait(), file.Close() })
	return func(pattern string) string {
		s.T.Helper()
		var text []byte
		s.Await("the logs to have "+pattern, func() error { text, _ = os.ReadFile(file.Name()); return matches(pattern)(string(text)) })
		return string(text)
	}
}

func (s site) endABlockingSession() {
	t, uri := s.T, s.secretValue("shop-app", "uri")
	s.asApplication(note("a"))
	holder, waiter := s.connect(uri), s.connect(uri)
	_, err := holder.Exec(t.Context(), "BEGIN; LOCK notes")
	require.NoError(t, err)
	waited := make(chan error, 1)
	go func() { _, err := waiter.Exec(t.Context(), "TABLE notes"); waited <- err }()
	pid := fmt.Sprint(holder.PgConn().PID())
	s.awaitStatus(`1 of the sessions on \S+, because session ` + pid + ` \(app in orders, idle in transaction\) holds a lock`)
	book := s.runbook("connections")
	require.Regexp(t, `app +\| orders +\|.*\| idle in transaction +\| +1 `, book.run("Look"))
	book.run("End a session", "PID="+pid)
	require.NoError(t, <-waited)
}

func (s site) findAStalledResource() {
	s.Apply("{apiVersion: pgsteady.io/v1, kind: PostgresRole, metadata: {name: early}, spec: {server: {name: shop}, password: {secretKeyRef: {name: absent}}}}")
	s.awaitStatus("PostgresRole early, because of WaitingForSecret")
	book := s.runbook("not-ready", "RESOURCE=PostgresRole/early")
	require.Regexp(s.T, `(?s)early .*WaitingForSecret.*Reason: +WaitingForSecret`, book.run("Look"))
	book.run("If it is a fault of pgsteady's")
	archives, _ := filepath.Glob(filepath.Join(book.dir, "shop-report-*.tar.gz"))
	require.Len(s.T, archives, 1)
	listing, err := exec.CommandContext(s.T.Context(), "tar", "-tzf", archives[0]).Output()
	require.NoError(s.T, err)
	require.Contains(s.T, string(listing), "/postgresrole/early.yaml")
	require.Contains(s.T, s.failureOf(s.everyday("report", shop, "-o", archives[0])), "file exists")
	s.Kubectl("delete", "pgrole/early")
}

func (s site) leaveABlockedDatabase() {
	primary, _ := s.roles()
	s.Apply("{apiVersion: pgsteady.io/v1, kind: PostgresDatabase, metadata: {name: billing}, spec: {server: {name: shop}, name: billing, deletionPolicy: Delete}}")
	s.Kubectl("wait", "pgdb/billing", "--for=condition=Ready", "--timeout=3m")
	s.shell(primary, `psql billing -c "CREATE SUBSCRIPTION feed CONNECTION '' PUBLICATION feed WITH (connect = false)"`)
	s.Kubectl("delete", "pgdb/billing", "--wait=false")
	s.awaitStatus("PostgresDatabase billing, because of DropBlocked")
	book := s.runbook("drop-blocked", "RESOURCE=pgdb/billing")
	require.Regexp(s.T, s.Name+` .*billing .*DropBlocked.*feed`, book.run("Look"))
	book.run("Or leave it on the server")
	s.shell(primary, `psql billing -c "ALTER SUBSCRIPTION feed SET (slot_name = NONE)" -c "DROP SUBSCRIPTION feed"`)
}

func (s site) unpause() {
	s.Patch(shop, "paused: true")
	// Ready stays true only until the cluster's own database and role have noticed the pause.
	s.awaitMessage("the operator changes nothing while spec.paused is set")
	book := s.runbook("certificate")
	require.Regexp(s.T, `(?s)members expires in.*Paused`, book.run("Look"))
	book.run("Let the operator renew it")
	s.awaitReady()
}

func (s site) replaceAPooler() {
	pod := s.poolerPods()[0]
	book := s.runbook("pooler-down", "POD="+pod)
	book.run("Look")
	book.run("Replace the pod")
	require.NotContains(s.T, s.poolerPods(), pod)
	s.Await("a login through the pooler", func() error { return s.tryAt(connectionTo(s.T, s.secretValue("shop-app", "pooler-uri")), "SELECT") })
}

func (s site) followABackup(store *valve) {
	book, first := s.runbook("backups"), s.awaitBackedUp().Last.Label
	require.Contains(s.T, book.run("Look"), first)
	require.Contains(s.T, s.holdUntil(store, book, `it has copied .* of \S+ MiB \(\d+%\)`, "Take a backup"), "Done: the full backup")
}

func (s site) bringATableBack(store *valve) {
	t := s.T
	primary, _ := s.roles()
	before := s.asApplication(note("b"), aMomentOn)
	s.asApplication("DROP TABLE notes", "CREATE TABLE later AS SELECT 'kept' AS what")
	require.Error(t, s.tryAt(connectionTo(t, s.secretValue("shop-app", "uri")), allNotes))

	book := s.runbook("dropped-table", "DATABASE=orders", "TABLE=notes", "TIME="+before)
	require.Contains(t, book.run("Find the moment"), `relation "notes" does not exist`)
	s.awaitAnswer(primary, "SELECT count(*) FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'", "0")
	require.Regexp(t, `count *\n-+\n +2\n`, s.holdUntil(store, book, `its volume has .*, and the backup \S+ MiB`, "Restore a copy"))
	book.run("Bring the table back")
	book.run("Remove the copy")
	require.Equal(t, "a b c", s.asApplication("INSERT INTO notes VALUES ('c')", allNotes))
	require.Equal(t, "kept", s.asApplication("SELECT what FROM later"))
	s.AwaitObjects("shop-past", nil)
}

func (s site) repairAStuckReplica() {
	t := s.T
	primary, replica := s.roles()
	book := s.runbook("stuck-replica", "MEMBER="+replica)
	s.sql(primary, "CREATE TABLE fresh (id int)")
	s.shell(replica, `psql -c "ALTER SYSTEM SET max_standby_streaming_delay = -1" -c "SELECT pg_reload_conf()"`)
	s.awaitAnswer(replica, "SELECT current_setting('max_standby_streaming_delay'), count(*) FROM fresh", "-1|0")
	holdUp := func(id string) {
		_, err := s.sessionOn(replica).Exec(t.Context(), "BEGIN; TABLE fresh")
		require.NoError(t, err)
		s.sql(primary, "LOCK fresh; INSERT INTO fresh VALUES ("+id+")")
		s.awaitStatus(`(?s)` + replica + ` [^\n]* of 100 +[1-9][^\n]* s\n.*the replay on ` + replica + `, because`)
	}
	holdUp("1")
	require.Contains(t, book.run("Look"), replica+" ")
	book.run("Let it replay")
	s.awaitAnswer(replica, "TABLE fresh", "1")

	// It streams and never replays, so the operator sees no need for a rebuild.
	holdUp("2")
	book.run("Rebuild it")
	s.sql(primary, "INSERT INTO fresh VALUES (3)")
	s.awaitAnswer(replica, "SELECT max(id) FROM fresh", "3")
	s.awaitReady()
}

func (s site) inspectAMember() {
	t := s.T
	_, replica := s.roles()
	book, logs := s.runbook("member-down", "MEMBER="+replica), s.followLogs()
	logs(`Z shop-\d `)
	s.failSQL(replica, "TABLE first_life")
	_, _ = s.Try("", "exec", replica, "--container=postgres", "--", "sh", "-c", "kill 1") // The container may end before the answer.
	kubetest.AwaitObject(s.Space, replica, "to run again", func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == "postgres" && c.RestartCount > 0 && c.Ready })
	})
	book.run("Look")
	require.Contains(t, book.run("If its container has ended"), "Z "+replica+" ")
	s.failSQL(replica, "TABLE second_life")
	followed := logs(`"second_life" does not exist`)
	require.Equal(t, 1, strings.Count(followed, `"first_life" does not exist`), "--follow outlasts a container, and repeats nothing")

	s.awaitReady()
	require.Contains(t, book.run("Inspect it"), "shut down in recovery")
	s.awaitAnswer(replica, "SELECT max(id) FROM fresh", "3")
	s.awaitReady()
}

func (s site) repairArchiving(store *valve) {
	primary, _ := s.roles()
	store.refuses.Store(true)
	defer store.refuses.Store(false)
	s.sql(primary, "SELECT txid_current(), pg_switch_wal()")
	s.awaitStatus(`MiB of WAL on ` + primary + `, because archiving fails`)
	book := s.runbook("archiving")
	s.Await("the cause to be logged", func() error { return matches(`(warn|error) +(agent|pgbackrest) .*403`)(book.run("Look")) })
	store.refuses.Store(false)
	book.run("Check the repair")
	s.archive(primary)
}

func (s site) releaseARestart() {
	s.Patch(shop, "rollout: {policy: Manual}, parameters: {max_files_per_process: 900}")
	s.AwaitCondition(shop, v1.ConditionRestartPending, "True", v1.ReasonParameterChanged)
	require.Contains(s.T, s.runbook("restart-pending").run("Restart at a quiet time"), "max_files_per_process")
	primary := s.AwaitCondition(shop, v1.ConditionRestartPending, "False", v1.ReasonUpToDate).Status.Primary
	require.Equal(s.T, "900", s.sql(primary, "SHOW max_files_per_process"))
}
