package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// oldRights is what the old logins may do with each database, and their passwords.
const oldRights = `SELECT rolname, rolpassword, datname, has_database_privilege(r.oid, d.oid, 'CONNECT'), has_database_privilege(r.oid, d.oid, 'CREATE')
	FROM pg_authid r, pg_database d WHERE rolname ~ '^(app|legacy|stock_.*_user)$' ORDER BY 1, 3`

func TestAClusterOfZalandosIsTakenOverUnderItsNames(t *testing.T) {
	for name, setup := range map[string]zalandoSetup{
		"Endpoints":           {locale: "C"},
		"ConfigMaps-md5":      {locale: "C", configMaps: true, md5: true},
		"Endpoints-owned":     {locale: "C", ownerReferences: true},
		"ConfigMaps-owned-en": {locale: "en_US.UTF-8", configMaps: true, ownerReferences: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.startZalando(setup)
			old, names := s.oldPrimary(), s.oldNames()
			s.sql(old, "SET password_encryption = md5; CREATE ROLE legacy LOGIN PASSWORD 'old'; "+strings.Replace(sortedWords, ` COLLATE "en_US.utf8"`, "", 1))
			owner := connectionTo(t, s.zalandoURI("stock_owner_user", acid+"."+s.Name+".svc", "stock"))
			require.NoError(t, s.tryAt(owner, "CREATE TABLE data.salaries (); REVOKE ALL ON data.salaries FROM stock_reader, stock_data_reader"))
			words, rights := s.sql(old, wordsFile), s.sql(old, oldRights)
			direct, pooled, requireAllKept := s.writeToOld()
			report := s.follow()
			require.Regexp(t, "(?s)acid-shop, acid-shop-pooler, acid-shop-repl.*md5 hashes.*legacy.*pg_auth_mon, pg_cron, pg_stat_kcache, plpython3u, set_user", report)
			require.Equal(t, setup.locale != "C", strings.Contains(report, "sorted by the C library 2.36"), report)
			if setup.locale != "C" {
				s.requireALateBlockerToStopTheCutover(old)
			}

			s.outputOf(s.everyday("takeover", acid, "--cutover", "--timeout=3m"))
			primary := s.awaitReady().Status.Primary
			require.Equal(t, setup.locale != "C", words != s.sql(primary, wordsFile), "the index is rebuilt")
			s.awaitAnswer(primary, "SELECT string_agg(extname, ' ' ORDER BY extname), to_regclass('postgres_log') FROM pg_extension", "amcheck file_fdw plpgsql|")
			s.AwaitGone("pod", acid+"-0")
			s.Patch(shop, "source: null")
			require.Contains(t, s.AwaitStalled(shop, v1.ReasonInvalidSpec), "keep this field")
			s.runbook("takeover-end", "OLD="+acid).run("Remove its objects")
			s.awaitReady()
			s.Kubectl("delete", "deployment", "postgres-operator")
			time.Sleep(5 * time.Second) // For the garbage collector.

			require.Equal(t, names, s.oldNames())
			require.NotContains(t, s.Kubectl("get", "statefulsets,deployments,poddisruptionbudgets,configmaps", "--output=name"), acid)
			require.Equal(t, "'cat':1", s.sql(primary, "SELECT to_tsvector('cats')"), "the old language")
			require.Equal(t, rights, s.sql(primary, oldRights))
			require.NoError(t, s.tryAt(owner, "ALTER TABLE data.salaries ADD amount int; CREATE TABLE data.bonuses ()"))
			reader := connectionTo(t, s.zalandoURI("stock_reader_user", acid+"-repl."+s.Name+".svc", "stock"))
			s.Await("the reader", func() error { return s.tryAt(reader, "TABLE data.bonuses") })
			require.ErrorContains(t, s.tryAt(reader, "TABLE data.salaries"), "permission denied")
			s.requireOldClaims()
			for _, host := range []string{acid, acid + "-repl", acid + "-pooler"} {
				require.NoError(t, s.tryAt(connectionTo(t, "postgresql://legacy:old@"+host+"."+s.Name+".svc/orders?sslmode=require&options=-c%20work_mem%3D9MB"), "SELECT 1"), host)
			}
			requireAllKept()
			require.NotRegexp(t, "ERROR|FATAL|WARNING", s.Kubectl("logs", primary, "--container=postgres", "--since=5s"))
			t.Logf("no write for %s, and through the pooler for %s", direct.longestGap.Round(100*time.Millisecond), pooled.longestGap.Round(100*time.Millisecond))
			if setup.locale != "C" {
				s.requireAllToWorkAfterATakeover()
			}
		})
	}
}

