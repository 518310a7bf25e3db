package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func (s site) privateRepository() repository {
	s.T.Helper()
	store, err := nodes.StartObjectStore(s.T.Context(), s.Name)
	require.NoError(s.T, err)
	s.T.Cleanup(func() { require.NoError(s.T, store.Remove(context.Background())) })
	s.Apply(store.Secret("s3-keys"))
	return repository{store, "/shop"}
}

// restoredNotes are those of a new cluster that is restored to the repository's latest state.
func (s site) restoredNotes(r repository) string {
	s.T.Helper()
	clone := newSite(s.T)
	clone.Apply(r.Secret("s3-keys"))
	clone.start(application, "source: {backup: {"+r.field()+"}}")
	return clone.asApplication(allNotes)
}

func TestArchivingSaysWhenItFailsAndLeavesNoGap(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	r := s.privateRepository()
	s.Apply(kubetest.Cluster(shop, application, strings.Replace(r.backup(), "bucket: "+r.Bucket, "bucket: missing", 1)))
	s.AwaitStalled(shop, "NoSuchBucket")
	lives := s.livesOf("shop-0")
	s.Patch(shop, r.backup())
	before := s.awaitBackedUp()

	require.NoError(t, r.Stop(t.Context()))
	s.asApplication(note("a"))
	s.sql("shop-0", "SELECT pg_switch_wal()")
	s.AwaitCondition(shop, v1.ConditionArchiving, "False", "RepositoryUnreachable")
	s.awaitReady()

	require.NoError(t, r.ChangeKeys(t.Context()))
	s.AwaitStalled(shop, "KeysRefused")
	s.asApplication(note("b"))
	s.Apply(r.Secret("s3-keys"))
	after := s.awaitBackedUp()
	require.Equal(t, before.Last, after.Last, "a gap would have brought a new backup")
	require.Equal(t, before.RecoverableFrom, after.RecoverableFrom)

	s.Kubectl("delete", "secret", "s3-keys")
	require.Contains(t, s.AwaitStalled(shop, "InvalidBackup"), "the last good settings stay in use")
	s.archive("shop-0")
	require.Equal(t, lives, s.livesOf("shop-0"), "new keys restart nothing")
	require.Equal(t, "a b", s.restoredNotes(r))
}

func TestABackupOutlastsTheOperatorAndThePrimary(t *testing.T) {
	testenv.LongOnly(t)
	s := newSite(t)
	r := s.privateRepository()
	first := s.start("instances: 2", application, r.backup()).Status.Primary
	s.awaitBackedUp()
	s.asApplication(note("a"))

	// With its archiver frozen, the primary can begin a backup and cannot end it.
	s.shell(first, `kill -STOP $(psql -Atc "SELECT pid FROM pg_stat_activity WHERE backend_type = 'archiver'")`)
	s.asApplication(note("b"))
	s.askForBackup("interrupted", "full")
	s.awaitReason("pgbackup/interrupted", "Running")
	s.awaitAnswer(first, "SELECT count(*) > 0 FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'", "t")
	s.awaitAnswer(other(first), "SELECT pg_last_wal_replay_lsn() >= '"+s.sql(first, "SELECT pg_current_wal_flush_lsn()")+"'", "t")
	node := s.nodeOf(first)
	t.Cleanup(func() { require.NoError(t, nodes.StartNode(context.Background(), node)) })
	s.withoutOperator(func() {
		require.NoError(t, nodes.StopNode(t.Context(), node))
		kubetest.AwaitObject(s.Space, other(first), "to have taken the backup", func(pod *corev1.Pod) bool {
			news := protocol.StatusIn(pod.Annotations).Backups
			return news != nil && len(news.Met) == 1
		})
		require.NoError(t, nodes.StartNode(t.Context(), node))
	})
	label := s.awaitBackup("interrupted").Label
	kubetest.AwaitObject(s.Space, shop, "to show that backup", func(p *v1.Postgres) bool { return p.Status.Backup.Last.Label == label })
	s.awaitBackedUp()
	require.Equal(t, "a b", s.restoredNotes(r))
}
