package e2e

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const aGigabyte = `CREATE TABLE bulk AS SELECT n, md5(n::text) || repeat(md5((-n)::text), 3) AS text FROM generate_series(1, 6400000) n`

// BenchmarkBackupAndRestore reports pgsteady's times over those of pgBackRest run by hand with the same
// settings, as medians of three alternating runs. Run it with -benchtime 1x.
func BenchmarkBackupAndRestore(b *testing.B) {
	s := newSite(b)
	r := s.privateRepository()
	s.start("storage: {size: 4Gi}")
	s.sql("shop-0", aGigabyte)
	s.sql("shop-0", "VACUUM FREEZE bulk")
	s.Patch(shop, r.backup("retention: {full: 1}"))
	require.Greater(b, s.awaitBackedUp().Last.Size, int64(1e9))
	config := s.shell("shop-0", "cat /tmp/pgbackrest/archive.conf")

	times := map[string][]time.Duration{}
	measure := func(name string, run func()) {
		began := time.Now()
		run()
		times[name] = append(times[name], time.Since(began).Round(10*time.Millisecond))
	}
	for round := range 3 {
		measure("backup by hand", func() {
			s.shell("shop-0", "pgbackrest --config=/tmp/pgbackrest/archive.conf --stanza=pgsteady --type=full --start-fast --repo1-retention-full=1 backup")
		})
		measure("backup", func() { s.takeBackup("b"+strconv.Itoa(round), "full") })
		for _, name := range []string{"restore by hand", "restore"} {
			clone := newSite(b)
			clone.Apply(r.Secret("s3-keys"))
			clone.Kubectl("create", "secret", "generic", "files", "--from-literal=pgbackrest.conf="+config)
			pod := "shop-0"
			measure(name, func() {
				if name == "restore" {
					clone.start("storage: {size: 4Gi}", "source: {backup: {"+r.field()+"}}")
					return
				}
				pod = "restore"
				clone.Kubectl("apply", "--filename=testdata/restore.yaml")
				clone.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/restore")
			})
			require.Equal(b, "t", clone.sql(pod, "SELECT pg_relation_size('bulk') > 1e9"))
			clone.Kubectl("delete", "namespace", clone.Name)
		}
	}
	b.Log(times)
	b.ReportMetric(0, "ns/op")
	for _, name := range []string{"backup", "restore"} {
		b.ReportMetric(float64(median(times[name]))/float64(median(times[name+" by hand"])), name+"-ratio")
	}
}
