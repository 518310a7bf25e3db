package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// failureOf returns what a command says that must fail.
func (s site) failureOf(program *exec.Cmd) string {
	s.T.Helper()
	printed, err := program.CombinedOutput()
	require.Error(s.T, err, "%s", printed)
	return string(printed)
}

func (s site) inventory(args ...string) (inventory protocol.Inventory) {
	s.T.Helper()
	require.NoError(s.T, json.Unmarshal([]byte(s.outputOf(s.everyday(append([]string{"backups", shop, "--output=json"}, args...)...))), &inventory))
	return inventory
}

// longestOutage is the longest time for which the application could not read from a primary.
func (s site) longestOutage(during func()) (longest time.Duration) {
	config := connectionTo(s.T, s.secretValue("shop-superuser", "uri"))
	config.ConnectTimeout = time.Second
	ctx, stop := context.WithCancel(s.T.Context())
	defer stop()
	var probing sync.WaitGroup
	probing.Go(func() {
		for last := time.Now(); ctx.Err() == nil; pause(ctx, 200*time.Millisecond) {
			var isReplica bool
			if s.tryAt(config, "SELECT pg_is_in_recovery()", &isReplica) == nil && !isReplica {
				longest, last = max(longest, time.Since(last)), time.Now()
			}
		}
	})
	during()
	stop()
	probing.Wait()
	return longest
}

// restore rewinds the cluster, and returns the time that undoes that.
func (s site) restore(target string, meanwhile func()) (undo string) {
	s.T.Helper()
	var printed, progress strings.Builder
	command := s.everyday("restore", shop, target, "--yes")
	command.Stdout, command.Stderr = &printed, &progress
	require.NoError(s.T, command.Start())
	meanwhile()
	require.NoError(s.T, command.Wait(), "%s", &progress)
	s.T.Log(progress.String() + printed.String())
	_, undo, found := strings.Cut(strings.TrimSpace(printed.String()), " --time ")
	require.True(s.T, found, "it must say how to undo that")
	return undo
}

func (s site) requireNotesEverywhere(instances int, wanted string) {
	s.T.Helper()
	require.Equal(s.T, wanted, s.asApplication("SELECT coalesce(string_agg(note, ' ' ORDER BY note), '') FROM notes"))
	for ordinal := range instances {
		member := "shop-" + strconv.Itoa(ordinal)
		s.Await("the rows on "+member, func() error {
			return expect(wanted)(s.Try("", "exec", member, "--container=postgres", "--", "psql", "-qAt", "--dbname=orders", "-c", allNotes))
		})
		s.Await("the former data to go from "+member, func() error {
			return expect("17")(s.shell(member, "ls -A /pgsteady/data | grep -e ^17 -e restore"), nil)
		})
	}
}

// dropAndUndo drops a table, restores to just before, and undoes that.
func (s site) dropAndUndo(instances int, meanwhile func()) {
	s.T.Helper()
	manifest := kubetest.Cluster(shop, "instances: "+strconv.Itoa(instances), application, s.newRepository().backup(), "parameters: {statement_timeout: 30s}")
	s.Apply(manifest)
	require.NotNil(s.T, s.awaitReady().Status.Backup.Last, "a cluster is not Ready before it has a backup")
	beforeDrop := s.asApplication(note("a"), note("b"), aMomentOn)
	s.asApplication("DROP TABLE notes", note("after the drop"))
	// With default retention, these two once erased all earlier history.
	s.takeBackup("one", "full")
	s.takeBackup("two", "full")
	s.Kubectl("delete", "secret", "shop-app")
	kubetest.AwaitObject(s.Space, "shop-app", "to be made again", func(*corev1.Secret) bool { return true })
	s.asApplication(note("with the new password"))
	password, lives := s.secretValue("shop-app", "password"), s.lives()

	var undo string
	s.T.Log("without service:", s.longestOutage(func() { undo = s.restore("--time="+beforeDrop, meanwhile) }))
	s.AwaitCondition(shop, v1.ConditionDurable, map[bool]metav1.ConditionStatus{true: "True", false: "False"}[instances > 1], map[bool]string{true: "Synchronous", false: "SingleMember"}[instances > 1])
	s.requireNotesEverywhere(instances, "a b")
	s.asApplication(note("c"))
	s.awaitBackedUp()

	var redo string
	s.T.Log("without service:", s.longestOutage(func() { redo = s.restore("--time="+undo, meanwhile) }))
	s.requireNotesEverywhere(instances, "after the drop with the new password")
	require.Equal(s.T, password, s.secretValue("shop-app", "password"))
	require.Equal(s.T, lives, s.lives(), "no pod is replaced")

	last := s.awaitReady().Status.Restore
	require.Equal(s.T, redo, last.Undo)
	require.Contains(s.T, s.Kubectl("get", "pgs", shop, "--output=yaml"), "phase: Completed")
	plan := s.everyday("plan", "--filename=-")
	plan.Stdin = strings.NewReader(manifest)
	require.Contains(s.T, s.outputOf(plan), "Nothing changes.")
	s.Apply(manifest)
	require.Equal(s.T, last, s.awaitReady().Status.Restore)
}

