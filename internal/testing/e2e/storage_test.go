package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestAFullDiskIsReportedAndGrowsWhilePostgresIsDown(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	class := s.Name
	require.NoError(t, nodes.SmallDisk(t.Context(), "node1", class, 128<<20))
	primary := s.start("storage: {size: 128Mi, storageClassName: " + class + "}").Status.Primary
	s.sql(primary, "CREATE TABLE orders AS SELECT 1 id")
	pod := s.Kubectl("get", "pod", primary, "--output=jsonpath={.metadata.uid}")

	s.shell(primary, "cat /dev/zero >/pgsteady/data/.ballast || true")
	_, err := s.Try("", "exec", primary, "--container=postgres", "--", "psql", "-c",
		"DO $$ BEGIN FOR i IN 1..20 LOOP PERFORM pg_logical_emit_message(false, '', 'x'), pg_switch_wal(); END LOOP; END $$")
	require.Error(t, err)
	require.Contains(t, s.AwaitStalled(shop, "DiskFull"), "raise spec.storage.size")
	// The client is told the cause only if its own backend is the first to meet it.
	require.Contains(t, s.Kubectl("logs", primary, "--container=postgres"), "No space left on device")

	s.Patch(shop, "storage: {size: 512Mi}")
	s.Kubectl("wait", "pvc/pgsteady-shop-0", "--for=jsonpath={.spec.resources.requests.storage}=512Mi", "--timeout=3m")
	require.NoError(t, nodes.SmallDisk(t.Context(), "node1", class, 512<<20), "as a storage driver would")
	s.awaitReady()
	s.AwaitCondition(shop, v1.ConditionStorageWarning, "False", "None")
	require.Equal(t, "1", s.sql(primary, "INSERT INTO orders VALUES (2); SELECT min(id) FROM orders"))
	require.Equal(t, pod, s.Kubectl("get", "pod", primary, "--output=jsonpath={.metadata.uid}"))
}

func TestAClassThatCannotExpandIsReportedAndTheEditUndone(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	class := s.Name
	require.NoError(t, nodes.SmallDisk(t.Context(), "node2", class, 256<<20))
	s.Kubectl("patch", "storageclass", class, `--patch={"allowVolumeExpansion": false}`)
	primary := s.start("storage: {size: 256Mi, storageClassName: " + class + "}").Status.Primary
	lives := s.livesOf(primary)

	s.Patch(shop, "storage: {size: 1Gi}")
	require.Contains(t, s.AwaitStalled(shop, "CannotExpand"), "back to 256Mi")
	s.Patch(shop, "storage: {size: 256Mi}")
	s.awaitReady()

	s.Kubectl("patch", "storageclass", class, `--patch={"allowVolumeExpansion": true}`)
	s.Patch(shop, "storage: {size: 1Gi}")
	s.awaitReady()
	require.Equal(t, "1Gi", s.Kubectl("get", "pvc/pgsteady-shop-0", "--output=jsonpath={.spec.resources.requests.storage}"))
	require.Equal(t, lives, s.livesOf(primary))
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
