package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// signal reaches the processes of a member whose command line matches.
func (s site) signal(pod, command string, signal syscall.Signal) {
	s.T.Helper()
	processes, err := nodes.PodProcesses(s.T.Context(), s.Name, pod)
	require.NoError(s.T, err)
	var reached int
	for _, process := range processes {
		if regexp.MustCompile(command).MatchString(process.Command) && process.Signal(signal) == nil {
			reached++
			s.T.Cleanup(func() { _ = process.Signal(syscall.SIGCONT) })
		}
	}
	require.NotZero(s.T, reached, "no process of %s matches %s: %v", pod, command, processes)
}

// keepAway kills members, and lets no pod be made until the returned function is called.
func (s site) keepAway(pods ...string) (readmit func()) {
	s.T.Helper()
	s.Kubectl("create", "quota", "no-pods", "--hard=pods=0")
	for _, pod := range pods {
		s.signal(pod, "", syscall.SIGSTOP)
	}
	for _, pod := range pods {
		s.signal(pod, "", syscall.SIGKILL)
	}
	s.Kubectl(append([]string{"delete", "pod", "--grace-period=1"}, pods...)...)
	return func() {
		s.Kubectl("delete", "quota", "no-pods")
		// The StatefulSet's controller has backed off by now.
		s.Kubectl("annotate", "--overwrite", "statefulset", shop, "readmitted="+time.Now().Format(time.RFC3339))
	}
}

func (s site) awaitDurable(status, reason string) {
	s.T.Helper()
	s.AwaitCondition(shop, v1.ConditionDurable, metav1.ConditionStatus(status), reason)
}

// awaitNoPrimary returns the command by which the status offers to accept a loss.
func (s site) awaitNoPrimary(missing string) []string {
	s.T.Helper()
	s.AwaitStalled(shop, "NoPrimary")
	s.awaitMessage("an acknowledged commit may be only on " + missing + ";")
	_, command, _ := strings.Cut(message(kubetest.Get[v1.Postgres](s.Space, shop)), "accept the loss with: kubectl ")
	return strings.Fields(command)
}

func TestByDefaultAReplicaThatStoppedReceivingLosesNoCommit(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	s.awaitDurable("True", "Synchronous")
	w := s.startWriterAt(s.secretValue("shop-superuser", "uri"), time.Minute)

	// The commits go on once the primary has given up on the replica, which is before PostgreSQL's default of 60 s.
	s.signal(other(primary), "walreceiver", syscall.SIGSTOP)
	before, _ := w.counts()
	s.Await("200 commits", func() error {
		now, _ := w.counts()
		return expect("true")(strconv.FormatBool(now >= before+200), nil)
	})
	require.Equal(t, "15s", s.sql(primary, "SHOW wal_sender_timeout"))
	s.awaitDurable("False", "OneCopy")

	readmit := s.keepAway(primary)
	s.signal(other(primary), "walreceiver", syscall.SIGKILL)
	s.awaitNoPrimary(primary)
	require.Equal(t, "t", s.sql(other(primary), "SELECT pg_is_in_recovery()"))
	readmit()
	require.Equal(t, primary, s.awaitReady().Status.Primary)
	s.awaitDurable("True", "Synchronous")
	w.requireAllKept()
}

func TestAReplicaThatHasEveryCommitTakesOverHoweverMuchOtherWALItLacks(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2", "parameters: {wal_sender_timeout: 1h}").Status.Primary
	w := s.startWriter()
	s.signal(other(primary), "walreceiver", syscall.SIGSTOP)
	// More than the sockets hold.
	lacked := s.sql(primary, "BEGIN; CREATE TABLE bulk AS SELECT generate_series(1, 500000); ROLLBACK; SELECT pg_switch_wal() - '0/0'")
	s.Await("the lock to have that position", func() error {
		known := s.Kubectl("get", "configmap", "shop-patroni-leader", "--output=jsonpath={.metadata.annotations.optime}")
		return expect("t")(s.sql(primary, "SELECT "+known+" >= "+lacked), nil)
	})
	s.keepAway(primary)
	s.signal(other(primary), "walreceiver", syscall.SIGKILL)
	w.requireAllKept()
}

// A member that has a writing session keeps it through anything short of its end.
func (s site) sessionOn(pod string) *pgx.Conn {
	s.T.Helper()
	config := connectionTo(s.T, s.secretValue("shop-superuser", "uri"))
	config.Host = kubetest.Get[corev1.Pod](s.Space, pod).Status.PodIP
	session, err := pgx.ConnectConfig(s.T.Context(), config)
	require.NoError(s.T, err)
	s.T.Cleanup(func() { _ = session.Close(context.Background()) })
	return session
}

