package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// startToMove has a client write through the pooler, to a cluster with 2Gi of the class that does not grow.
func (s site) startToMove(instances int, spec ...string) (*testenv.Provisioner, *writer) {
	s.T.Helper()
	disks := s.provision()
	s.start(append(spec, "instances: "+strconv.Itoa(instances), "pooler: {instances: 1}", application, "storage: {size: 2Gi, storageClassName: "+disks.Fixed+"}")...)
	return disks, s.startWriterAt(s.secretValue("shop-app", "pooler-uri"), time.Minute)
}

// memberNames are those of the pods, in order.
func (s site) memberNames() []string {
	s.T.Helper()
	return strings.Fields(s.Kubectl("get", "pods", "--selector=pgsteady.io/component=postgres,pgsteady.io/cluster=shop", "--output=jsonpath={.items[*].metadata.name}"))
}

// requireOn waits until the StatefulSet has every member, each on volumes such as "1Gi class", and returns the claims that are kept.
func (s site) requireOn(wanted ...string) (kept []string) {
	s.T.Helper()
	resource := s.awaitReady()
	claims, pods := slices.Clone(resource.Status.Storage.Kept), s.memberNames()
	require.Len(s.T, pods, int(resource.Spec.Instances))
	require.Nil(s.T, resource.Status.Storage.Move)
	for _, name := range pods {
		var have []string
		pod := kubetest.AwaitObject(s.Space, name, "to be adopted", func(pod *corev1.Pod) bool {
			return len(pod.OwnerReferences) == 1 && pod.OwnerReferences[0].Kind == "StatefulSet"
		})
		for _, volume := range pod.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil {
				claim := kubetest.Get[corev1.PersistentVolumeClaim](s.Space, volume.PersistentVolumeClaim.ClaimName)
				claims, have = append(claims, claim.Name), append(have, claim.Spec.Resources.Requests.Storage().String()+" "+*claim.Spec.StorageClassName)
			}
		}
		require.ElementsMatch(s.T, wanted, have, name)
		hasOwnWAL := s.shell(name, `case $(readlink -f "$PGDATA/pg_wal") in /pgsteady/wal/*) echo 2;; *) echo 1;; esac`)
		require.Equal(s.T, strconv.Itoa(len(wanted)), hasOwnWAL, name)
	}
	require.ElementsMatch(s.T, claims, strings.Fields(s.Kubectl("get", "pvc", "--output=jsonpath={.items[*].metadata.name}")), "no volume is stray")
	require.NotRegexp(s.T, `shop-\d`, meta.FindStatusCondition(s.awaitReady().Status.Conditions, v1.ConditionRestartPending).Message, "no member is outdated")
	require.NotContains(s.T, s.Kubectl("events", "--for=statefulset/shop"), "FailedUpdate", "the StatefulSet takes the pods as they are")
	return resource.Status.Storage.Kept
}

// change makes one edit, after which the members must be on such volumes, with one switchover and no error of the client.
func (w *writer) change(storage string, wanted ...string) {
	w.T.Helper()
	before := w.awaitReady().Status
	timeline, began := w.timeline(before.Primary), time.Now()
	w.Patch(shop, "storage: {"+storage+"}")
	kept := w.requireOn(wanted...)
	w.T.Logf("%s took %s", storage, time.Since(began).Round(time.Second))
	require.Equal(w.T, timeline+1, w.timeline(w.awaitReady().Status.Primary), "one switchover")
	for _, claim := range kept {
		require.True(w.T, slices.Contains(before.Storage.Kept, claim) || strings.HasSuffix(claim, "-"+before.Primary), "%s is not the last old volume", claim)
	}
	require.Contains(w.T, kept, "pgsteady-"+before.Primary)
	w.awaitCommits()
	_, failures := w.counts()
	require.Zero(w.T, failures)
}

func (w *writer) changeEverything(disks *testenv.Provisioner) {
	w.T.Helper()
	w.change("storageClassName: "+disks.Growing, "2Gi "+disks.Growing)
	w.change("size: 1Gi", "1Gi "+disks.Growing)
	w.change("wal: {size: 512Mi, storageClassName: "+disks.Fixed+"}", "1Gi "+disks.Growing, "512Mi "+disks.Fixed)
}

func TestOneEditMovesAMemberToOtherVolumes(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	disks, w := s.startToMove(1)
	s.Patch(shop, "storage: {size: 150Mi}")
	require.Contains(t, s.AwaitStalled(shop, v1.ReasonVolumeTooSmall), "or more, not 150Mi")
	require.Equal(t, []string{"shop-0"}, s.memberNames())
	s.Patch(shop, "storage: {size: 2Gi}")
	w.change(fmt.Sprintf("size: 1Gi, storageClassName: %s, wal: {size: 512Mi, storageClassName: %s}", disks.Growing, disks.Fixed), "1Gi "+disks.Growing, "512Mi "+disks.Fixed)
	w.requireAllKept()
}