func (s site) requireALateBlockerToStopTheCutover(old string) {
	s.sql(old, "CREATE TABLE by_name (name text) PARTITION BY RANGE (name)")
	s.awaitAnswer(kubetest.Get[v1.Postgres](s.Space, shop).Status.Primary, "SELECT count(*) FROM pg_partitioned_table", "1")
	require.Regexp(s.T, "the old cluster goes on: .* partitions of .*by_name", s.failureOf(s.everyday("takeover", acid, "--cutover", "--timeout=3m")))
	s.requireOldUntouched()
	s.sql(old, "DROP TABLE by_name")
}

func (s site) requireAllToWorkAfterATakeover() {
	r := s.newRepository()
	s.Patch(shop, r.backup())
	s.awaitBackedUp()
	primary := s.failOver()
	s.sql(primary, note("a"))
	moment := s.now(primary)
	s.sql(primary, note("lost"))
	s.archive(primary)
	s.outputOf(s.everyday("restore", shop, "--time="+moment, "--yes", "--timeout=5m"))
	s.awaitBackedUp()
	s.Patch(shop, "version: 17")
	kubetest.AwaitObject(s.Space, shop, "to be upgraded", func(p *v1.Postgres) bool { return p.Status.Version == 17 })
	require.Equal(s.T, "a", s.sql(s.awaitReady().Status.Primary, allNotes))
	require.NoError(s.T, s.tryAt(connectionTo(s.T, s.zalandoURI("app", acid+"-pooler."+s.Name+".svc", "orders")), "TABLE ledger"))
}

func TestATakeoverIsBlockedByNameAndBacksOutWithNoSlotLeft(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	s.startZalando(zalandoSetup{locale: "C", configMaps: true})
	old := s.oldPrimary()
	s.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}, spec: {hard: {requests.storage: 3Gi}}}")
	s.shell(old, "mkdir /tmp/far")
	s.shell(acid+"-1", "mkdir -p /tmp/far")
	s.sql(old, "CREATE TABLESPACE far LOCATION '/tmp/far'")
	s.sql(old, "CREATE EXTENSION home_made; CREATE FUNCTION own() RETURNS int LANGUAGE plpython3u AS 'return 1'")
	s.shell(old, `sed -i '/replication.*md5/s/md5/reject/' "$PGROOT/data/pg_hba.conf"`)
	s.Await("the quota", func() error {
		return expect("2Gi")(s.Try("", "get", "quota", "tight", `--output=jsonpath={.status.used.requests\.storage}`))
	})
	s.Kubectl("patch", "secret", zalandoSecret("app"), "--patch", `{"stringData": {"username": "app270101"}}`)
	require.NoError(t, s.tryAt(connectionTo(t, s.zalandoURI("postgres", acid+"-pooler."+s.Name+".svc", "orders")), "SELECT 1"))
	_, blocks, _ := strings.Cut(s.failureOf(s.everyday("takeover", acid)), "Blocks:")
	for _, blocker := range []string{"rotated login app270101", "tablespaces: far", `not admit "standby"`, "--image: home_made, plpython3u", "ResourceQuota tight has 1Gi left", "attribute from them: postgres"} {
		require.Contains(t, blocks, blocker)
	}
	s.Kubectl("delete", "quota", "tight")
	s.sql(old, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'orders'")
	s.Kubectl("patch", "secret", zalandoSecret("app"), "--patch", `{"stringData": {"username": "app"}}`)
	s.shell(old, `sed -i '/replication.*reject/s/reject/md5/' "$PGROOT/data/pg_hba.conf"`)
	s.sql(old, "DROP TABLESPACE far")
	s.sql(old, "DROP EXTENSION home_made; DROP FUNCTION own")

	_, _, requireAllKept := s.writeToOld()
	s.follow()
	s.whileReleasing("source: {takeover: {cutover: true}}", func() {
		s.Patch(shop, "source: {takeover: {cutover: false}}")
		s.awaitTakeover(v1.TakeoverFollowing)
	})
	s.requireOldUntouched()

	// The old primary stops, and a new member never gets its last WAL.
	behind := map[string]string{"shop-0": "shop-1", "shop-1": "shop-0"}[kubetest.Get[v1.Postgres](s.Space, shop).Status.Primary]
	s.signal(behind, "walreceiver", syscall.SIGSTOP)
	s.Patch(shop, "source: {takeover: {cutover: true}}")
	require.Contains(t, s.AwaitStalled(shop, v1.ReasonTakeoverFailed), "the last WAL")
	s.signal(behind, "walreceiver", syscall.SIGCONT)
	s.requireOldUntouched()
	s.awaitAnswer(s.oldPrimary(), "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'", "2")

	s.whileReleasing("deletionPolicy: Delete", func() { s.Kubectl("delete", "pgs", shop, "--timeout=2m") })
	s.requireOldUntouched()
	s.AwaitGone("pod", "shop-0")
	s.AwaitGone("pod", "shop-1")
	s.awaitAnswer(s.oldPrimary(), "SELECT count(*) FROM pg_replication_slots WHERE slot_name !~ '^acid_shop_'", "0")
	requireAllKept()
}

