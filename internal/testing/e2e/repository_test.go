package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

var sharedStore = sync.OnceValues(func() (*testenv.ObjectStore, error) { return nodes.StartObjectStore(context.Background(), "shared") })

// repository is a path of one test's own.
type repository struct {
	*testenv.ObjectStore

	path string
}

func (s site) newRepository() repository {
	s.T.Helper()
	store, err := sharedStore()
	require.NoError(s.T, err)
	s.Apply(store.Secret("s3-keys"))
	return repository{store, "/" + s.Name}
}

func (r repository) field() string {
	return fmt.Sprintf("repository: {s3: {bucket: %s, path: %s, endpoint: %q, region: %s, secretName: s3-keys}}", r.Bucket, r.path, r.Endpoint, r.Region)
}

func (r repository) backup(more ...string) string {
	return "backup: {" + strings.Join(append(more, r.field()), ", ") + "}"
}

func (r repository) fingerprint(t testing.TB) string {
	t.Helper()
	fingerprint, err := r.Fingerprint(t.Context(), r.path)
	require.NoError(t, err)
	return fingerprint
}

func (s site) awaitBackedUp() *v1.BackupStatus {
	s.T.Helper()
	return s.AwaitCondition(shop, v1.ConditionBackedUp, "True", "BackedUp").Status.Backup
}

func (s site) askForBackup(name, kind string) {
	s.T.Helper()
	s.Apply(fmt.Sprintf("{apiVersion: pgsteady.io/v1, kind: PostgresBackup, metadata: {name: %s}, spec: {cluster: shop, type: %s}}", name, kind))
}

func (s site) awaitBackup(name string) *v1.StoredBackup {
	s.T.Helper()
	return kubetest.AwaitObject(s.Space, name, "to be taken", func(b *v1.PostgresBackup) bool { return b.Status.Backup != nil }).Status.Backup
}

func (s site) takeBackup(name, kind string) *v1.StoredBackup {
	s.T.Helper()
	s.askForBackup(name, kind)
	return s.awaitBackup(name)
}

// archive returns once all that has been committed is in the repository.
func (s site) archive(primary string) {
	s.T.Helper()
	segment := s.sql(primary, "SELECT pg_walfile_name(pg_switch_wal())")
	s.awaitAnswer(primary, "SELECT NOT EXISTS (SELECT FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready' AND name <= '"+segment+".ready')", "t")
}

// asApplication runs statements with the Secret of the inline role, and returns the last one's one value.
func (s site) asApplication(statements ...string) (value string) {
	s.T.Helper()
	config := connectionTo(s.T, s.secretValue("shop-app", "uri"))
	s.Await("the application's login", func() error { return s.tryAt(config, "SELECT") })
	for _, statement := range statements {
		if strings.HasPrefix(statement, "SELECT") {
			require.NoError(s.T, s.tryAt(config, statement, &value))
		} else {
			require.NoError(s.T, s.tryAt(config, statement))
		}
	}
	return value
}

const (
	allNotes = "SELECT string_agg(note, ' ' ORDER BY note) FROM notes"
	// A moment that is later than the last backup's end, which is known only to the second.
	aMomentOn = `SELECT to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') FROM pg_sleep(2)`
)

func note(text string) string {
	return "CREATE TABLE IF NOT EXISTS notes (note text); INSERT INTO notes VALUES ('" + text + "')"
}

// requireNoDatabase holds for a cluster that is refused its data.
func (s site) requireNoDatabase() {
	s.T.Helper()
	require.False(s.T, kubetest.Get[v1.Postgres](s.Space, shop).Status.Initialized)
	require.NotContains(s.T, strings.Fields(s.shell("shop-0", "ls /pgsteady/data")), "17")
}
