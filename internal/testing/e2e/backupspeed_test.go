package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// Run these with -benchtime 1x.

// distantRepository adds 50 ms to each request, and counts them.
func (s site) distantRepository() (repository, *atomic.Int64) {
	var requests atomic.Int64
	return s.through(s.privateRepository(), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			time.Sleep(50 * time.Millisecond)
			next.ServeHTTP(w, r)
		})
	}), &requests
}

// BenchmarkBackupAndRestore reports pgsteady's times over those of pgBackRest tuned by hand, as medians of alternating runs.
func BenchmarkBackupAndRestore(b *testing.B) {
	b.Run("1GB", func(b *testing.B) { compareWithPgBackRest(b, 1, 3) })
	b.Run("10GB", func(b *testing.B) { compareWithPgBackRest(b, 10, 1) })
}

const (
	aGigabyte = `CREATE TABLE bulk%d AS SELECT n, md5(n::text) || repeat(md5((-n)::text), 3) AS text FROM generate_series(1, 6400000) n`
	bulkSize  = `SELECT sum(pg_relation_size(oid)) > %de9 FROM pg_class WHERE relname LIKE 'bulk%%'`
	room      = "storage: {size: 16Gi}"
	byHand    = "pgbackrest backup --type=full --process-max=4 --repo1-storage-upload-chunk-size=16MiB"
)

func compareWithPgBackRest(b *testing.B, gigabytes, rounds int) {
	s := newSite(b)
	r, _ := s.distantRepository()
	s.start(room, r.backup("retention: {days: 0, full: 1}"))
	s.Patch(shop, "backup: null")
	for table := range gigabytes {
		s.sql("shop-0", fmt.Sprintf(aGigabyte, table))
		s.sql("shop-0", fmt.Sprintf("VACUUM FREEZE bulk%d", table))
	}
	s.sql("shop-0", "CHECKPOINT")
	s.Patch(shop, r.backup("retention: {days: 0, full: 1}"))
	s.Kubectl("wait", "--for=jsonpath={.status.backup.recoverableFrom}", "--timeout=20m", "pgs/shop")
	config := s.shell("shop-0", "cat /tmp/pgbackrest/archive.conf")

	times := map[string][]time.Duration{}
	measure := func(name string, run func()) {
		began := time.Now()
		run()
		times[name] = append(times[name], time.Since(began).Round(10*time.Millisecond))
	}
	for round := range rounds {
		measure("backup by hand", func() { s.shell("shop-0", byHand) })
		measure("backup", func() {
			s.askForBackup("b"+strconv.Itoa(round), "full")
			s.Kubectl("wait", "--for=condition=Ready", "--timeout=20m", "pgbackup/b"+strconv.Itoa(round))
		})
		for _, name := range []string{"restore by hand", "restore"} {
			clone, pod := newSite(b), "shop-0"
			clone.Apply(r.Secret("s3-keys"))
			clone.Kubectl("create", "secret", "generic", "files", "--from-literal=pgbackrest.conf="+config)
			measure(name, func() {
				if name == "restore" {
					clone.Apply(kubetest.Cluster(shop, room, "source: {backup: {"+r.field()+"}}"))
					clone.Kubectl("wait", "--for=condition=Ready", "--timeout=20m", "pgs/shop")
					return
				}
				pod = "restore"
				clone.Kubectl("apply", "--filename=testdata/restore.yaml")
				clone.Kubectl("wait", "--for=condition=Ready", "--timeout=20m", "pod/restore")
			})
			require.Equal(b, "t", clone.sql(pod, fmt.Sprintf(bulkSize, gigabytes)))
			clone.Kubectl("delete", "namespace", clone.Name)
		}
	}
	b.Log(times)
	b.ReportMetric(0, "ns/op")
	for _, name := range []string{"backup", "restore"} {
		b.ReportMetric(float64(median(times[name]))/float64(median(times[name+" by hand"])), name+"-ratio")
	}
}

// BenchmarkArchiving reports how much of the WAL of a minute of pgbench is archived at its end, and the longest queue.
func BenchmarkArchiving(b *testing.B) {
	s := newSite(b)
	r, _ := s.distantRepository()
	s.start("storage: {size: 4Gi}", r.backup())
	s.shell("shop-0", "pgbench --initialize --scale=20 --quiet 2>&1")
	s.archive("shop-0")
	number := func(query string) float64 {
		value, err := strconv.ParseFloat(s.sql("shop-0", query), 64)
		require.NoError(b, err)
		return value
	}
	const archived, waiting = "SELECT archived_count FROM pg_stat_archiver", "SELECT count(*) FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'"
	before, longest := number(archived), 0.0
	s.shell("shop-0", "pgbench --client=8 --time=60 >/tmp/pgbench.log 2>&1 &")
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(2 * time.Second) {
		longest = max(longest, number(waiting))
	}
	done := number(archived) - before
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(done, "segments")
	b.ReportMetric(done/(done+number(waiting)), "archived-ratio")
	b.ReportMetric(longest, "longest-queue")
}

// BenchmarkIdleRepository reports the requests of thirty days, from those of some minutes and of each scheduled task.
func BenchmarkIdleRepository(b *testing.B) {
	const watched = 10 * time.Minute // The lease is read back once in that time.
	s := newSite(b)
	r, requests := s.distantRepository()
	s.start(r.backup())
	during := func(run func()) float64 {
		before := requests.Load()
		run()
		return float64(requests.Load() - before)
	}
	// The expiry and the survey that follow a backup count too.
	backUp := func(kind string) {
		s.takeBackup(kind, kind)
		time.Sleep(20 * time.Second)
	}
	full, incremental := during(func() { backUp("full") }), during(func() { backUp("incremental") })
	verification := during(func() { s.shell("shop-0", "pgbackrest verify") })
	time.Sleep(2 * time.Minute) // A new holder reads it each time.
	idle := during(func() { time.Sleep(watched) })
	b.Log(map[string]float64{"full": full, "incremental": incremental, "verification": verification, "idle": idle})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(idle*float64(30*24*time.Hour/watched)+(full+verification+6*incremental)*30/7, "requests/month")
}