func TestATakeoverKeepsPgCronOnlyForAJob(t *testing.T) {
	testenv.LongOnly(t)
	for _, hasJob := range []bool{true, false} {
		t.Run(fmt.Sprint(hasJob), func(t *testing.T) {
			s := newSite(t)
			s.startZalando(zalandoSetup{locale: "C", version: "17", configMaps: hasJob})
			s.load("17-extended")
			s.Kubectl("annotate", "postgresql", acid, "pgsteady.io/spec=extensions: [vector]")
			question := "SELECT count(*) = 0 FROM pg_extension WHERE extname = 'pg_cron'"
			if hasJob {
				s.sql(s.oldPrimary(), "CREATE TABLE runs AS SELECT '' AS place; SELECT cron.schedule('1 seconds', $$UPDATE public.runs SET place = current_setting('data_directory')$$)")
				question = "SELECT place = current_setting('data_directory') FROM runs"
			}
			_, _, requireAllKept := s.writeToOld()
			s.follow()
			s.outputOf(s.everyday("takeover", acid, "--cutover", "--timeout=3m"))
			s.awaitAnswer(s.awaitReady().Status.Primary, question, "t")
			requireAllKept()
		})
	}
}

func TestATakeoverOutlastsTheOldResourceBeingDeletedTooSoon(t *testing.T) {
	testenv.LongOnly(t)
	t.Run("in the cutover", func(t *testing.T) {
		s := newSite(t)
		s.startZalando(zalandoSetup{locale: "C", version: "17", ownerReferences: true})
		names := s.oldNames()
		_, _, requireAllKept := s.writeToOld()
		s.follow()
		s.whileReleasing("source: {takeover: {cutover: true}}", func() { s.Kubectl("delete", "postgresql", acid, "--wait=false") })
		s.awaitTakeover(v1.TakeoverDone)
		s.AwaitGone("statefulset", acid)
		requireAllKept()
		require.Equal(t, names, s.oldNames())
		s.requireOldClaims()
	})
	t.Run("before it", func(t *testing.T) {
		s := newSite(t)
		s.startZalando(zalandoSetup{locale: "C"})
		s.sql(s.oldPrimary(), note("a"))
		s.follow()
		s.Kubectl("delete", "postgresql", acid)
		s.awaitMessage("deleted without a cutover")
		_, command, _ := strings.Cut(message(kubetest.Get[v1.Postgres](s.Space, shop)), "run: kubectl ")
		s.Kubectl(strings.Fields(command)...)
		s.awaitTakeover(v1.TakeoverDone)
		require.Equal(t, "a", s.sql(s.awaitReady().Status.Primary, allNotes))
		require.NoError(t, s.tryAt(connectionTo(t, s.zalandoURI("app", acid+"."+s.Name+".svc", "orders")), "CREATE TABLE t ()"))
	})
}