func TestAPrimaryWhosePatroniHangsIsFencedAndWhatItAloneHadIsSaved(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2", "replication: {synchronous: 0}").Status.Primary
	s.awaitDurable("False", "Asynchronous")
	s.sql(primary, "CREATE TABLE ledger (id int)")
	s.awaitAnswer(other(primary), "SELECT count(*) FROM ledger", "0")
	old, successor := s.sessionOn(primary), s.sessionOn(other(primary))
	writes := func(session *pgx.Conn) bool {
		_, err := session.Exec(t.Context(), "INSERT INTO ledger VALUES (1)")
		return err == nil
	}

	// Or its container could start again in time to keep the lock.
	s.shell(primary, "mv /pgsteady/bin/pgsteady /pgsteady/bin/away")
	log := make(chan string, 1)
	go func() {
		lines, _ := s.Try("", "logs", "--follow", primary, "--container=postgres")
		log <- lines
	}()
	s.signal(primary, "bin/patroni", syscall.SIGSTOP)
	s.signal(primary, "walsender", syscall.SIGSTOP)
	require.True(t, writes(old))
	s.Await("the replica to take writes", func() error { return expect("true")(strconv.FormatBool(writes(successor)), nil) })
	require.False(t, writes(old), "two members take writes")
	require.Contains(t, <-log, "PostgreSQL was killed")

	s.Kubectl("delete", "pod", primary)
	s.awaitMessage("all members are ready, and " + other(primary))
	warned := s.AwaitCondition(shop, v1.ConditionStorageWarning, "True", "DivergedWALKept")
	require.Contains(t, fmt.Sprint(warned.Status.Conditions), primary+" was rewound, and /pgsteady/data/diverged has")
	require.Contains(t, s.shell(primary, `pg_waldump --rmgr=Transaction "$(ls /pgsteady/data/diverged/*/0* | grep -v history | head -1)" 2>&1 || true`), "COMMIT")
	s.shell(primary, "rm -r /pgsteady/data/diverged")
	s.AwaitCondition(shop, v1.ConditionStorageWarning, "False", "None")
}

func TestAReplicaThatMayLackACommitLeadsOnlyIfAPersonAcceptsThat(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.start("instances: 3")
	s.lead("shop-0")
	w := s.startWriter()
	readmit := s.keepAway("shop-0", "shop-1")
	accept := s.awaitNoPrimary("shop-0 and shop-1")
	require.Equal(t, "t", s.sql("shop-2", "SELECT pg_is_in_recovery()"))

	s.Kubectl(accept...)
	w.awaitCommits()
	s.awaitDurable("False", "OneCopy")
	readmit()
	require.Equal(t, "shop-2", s.awaitReady().Status.Primary)
}

func TestStrictCommitsWaitForAsManyReplicasAsWereAskedFor(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	s.start("instances: 3", "replication: {synchronous: 2, strict: true}")
	s.lead("shop-0")
	w := s.startWriterAt(s.secretValue("shop-superuser", "uri"), time.Hour)
	readmit := s.keepAway("shop-2")
	s.awaitDurable("True", "CommitsWait")
	before, _ := w.counts()
	s.awaitAnswer("shop-0", "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND now() - query_start > '8 s'", "1")
	after, _ := w.counts()
	require.Equal(t, before, after)

	readmit()
	s.awaitDurable("True", "Synchronous")
	w.requireAllKept()
}

func TestMembersWhoseTokensAreRefusedKeepOnePrimaryAndTheStatusSaysSo(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	w := s.startWriterAt(s.secretValue("shop-superuser", "uri"), time.Minute)
	s.Kubectl("delete", "serviceaccount", "shop-members")
	s.AwaitStalled(shop, "TokenRefused")
	s.Await("Patroni to be refused", func() error {
		refused := strings.Contains(s.Kubectl("logs", primary, "--container=postgres"), "continue to run as a leader because failsafe mode")
		return expect("true")(strconv.FormatBool(refused), nil)
	})
	w.awaitCommits()
	_, failures := w.counts()
	require.Zero(t, failures)

	s.Kubectl("delete", "pod", primary, other(primary))
	s.awaitReady()
	w.requireAllKept()
}

func TestAPrimaryWhoseKubeletIsDeadHandsOver(t *testing.T) {
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	w, node := s.startWriter(), s.nodeOf(primary)
	t.Cleanup(func() { require.NoError(t, nodes.StartKubelet(context.Background(), node)) })
	s.withoutOperator(func() {
		require.NoError(t, nodes.StopKubelet(t.Context(), node))
		s.awaitAnswer(other(primary), "SELECT pg_is_in_recovery()", "f")
		w.awaitCommits()
		require.NoError(t, nodes.StartKubelet(t.Context(), node))
	})
	s.awaitMessage("all members are ready, and " + other(primary))
	w.requireAllKept()
}