func TestEachChangeOfStorageTakesOneSwitchover(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	for _, instances := range []int{1, 3} {
		t.Run(strconv.Itoa(instances), func(t *testing.T) {
			t.Parallel()
			disks, w := newSite(t).startToMove(instances)
			w.changeEverything(disks)
			if instances == 1 {
				w.change("wal: {size: 1Gi}", "1Gi "+disks.Growing, "1Gi "+disks.Fixed)
				w.change("wal: null", "1Gi "+disks.Growing)
			}
			w.requireAllKept()
		})
	}
}

func TestWithNoRoomForAFourthPodAReplicaStopsFirst(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	const apart = "podTemplate: {spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {pgsteady.io/component: postgres}}}]}}}}"
	s := newSite(t)
	disks, w := s.startToMove(3, apart)
	s.Patch(shop, "storage: {size: 1Gi}")
	s.awaitMessage("2 of 3 members have") // With the rest, it would outlast one wait.
	require.Len(t, s.requireOn("1Gi "+disks.Fixed), 1)
	w.requireAllKept()
	_, failures := w.counts()
	require.Zero(t, failures)
}

func (s site) awaitMove(moved int32, phase v1.MovePhase) *v1.Postgres {
	s.T.Helper()
	return kubetest.AwaitObject(s.Space, shop, fmt.Sprintf("to be %s after %d", phase, moved), func(p *v1.Postgres) bool {
		return p.Status.Storage.Move != nil && *p.Status.Storage.Move == v1.MoveStatus{Phase: phase, Moved: moved}
	})
}

func TestAMoveIsTakenBackInTheMiddle(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	disks, w := s.startToMove(2)
	require.Contains(t, s.outputOf(s.everyday("restart", shop, "--timeout=3m")), "all members have restarted")
	primary := s.awaitReady().Status.Primary
	lives, timeline := s.livesOf(primary), s.timeline(primary)
	for moved := range int32(2) {
		s.Patch(shop, "storage: {storageClassName: "+disks.Growing+", wal: {size: 1Gi}}")
		s.awaitMove(moved, v1.MoveCopying)
		s.Patch(shop, "storage: {storageClassName: "+disks.Fixed+", wal: null}")
		require.Empty(t, s.requireOn("2Gi "+disks.Fixed))
		require.Equal(t, []string{"shop-0", "shop-1"}, s.memberNames())
		require.Equal(t, lives, s.livesOf(primary))
		require.Equal(t, timeline, s.timeline(primary))
	}
	w.requireAllKept()
	_, failures := w.counts()
	require.Zero(t, failures)
}

func TestAMoveOutlastsTheLossOfThePrimarysNode(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	disks, w := s.startToMove(3)
	s.Patch(shop, "storage: {size: 1Gi, wal: {size: 1Gi, storageClassName: "+disks.Growing+"}}")
	primary := s.awaitMove(1, v1.MoveCopying).Status.Primary
	node := s.nodeOf(primary)
	require.NoError(t, nodes.StopNode(t.Context(), node))
	time.Sleep(30 * time.Second) // Longer than the lock lasts.
	require.NoError(t, nodes.StartNode(t.Context(), node))
	s.awaitMessage("3 of 3 members have")
	require.LessOrEqual(t, len(s.requireOn("1Gi "+disks.Fixed, "1Gi "+disks.Growing)), 2, "the last old volume, and one that a rewind has WAL on")
	w.requireAllKept()
}

func TestAMoveOutlastsTheOperatorInEachPhase(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	disks, w := s.startToMove(2)
	var steps []string
	phases := map[v1.MovePhase]bool{}
	s.withoutOperator(func() {
		next := s.NewOperator()
		s.Patch(shop, "storage: {size: 1Gi, wal: {size: 1Gi, storageClassName: "+disks.Growing+"}}")
		next.Start()
		defer next.Stop()
		s.Await("the move", func() error {
			now := kubetest.Get[v1.Postgres](s.Space, shop)
			if move := now.Status.Storage.Move; move != nil {
				phases[move.Phase] = true
			}
			if len(steps) == 0 || message(now) != steps[len(steps)-1] {
				steps = append(steps, message(now))
				next.Restart()
			}
			// This operator runs outside the cluster, and so cannot reach the database that Ready waits for.
			if len(now.Status.Storage.Kept) > 0 && strings.HasPrefix(message(now), "Postgres") {
				return nil
			}
			return errors.New(message(now))
		})
	})
	t.Log(strings.Join(steps, "\n"))
	require.Len(t, phases, 4)
	require.Len(t, s.requireOn("1Gi "+disks.Fixed, "1Gi "+disks.Growing), 1)
	w.requireAllKept()
	_, failures := w.counts()
	require.Zero(t, failures)
}

