package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

// drill runs one with another query, and returns its outcome once it has been cleaned up.
func (s site) drill(query string) *v1.DrillStatus {
	s.T.Helper()
	before := cmp.Or(kubetest.Get[v1.Postgres](s.Space, shop).Status.Backup.Drill, &v1.DrillStatus{}).Spec
	s.Patch(shop, fmt.Sprintf("backup: {drill: {check: {database: orders, query: %q}}}", query))
	outcome := kubetest.AwaitObject(s.Space, shop, "to have had a drill", func(p *v1.Postgres) bool {
		return p.Status.Backup.Drill != nil && p.Status.Backup.Drill.Spec != before
	}).Status.Backup.Drill
	s.Await("the drill to be cleaned up", func() error {
		return expect("pod/shop-0\npersistentvolumeclaim/pgsteady-shop-0")(s.Try("", "get", "jobs,pods,pvc", "--output=name"))
	})
	return outcome
}

// A function that says how a connection from the server fails. With a network, that port refuses it.
const connecting = `
CREATE EXTENSION dblink;
CREATE FUNCTION connecting() RETURNS text SECURITY DEFINER LANGUAGE plpgsql AS $$
DECLARE detail text;
BEGIN RETURN dblink_connect('hostaddr=127.0.0.1 port=1');
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RETURN SQLERRM || detail;
END $$`

func TestADrillPassesOrNamesWhatIsWrong(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	r := s.newRepository()
	s.start(application, r.backup())
	s.asApplication(note("$(a)"))
	require.Contains(t, s.Kubectl("exec", "shop-0", "--container=postgres", "--", "psql", "--dbname=orders", "-c", connecting+"; SELECT connecting()"), "Connection refused")
	wrote := time.Now()
	s.asApplication(note("b"))
	s.archive("shop-0")

	passed := s.drill("SELECT count(*) = 2 AND min(note) = '$(a)' AND connecting() ~ '^could not establish connection(?!.*refused)' AND current_setting('is_superuser') = 'off' " +
		"AND current_setting('transaction_read_only') = 'on' AND current_setting('archive_mode') = 'off' FROM notes")
	require.Empty(t, passed.Failure)
	require.False(t, passed.LastCommit.Time.Before(wrote.Truncate(time.Second)))
	s.AwaitCondition(shop, v1.ConditionVerified, "True", "Verified")

	s.asApplication(note("c"))
	segment := s.sql("shop-0", "SELECT pg_walfile_name(pg_switch_wal())")
	s.asApplication(note("d"))
	s.archive("shop-0")
	keys, err := r.Objects(t.Context(), r.path)
	require.NoError(t, err)
	require.NoError(t, r.Delete(t.Context(), keys[slices.IndexFunc(keys, func(key string) bool { return strings.Contains(key, segment+"-") })]))
	missing := s.drill("SELECT 'a segment is missing' > ''")
	require.Contains(t, missing.Failure, "needs the WAL file "+segment)
	require.Equal(t, passed.LastPassed, missing.LastPassed)
	s.AwaitCondition(shop, v1.ConditionVerified, "False", "DrillFailed")

	label := s.takeBackup("damaged", "full").Label
	require.NoError(t, r.Damage(t.Context(), r.path+"/backup/pgsteady/"+label+"/bundle", "1"))
	require.Contains(t, s.drill("SELECT 'a file is damaged' > ''").Failure, label+"/bundle/1")
	if !testenv.Long() {
		return
	}

	// The weekly verification finds that too, and has a full backup taken.
	s.shell("shop-0", "pgbackrest annotate --set="+label+" --annotation=pgsteady-verified=2001-01-01T00:00:00Z")
	s.Patch(shop, "backup: {retention: {days: 15}}")
	s.AwaitCondition(shop, v1.ConditionVerified, "False", "RepositoryDamaged")
	kubetest.AwaitObject(s.Space, shop, "to have another backup", func(p *v1.Postgres) bool { return p.Status.Backup.Last.Label != label })
	require.Contains(t, s.drill("SELECT count(*) = 0 FROM notes").Failure, "does not give true")

	file := s.sql("shop-0", "CREATE TABLE rotten AS SELECT generate_series(1, 1000); SELECT pg_relation_filepath('rotten')")
	s.sql("shop-0", "VACUUM FREEZE rotten")
	s.sql("shop-0", "CHECKPOINT")
	s.shell("shop-0", "printf rot | dd of=$PGDATA/"+file+" bs=1 seek=5000 conv=notrunc")
	s.takeBackup("rotten", "full")
	corrupt := s.AwaitCondition(shop, v1.ConditionVerified, "False", "CorruptPages")
	require.Contains(t, meta.FindStatusCondition(corrupt.Status.Conditions, v1.ConditionVerified).Message, file)
	require.Contains(t, s.drill("SELECT 'a page is corrupt' > ''").Failure, file)
}
