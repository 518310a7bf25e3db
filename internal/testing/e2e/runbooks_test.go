package e2e

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// These runbooks need a cluster of their own. TestABadNight runs the others.

func TestTheRunbookForAFullDisk(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	primary := s.start("storage: {size: 512Mi, storageClassName: " + s.provision().Growing + "}").Status.Primary
	s.sql(primary, "CREATE TABLE orders AS SELECT 1 id; "+createBulk)
	s.fillUp(primary)
	s.awaitMessage("% tables and indexes")
	// The causes are in order of size, and on so small a volume the WAL can be as large as the table.
	require.Regexp(t, `^the volume of shop-0 is full \((\d+% WAL, )?\d+% tables and indexes.*\), so it takes no writes; .* raise spec.storage.size`, s.AwaitStalled(shop, v1.ReasonDiskFull))

	book := s.runbook("disk-full")
	require.Contains(t, book.run("Look"), "the volume of shop-0 is full")
	book.run("Free space", "DATABASE=postgres", "TABLE=bulk")
	s.awaitReady()
	s.sql(primary, createBulk)
	s.fillUp(primary)
	s.AwaitStalled(shop, v1.ReasonDiskFull)
	require.Contains(t, book.run("Make room", "SIZE=1Gi"), "condition met")
	// A temporary slot is in use from the start.
	_, err := s.connect(s.secretValue("shop-superuser", "uri")).Exec(t.Context(), "SELECT pg_create_physical_replication_slot('slow', true, true)")
	require.NoError(t, err)
	s.awaitStatus(`(?s)of 960.0 MiB.*slow +shop-0 +physical +active`)
	book.run("Drop a slot", "SLOT=slow")
	require.Equal(t, "1|0", s.sql(primary, "INSERT INTO orders VALUES (2); SELECT min(id), (SELECT count(*) FROM pg_replication_slots) FROM orders"))
}

func TestTheRunbookForALostNode(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	lost := s.start("instances: 2").Status.Primary
	w, node := s.startWriter(), s.nodeOf(lost)
	w.awaitCommits()
	// A kubelet that starts registers its Node again.
	t.Cleanup(func() { require.NoError(t, nodes.StartNode(context.Background(), node)) })
	require.NoError(t, nodes.StopNode(t.Context(), node))
	primary := s.awaitOtherPrimary(lost)
	s.Kubectl("wait", "node/"+node, "--for=condition=Ready=Unknown", "--timeout=3m")

	s.sql(primary, "SELECT txid_current(), pg_switch_wal()")
	s.sql(primary, "SELECT txid_current(), pg_switch_wal()")
	s.awaitStatus("of WAL on " + primary + ", because nobody reads the slot " + strings.ReplaceAll(lost, "-", "_"))

	book := s.runbook("lost-node")
	require.Regexp(t, `(?s)`+primary+` +primary.*Not read\n  the usage of `+lost+`: .*`+node+` +NotReady`, book.run("Look"))
	logs, err := s.everyday("logs", shop, "--tail=5").CombinedOutput()
	require.NoError(t, err)
	require.Regexp(t, `(?s)the log of `+lost+` is missing.*Z `+primary+` `, string(logs))
	require.Contains(t, s.reportFiles()["missing.txt"], "logs/"+lost+"/postgres.log: ")

	book.run("Replace the member", "NODE="+node, "MEMBER="+lost)
	require.NotEqual(t, node, s.nodeOf(lost))
	s.AwaitCondition(shop, v1.ConditionDurable, "True", v1.ReasonSynchronous)
	w.requireAllKept()
	s.awaitAnswer(lost, "SELECT count(*) >= "+strconv.Itoa(len(w.acknowledged))+" FROM ledger", "t")
}

func TestTheRunbookForAnOperatorThatIsDown(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	primary := s.start().Status.Primary
	lives, book := s.lives(), s.runbook("operator-down")
	const operator, deployment = "--namespace=pgsteady-system", "deployment/pgsteady"
	t.Cleanup(func() { require.NoError(t, nodes.InstallOperator(context.Background(), kubetest.Root())) })
	stop := func() {
		s.Kubectl("scale", operator, deployment, "--replicas=0")
		s.Await("the operator to stop", func() error { return expect("")(s.Try("", "get", "pods", operator, "--output=name")) })
	}

	stop()
	s.Kubectl("patch", operator, deployment, "--type=json", `--patch=[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--misspelt"}]`)
	s.Kubectl("rollout", "status", operator, deployment, "--timeout=3m")
	s.Kubectl("scale", operator, deployment, "--replicas=1")
	s.Patch(shop, "parameters: {work_mem: 5MB}")
	s.Await("the operator to crash", func() error {
		return expect("1")(s.Try("", "get", "pods", operator, "--output=jsonpath={.items[*].status.containerStatuses[0].lastState.terminated.exitCode}"))
	})
	s.Await("the cause to show", func() error {
		return matches(`(?s)` + s.Name + ` +shop +Warning +1/1 +shop-0 .*NotObserved.*unknown flag: --misspelt`)(book.run("Look"))
	})
	s.sql(primary, "CREATE TABLE meanwhile ()")
	book.run("Go back")
	s.awaitAnswer(primary, "SHOW work_mem", "5MB")

	stop()
	s.Patch(shop, "parameters: {work_mem: 6MB}")
	book.run("Start it anew")
	s.awaitAnswer(primary, "SHOW work_mem", "6MB")
	require.Equal(t, lives, s.lives())
}