func TestATakeoverOutlastsBothOperatorsAndAnOldFailoverAndHasAWayBack(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	s.startZalando(zalandoSetup{locale: "C", ownerReferences: true})
	// The copy waits for a checkpoint, and meanwhile its source freezes and is failed over.
	old := s.oldPrimary()
	s.signal(old, "checkpointer", syscall.SIGSTOP)
	s.applyTakeover()
	s.awaitAnswer(old, "SELECT count(*) FROM pg_stat_progress_basebackup", "1")
	s.signal(old, "", syscall.SIGSTOP)
	s.awaitAnswer(map[string]string{acid + "-0": acid + "-1", acid + "-1": acid + "-0"}[old], "SELECT pg_is_in_recovery()", "f")
	s.Kubectl("delete", "pod", old, "--grace-period=1")
	s.AwaitCondition(shop, v1.ConditionReady, "True", v1.ReasonStandby)
	s.awaitAnswer(s.oldPrimary(), "SELECT count(*) FROM pg_stat_replication", "2")

	old = s.oldPrimary()
	s.Kubectl("delete", "pod", old)
	require.NotEqual(t, old, s.oldPrimary())
	s.awaitAnswer(s.oldPrimary(), "SELECT count(*) FROM pg_stat_replication", "2")
	s.sql(s.oldPrimary(), note("a"))
	_, _, requireAllKept := s.writeToOld()

	var phases []v1.TakeoverPhase
	s.withoutOperator(func() {
		next := s.NewOperator()
		s.Patch(shop, "source: {takeover: {cutover: true}}")
		next.Start()
		s.Await("the takeover", func() error {
			phase := kubetest.Get[v1.Postgres](s.Space, shop).Status.Takeover.Phase
			if !slices.Contains(phases, phase) {
				phases = append(phases, phase)
				next.Stop()
				s.Kubectl("delete", "pod", "--selector=name=postgres-operator", "--grace-period=1", "--wait=false")
				if phase == v1.TakeoverStopping {
					s.crashOldMembers()
				}
				next.Start()
			}
			return expect(string(v1.TakeoverSwitched))(string(phase), nil)
		})
		next.Stop()
	})
	require.Contains(t, phases, v1.TakeoverStopping)
	t.Log(phases)
	s.sql(s.awaitReady().Status.Primary, note("b"))
	requireAllKept()

	s.AwaitGone("pod", acid+"-0")
	back := s.runbook("takeover-back", "OLD="+acid, "OPERATOR_NAMESPACE="+s.Name)
	back.run("Stop the new cluster")
	back.run("Start the old one")
	s.awaitAnswer(s.oldPrimary(), allNotes, "a")
	s.Await("the application", func() error {
		return s.tryAt(connectionTo(t, s.zalandoURI("app", acid+"-pooler."+s.Name+".svc", "orders")), "INSERT INTO ledger VALUES (-1)")
	})
	s.Patch(shop, "paused: false")
	kubetest.AwaitObject(s.Space, shop, "to be seen", func(p *v1.Postgres) bool { return p.Status.ObservedGeneration == p.Generation })
	require.Equal(t, "a", s.sql(s.oldPrimary(), allNotes), "it leaves the old one alone")
	require.Equal(t, "2", s.Kubectl("get", "statefulset", acid, "--output=jsonpath={.spec.replicas}"))
}

// BenchmarkTakeover has the longest time between two commits of a client, from before the copy until after the cutover.
func BenchmarkTakeover(b *testing.B) {
	var pauses []time.Duration
	for _, megabytes := range []int{100, 3000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			s := newSite(b)
			s.startZalando(zalandoSetup{locale: "C", size: "8Gi"})
			s.sql(s.oldPrimary(), createBulk)
			s.sql(s.oldPrimary(), fmt.Sprintf(addBulk, megabytes))
			direct, pooled, requireAllKept := s.writeToOld()
			s.follow()
			s.outputOf(s.everyday("takeover", acid, "--cutover", "--timeout=3m"))
			requireAllKept()
			pauses = append(pauses, direct.longestGap)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(direct.longestGap.Seconds(), "direct-seconds")
			b.ReportMetric(pooled.longestGap.Seconds(), "pooled-seconds")
			b.ReportMetric(float64(direct.longestGap)/float64(pauses[0]), "to-smallest-ratio")
		})
	}
}
