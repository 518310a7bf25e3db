package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

const (
	createBulk = "CREATE TABLE IF NOT EXISTS bulk (filler text); ALTER TABLE bulk ALTER filler SET STORAGE PLAIN"
	// addBulk takes the number of megabytes.
	addBulk = "INSERT INTO bulk SELECT repeat('x', 8000) FROM generate_series(1, 128 * %d)"
)

// fillUp writes rows until the primary refuses them for good. XFS sets room aside for a file that grows, and gives that back when the writer ends.
func (s site) fillUp(primary string) {
	s.T.Helper()
	s.shell(primary, fmt.Sprintf(`until [ "$(psql -Atc 'SHOW transaction_read_only')" = on ]; do while psql -qc "%s" 2>/dev/null; do :; done; sleep 3; done`, fmt.Sprintf(addBulk, 8)))
}

// writeBulk adds megabytes at a steady pace, each in a transaction of its own.
func (s site) writeBulk(uri string, perSecond int) (failure <-chan error, stop func()) {
	connection, failed := s.connect(uri), make(chan error, 1)
	ctx, cancel := context.WithCancel(s.T.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for pace := time.Tick(time.Second / time.Duration(perSecond)); ctx.Err() == nil; <-pace {
			if _, err := connection.Exec(context.WithoutCancel(ctx), fmt.Sprintf(addBulk, 1)); err != nil {
				failed <- err
				return
			}
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	s.T.Cleanup(stop)
	return failed, stop
}

func TestAVolumeGrowsUnderLoadAndIsSurvivableAtItsLimit(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2", "pooler: {instances: 1}", application,
		"storage: {size: 1Gi, storageClassName: "+s.provision().Growing+", autoGrow: {limit: 4608Mi}}").Status.Primary
	uri, generation, lives := s.secretValue("shop-app", "pooler-uri"), s.awaitReady().Generation, s.livesOf(primary)
	w := s.startWriterAt(uri, time.Minute)
	require.NoError(t, w.once(createBulk))
	failure, _ := s.writeBulk(uri, 25)
	for _, size := range []string{"2Gi", "4Gi", "4608Mi"} {
		kubetest.AwaitObject(s.Space, shop, "to have "+size, func(p *v1.Postgres) bool { return p.Status.StorageSize.String() == size })
	}
	_, failures := w.counts()
	require.Zero(t, failures)
	require.Empty(t, failure)
	require.Equal(t, generation, kubetest.Get[v1.Postgres](s.Space, shop).Generation, "the manifest is not written to")
	require.Regexp(t, `(?s)Growing .*from 1Gi to 2Gi.*GrowthLimitNear .*from 4Gi to 4608Mi`, s.Kubectl("events", "--for=postgres.pgsteady.io/shop"))

	s.AwaitCondition(shop, v1.ConditionStorageWarning, "True", v1.ReasonDiskFilling)
	s.Await("the disk to fill", func() error { return expect("1")(strconv.Itoa(len(failure)), nil) })
	require.Regexp(t, `^the volume of shop-\d is full \(\d+% tables and indexes.*raise spec.storage.autoGrow.limit`, s.AwaitStalled(shop, v1.ReasonDiskFull))
	require.NoError(t, w.once("SELECT FROM ledger"), "reads go on")

	s.Patch(shop, "storage: {autoGrow: {limit: 6Gi}}")
	require.Equal(t, primary, s.awaitReady().Status.Primary)
	s.AwaitCondition(shop, v1.ConditionStorageWarning, "False", "None")
	w.requireAllKept()
	require.Equal(t, lives, s.livesOf(primary), "the primary never stopped; a replica has to take all that it is sent")

	s.Patch(shop, "instances: 3")
	kubetest.AwaitObject(s.Space, "pgsteady-shop-2", "to have the grown size", func(claim *corev1.PersistentVolumeClaim) bool {
		return claim.Spec.Resources.Requests.Storage().String() == "6Gi"
	})
}

func TestAFullWALVolumeNamesTheArchiveAndHealsWithIt(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	disks, r := s.provision(), s.newRepository()
	primary := s.start("instances: 2", r.backup(), "storage: {size: 1Gi, wal: {size: 512Mi, storageClassName: "+disks.Fixed+"}}").Status.Primary
	s.awaitBackedUp()
	w, lives := s.startWriter(), s.everyLife()
	s.Merge(&corev1.Secret{}, "s3-keys", "stringData: {AWS_SECRET_ACCESS_KEY: wrong}")
	s.AwaitCondition(shop, v1.ConditionArchiving, "False", v1.ReasonKeysRefused)

	s.shell(primary, `while psql -qc "INSERT INTO ledger SELECT min(id) - 1 FROM ledger; SELECT pg_switch_wal()" >/dev/null 2>&1; do sleep 0.2; done`)
	s.Await("the cause", func() error {
		said := s.AwaitStalled(shop, v1.ReasonDiskFull)
		return expect("true")(strconv.FormatBool(strings.HasPrefix(said, "the WAL volume of "+primary) && strings.Contains(said, "% WAL that has yet to be archived")), nil)
	})
	s.Apply(r.Secret("s3-keys"))
	require.Equal(t, primary, s.awaitReady().Status.Primary)
	w.requireAllKept()
	require.Equal(t, lives, s.everyLife())
}

// A volume can fill faster than the agent looks, and take the reserve too.
func TestPostgresStartsAgainOnAVolumeThatGrowsWhileItIsDown(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	primary := s.start("storage: {size: 512Mi, storageClassName: " + s.provision().Growing + "}").Status.Primary
	s.sql(primary, "CREATE TABLE orders AS SELECT 1 id")
	pod := s.Kubectl("get", "pod", primary, "--output=jsonpath={.metadata.uid}")

	s.shell(primary, "rm /pgsteady/data/.reserve; cat /dev/zero >/pgsteady/data/.ballast || true")
	_, err := s.Try("", "exec", primary, "--container=postgres", "--", "psql", "-c",
		"DO $$ BEGIN FOR i IN 1..20 LOOP PERFORM pg_logical_emit_message(false, '', 'x'), pg_switch_wal(); END LOOP; END $$")
	require.Error(t, err)
	require.Contains(t, s.AwaitStalled(shop, "DiskFull"), "raise spec.storage.size")
	// The client is told the cause only if its own backend is the first to meet it.
	require.Contains(t, s.Kubectl("logs", primary, "--container=postgres"), "No space left on device")
	s.Kubectl("wait", "pod/"+primary, "--for=condition=Ready=false", "--timeout=3m")

	s.Patch(shop, "storage: {size: 1Gi}")
	s.awaitReady()
	s.AwaitCondition(shop, v1.ConditionStorageWarning, "False", "None")
	require.Equal(t, "1", s.sql(primary, "INSERT INTO orders VALUES (2); SELECT min(id) FROM orders"))
	require.Equal(t, pod, s.Kubectl("get", "pod", primary, "--output=jsonpath={.metadata.uid}"))
}

func TestADeadReplicasSlotIsCappedAndTheReplicaRebuilt(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	s.Apply(kubetest.Cluster(shop, "instances: 2", "storage: {size: 128Mi}", heldBack))
	s.admit("shop-0", "shop-1")
	primary := s.awaitReady().Status.Primary
	replica := other(primary)
	s.Kubectl("delete", "pod", replica)
	for range 10 {
		s.sql(primary, "CREATE TABLE IF NOT EXISTS orders (id int); INSERT INTO orders VALUES (1); SELECT pg_switch_wal(); CHECKPOINT")
	}
	warned := s.AwaitCondition(shop, v1.ConditionStorageWarning, "True", "WALGivenUp")
	require.Contains(t, fmt.Sprint(warned.Status.Conditions), replica+" fell behind")
	require.Equal(t, "t", s.sql(primary, "SELECT sum(size) <= 96 * 2^20 FROM pg_ls_waldir()"))

	s.admit(replica)
	s.awaitAnswer(replica, "SELECT count(*) FROM orders", "10")
	s.awaitReady()
	s.AwaitCondition(shop, v1.ConditionStorageWarning, "False", "None")
	s.Await("the old data to go", func() error { return expect("17")(s.shell(replica, "ls /pgsteady/data"), nil) })
}

func TestARolloutWaitsForARebuildThatKeepsWhatItCannotRead(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	primary := s.start("instances: 2").Status.Primary
	replica := other(primary)
	s.sql(primary, "CREATE TABLE orders AS SELECT 1 id")
	s.shell(replica, `echo precious >"$PGDATA/note"; kill -QUIT "$(head -1 "$PGDATA/postmaster.pid")"; rm "$PGDATA"/pg_wal/0*; echo >"$PGDATA/global/pg_control"`)
	// A clone's checkpoint waits for as long as the checkpointer is stopped.
	checkpointer := s.sql(primary, "CHECKPOINT; SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
	s.shell(primary, "kill -STOP "+checkpointer)
	resume := sync.OnceFunc(func() {
		_, err := nodes.Kubectl(context.Background(), "", "exec", "--namespace", s.Name, primary, "--container=postgres", "--", "sh", "-c", "kill -CONT "+checkpointer)
		require.NoError(t, err)
	})
	defer resume()
	s.awaitMessage(replica + " is in the state creating replica")

	since := time.Now()
	s.Patch(shop, label("one"))
	s.awaitMessage("waiting, because " + replica + " does not serve")
	s.Poke(shop)
	require.Empty(t, s.replaced(since))
	resume()
	s.awaitReady()
	require.Equal(t, "1", s.sql(replica, "TABLE orders"))
	s.AwaitCondition(shop, v1.ConditionStorageWarning, "True", "OldDataKept")
	require.Equal(t, "precious", s.shell(replica, "cat /pgsteady/data/17.kept/note"))
}

func TestAPrimaryOutlastsClientsThatInsistOnWriting(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	primary := s.start("pooler: {instances: 1}", application, "storage: {size: 512Mi, storageClassName: "+s.provision().Growing+"}").Status.Primary
	uri, lives := s.secretValue("shop-app", "pooler-uri"), s.livesOf(primary)
	w := s.startWriterAt(uri, time.Minute)
	require.NoError(t, w.once(createBulk))
	s.Await("the primary to leave its Service", func() error {
		for err := error(nil); err == nil; {
			err = w.once("BEGIN READ WRITE; " + fmt.Sprintf(addBulk, 1) + "; COMMIT")
		}
		return expect("False")(s.Try("", "get", "pod", primary, `--output=jsonpath={.status.conditions[?(@.type=="Ready")].status}`))
	})
	s.AwaitStalled(shop, v1.ReasonDiskFull)
	s.shell(primary, `psql -d orders -c "SET default_transaction_read_only = off" -c "DROP TABLE bulk" -c CHECKPOINT`)
	s.awaitReady()
	w.requireAllKept()
	require.Equal(t, lives, s.livesOf(primary))
}