func TestARestoreInPlaceAndItsUndoGiveExactlyTheRightRows(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.dropAndUndo(3, func() {})

	primary := s.awaitReady().Status.Primary
	for _, member := range []string{"shop-0", "shop-1", "shop-2"} {
		require.Contains(t, s.shell(member, "pgbackrest info"), "status: ok")
	}
	label := s.takeBackup("third", "incremental").Label
	source := regexp.MustCompile(`pgsteady-member: (\S+)`).FindStringSubmatch(s.shell(primary, "pgbackrest info --set="+label))
	require.NotEqual(t, primary, source[1], "a replica is read")
	inventory := s.inventory()
	require.Len(t, inventory.Backups, 4)
	require.Len(t, inventory.Spans, 1, "every moment of the three timelines can be restored")
	require.Contains(t, s.outputOf(s.everyday("backups", shop)), "RECOVERABLE FROM")

	// The window outlasts a restart.
	before := s.AwaitCondition(shop, v1.ConditionRestorable, "True", "Restorable").Status.Backup
	require.True(t, before.RecoverableUntil.After(before.RecoverableFrom.Time))
	restart := s.everyday("restart", shop)
	require.NoError(t, restart.Start())
	ended := make(chan error, 1)
	go func() { ended <- restart.Wait() }()
	s.Await("the window to pass the restart", func() error {
		now := kubetest.Get[v1.Postgres](s.Space, shop).Status.Backup
		require.Equal(t, before.RecoverableFrom, now.RecoverableFrom)
		require.False(t, now.RecoverableUntil.Before(before.RecoverableUntil))
		return expect("true")(strconv.FormatBool(len(ended) > 0 && before.RecoverableUntil.Before(now.RecoverableUntil)), nil)
	})
	require.NoError(t, <-ended)
}

func TestARestoreInPlaceOutlastsTheOperatorInEachPhase(t *testing.T) {
	testenv.LongOnly(t)
	for _, instances := range []int{1, 3} {
		t.Run(strconv.Itoa(instances), func(t *testing.T) {
			s := newSite(t)
			phase := func() protocol.RestorePhase {
				return protocol.RestoreIn(kubetest.Get[corev1.ConfigMap](s.Space, "shop-members").Data).Phase
			}
			s.dropAndUndo(instances, func() {
				for _, next := range []protocol.RestorePhase{protocol.RestoreBuilding, protocol.RestoreStopping, protocol.RestoreSwitching} {
					require.Eventually(t, func() bool { return phase() == next }, 5*time.Minute, 5*time.Millisecond, next)
					s.killOperator(func() { require.Equal(t, next, phase(), "the operator was killed too late") })
				}
			})
		})
	}
}

// killOperator calls dead while there is none.
func (s site) killOperator(dead func()) {
	s.T.Helper()
	everywhere, err := client.New(nodes.Config, client.Options{})
	require.NoError(s.T, err)
	var pods corev1.PodList
	require.NoError(s.T, everywhere.List(s.T.Context(), &pods, client.InNamespace(operatorsNamespace)))
	var killed int
	for _, pod := range pods.Items {
		processes, _ := nodes.PodProcesses(s.T.Context(), operatorsNamespace, pod.Name)
		for _, process := range processes {
			if strings.Contains(process.Command, "operator") && process.Signal(syscall.SIGKILL) == nil {
				killed++
			}
		}
	}
	require.NotZero(s.T, killed)
	dead()
	// A new pod spares the kubelet's growing delay between restarts, and deleting the lease the wait for that.
	s.Kubectl("delete", "pods", "--all", "--namespace="+operatorsNamespace, "--wait=false", "--grace-period=1")
	s.Kubectl("delete", "lease", "pgsteady", "--namespace="+operatorsNamespace)
}

func TestARestoreThatFailsOrIsWithdrawnHarmsNothing(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	r := s.newRepository()
	var isSlow atomic.Bool
	s.start(s.through(r, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			for isSlow.Load() && strings.Contains(request.URL.Path, "/bundle/") && request.Context().Err() == nil {
				pause(request.Context(), 50*time.Millisecond)
			}
			next.ServeHTTP(response, request)
		})
	}).backup())
	s.sql("shop-0", note("a"))
	s.sql("shop-0", "CREATE SUBSCRIPTION changes CONNECTION 'host=/nowhere' PUBLICATION everything WITH (connect = false); ALTER SUBSCRIPTION changes ENABLE")
	s.takeBackup("good", "incremental")
	s.sql("shop-0", note("b"))
	started := s.sql("shop-0", "SELECT pg_postmaster_start_time()")

	require.Contains(t, s.failureOf(s.everyday("restore", shop, "--time=2001-01-01T00:00:00Z", "--yes")), "precedes every backup")
	require.Contains(t, s.failureOf(s.everyday("restore", shop, "--backup=good")), "give --yes")
	require.Contains(t, s.failureOf(s.everyday("restore", shop, "--lsn=FF/0", "--yes")), "the data is as it was")

	isSlow.Store(true)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		command := s.everyday("restore", shop, "--backup=good", "--yes")
		require.NoError(t, command.Start())
		s.awaitMessage("the present data still serves")
		s.Await("the copy to begin", func() error {
			return expect("1")(s.shell("shop-0", "ls -A /pgsteady/data | grep -c restore || true"), nil)
		})
		require.NoError(t, command.Process.Signal(signal))
		require.Error(t, command.Wait())
		if signal == syscall.SIGKILL {
			require.Contains(t, s.outputOf(s.everyday("restore", shop, "--cancel")), "the data is as it was")
		}
		require.Equal(t, "Cancelled", s.awaitReady().Status.Restore.Phase)
		s.Await("the copy to go", func() error {
			return expect("0")(s.shell("shop-0", "ls -A /pgsteady/data | grep -c restore || true"), nil)
		})
	}
	isSlow.Store(false)

	s.outputOf(s.everyday("restore", shop, "--backup=good", "--to=copy"))
	require.Equal(t, "a|f", s.sql("copy-0", "SELECT ("+allNotes+"), subenabled FROM pg_subscription"))
	s.AwaitCondition("copy", v1.ConditionSourceWarning, "True", "JobsDisabled")
	require.Equal(t, "a b|t|"+started, s.sql("shop-0", "SELECT ("+allNotes+"), subenabled, pg_postmaster_start_time() FROM pg_subscription"))
}