func TestAClusterWithAWALVolumeIsRevivedRestoredAndUpgraded(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	disks, r := s.provision(), s.newRepository()
	storage := fmt.Sprintf("storage: {size: 1Gi, storageClassName: %s, wal: {size: 1Gi, storageClassName: %s}}", disks.Fixed, disks.Growing)
	fields, on := []string{"version: 15", "instances: 2", "pooler: {instances: 1, image: " + testenv.PostgresImage(17) + "}", application, storage, r.backup()}, []string{"1Gi " + disks.Fixed, "1Gi " + disks.Growing}
	s.start(fields...)
	s.awaitBackedUp()
	w := s.startWriterAt(s.secretValue("shop-app", "pooler-uri"), time.Minute)
	s.lead("shop-1")
	s.requireOn(on...)

	s.Kubectl("delete", "pgs", shop)
	s.AwaitGone("pod", "shop-0")
	s.AwaitGone("pod", "shop-1")
	require.Regexp(t, `Postgres/shop +4 +4Gi`, s.outputOf(s.everyday("kept")))
	s.start(fields...)
	s.requireOn(on...)
	w.requireAllKept()

	primary := s.awaitReady().Status.Primary
	s.sql(primary, note("a"))
	moment := s.sql(primary, `SELECT to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`)
	s.sql(primary, note("lost"))
	s.archive(primary)
	s.outputOf(s.everyday("restore", shop, "--time="+moment, "--yes", "--timeout=5m"))
	require.Equal(t, "a", s.sql(s.awaitReady().Status.Primary, allNotes))
	s.requireOn(on...)

	s.awaitBackedUp()
	s.sql(s.awaitReady().Status.Primary, "CREATE TABLE many AS SELECT generate_series(1, 1000) n")
	w.requireStored(w.acknowledged)
	require.NoError(t, w.once("TRUNCATE ledger"))
	w = s.startWriterAt(s.secretValue("shop-app", "pooler-uri"), time.Minute)
	s.Patch(shop, "version: 17")
	s.requireUpgraded("17", r, w)
	s.requireOn(on...)
	for _, pod := range s.memberNames() {
		require.Equal(t, "1", s.shell(pod, "ls -d /pgsteady/wal/wal-* | wc -l"), "the WAL of old data goes with it")
	}
	s.Patch(shop, "deletionPolicy: Delete")
	s.awaitReady()
	s.Kubectl("delete", "pgs", shop)
	require.Empty(t, s.Kubectl("get", "pvc", "--output=name"))
}

// BenchmarkMove holds the time from the edit until a new member serves against pg_basebackup by hand, onto a volume of the same class.
func BenchmarkMove(b *testing.B) {
	for _, gigabytes := range []int{1, 5} {
		b.Run(fmt.Sprint(gigabytes, "GB"), func(b *testing.B) {
			s := newSite(b)
			disks, size := s.provision(), 3*gigabytes+4
			primary := s.start(fmt.Sprintf("storage: {size: %dGi, storageClassName: %s}", size, disks.Fixed)).Status.Primary
			s.sql(primary, createBulk)
			s.sql(primary, fmt.Sprintf(addBulk, 1024*gigabytes)+"; CHECKPOINT")
			s.sql(primary, "VACUUM FREEZE")
			var byHand, moved []time.Duration
			for round := range 3 {
				began := time.Now()
				s.shell(primary, `pg_basebackup --pgdata=/pgsteady/data/.copy --checkpoint=fast --dbname="host=shop-rw user=pgsteady_replication `+inpod.Login+`"`)
				byHand = append(byHand, time.Since(began).Round(100*time.Millisecond))
				s.shell(primary, "rm -r /pgsteady/data/.copy")
				began = time.Now()
				s.Patch(shop, fmt.Sprintf("deletionPolicy: Delete, storage: {size: %dGi}", size-1-round))
				kubetest.AwaitObject(s.Space, shop+"-"+strconv.Itoa(round+1), "to serve", members.IsReady)
				moved = append(moved, time.Since(began).Round(100*time.Millisecond))
				primary = s.awaitReady().Status.Primary
			}
			b.Log("by hand", byHand, "moved", moved)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(median(moved))/float64(median(byHand)), "move-ratio")
		})
	}
}
