package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/argotest"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestARestoreGivesExactlyTheRowsOfItsTarget(t *testing.T) {
	inParallel(t)
	s, other := newSite(t), newSite(t)
	r := s.newRepository()
	first := s.start("instances: 2", application).Status.Primary
	s.asApplication(note("a"))
	lives := s.livesOf("shop-0") + s.livesOf("shop-1")
	s.Patch(shop, r.backup())
	require.Equal(t, "full", s.awaitBackedUp().Last.Type)
	require.Equal(t, lives, s.livesOf("shop-0")+s.livesOf("shop-1"), "turning backups on restarts nothing")

	s.asApplication(note("b"))
	require.Equal(t, "incremental", s.takeBackup("named", "incremental").Type)
	health, _ := argotest.Health(s.Space, "pgbackup/named")
	require.Equal(t, "Healthy", health)
	s.Kubectl("delete", "postgresbackup", "named")
	beforeFailover := s.asApplication(note("c"), aMomentOn, note("d"))
	s.Kubectl("delete", "pod", first, "--wait=false")
	second := s.awaitOtherPrimary(first)
	s.awaitMessage("all members are ready, and " + second)
	beforeDrop := s.asApplication(note("e"), aMomentOn, note("f"), "DROP TABLE notes")
	s.archive(second)

	// Another namespace, with a target that is too early at first.
	other.Apply(kubetest.Cluster(shop, application, "source: {backup: {cluster: shop, namespace: "+s.Name+", target: {time: '2001-01-01T00:00:00Z'}}}"))
	require.Contains(t, other.AwaitStalled(shop, "SourceUnavailable"), "spec.backup.allowRestore")
	require.NotContains(t, other.secretValue("shop-members-backup", "origin.json"), r.AccessKey)
	s.Patch(shop, "backup: {allowRestore: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+other.Name+"}}}]}")
	other.awaitMessage("is before the first backup of shop")
	other.AwaitStalled(shop, "SourceUnavailable")
	// Only the repository can refuse this one, so the member is told the way there.
	other.Patch(shop, "source: {backup: {target: {time: null, backup: unknown}}}")
	require.Contains(t, other.AwaitStalled(shop, "RestoreFailed"), "no such backup")
	require.False(t, other.hasKeysOf(r))
	other.requireNoDatabase()
	other.Patch(shop, "source: {backup: {target: {backup: null, time: '"+beforeDrop+"'}}}")
	other.awaitReady()
	require.Equal(t, "a b c d e", other.asApplication(allNotes))
	require.NotEqual(t, s.secretValue("shop-app", "password"), other.secretValue("shop-app", "password"))
	other.AwaitCondition(shop, v1.ConditionRestartPending, "False", "UpToDate")
	other.AwaitGone("secret", "shop-members-backup")
	if !testenv.Long() {
		return
	}

	until := kubetest.AwaitObject(s.Space, shop, "to be recoverable past the drop", func(p *v1.Postgres) bool {
		return p.Status.Backup.RecoverableUntil.UTC().Format(time.RFC3339) > beforeDrop
	}).Status.Backup.RecoverableUntil.UTC().Format(time.RFC3339)
	s.Kubectl("delete", "pgs", shop, "--cascade=foreground")
	untouched := r.fingerprint(t)
	for target, rows := range map[string]string{"time: '" + beforeFailover + "'": "a b c", "backup: named": "a b", "time: '" + until + "'": ""} {
		clone := newSite(t)
		clone.Apply(r.Secret("s3-keys"))
		clone.start(application, "source: {backup: {"+r.field()+", target: {"+target+"}}}")
		require.Equal(t, rows, clone.asApplication("CREATE TABLE IF NOT EXISTS notes (note text)", "SELECT coalesce(("+allNotes+"), '')"), target)
		clone.Kubectl("delete", "pgs", shop)
	}
	require.Equal(t, untouched, r.fingerprint(t), "the source is only read")
}

func TestTheSameManifestRestoresAfterTheNamespaceIsLost(t *testing.T) {
	inParallel(t)
	s, next := newSite(t), newSite(t)
	r := s.newRepository()
	manifest := kubetest.Cluster(shop, application, "deletionPolicy: Delete", r.backup("restoreIfPresent: true"))
	s.Apply(manifest)
	s.awaitReady()
	s.asApplication(note("a"))
	last := s.awaitBackedUp().Last
	s.asApplication(note("b"))
	s.archive("shop-0")

	next.Apply(strings.Replace(r.Secret("s3-keys"), r.AccessKey, "wrong", 1))
	next.Apply(manifest)
	next.AwaitStalled(shop, "KeysRefused")
	next.requireNoDatabase()
	next.Apply(r.Secret("s3-keys"))
	next.AwaitStalled(shop, "RepositoryInUse")
	next.Patch(shop, "backup: {repository: {s3: {bucket: missing}}}")
	next.AwaitStalled(shop, "NoSuchBucket")

	s.Kubectl("delete", "namespace", s.Name, "--wait=false")
	s.AwaitGone("pvc", "pgsteady-shop-0")
	untouched := r.fingerprint(t)
	next.Apply(strings.Replace(manifest, "restoreIfPresent: true", "restoreIfPresent: false", 1))
	require.Contains(t, next.AwaitStalled(shop, "RepositoryUsed"), "restoreIfPresent")
	next.requireNoDatabase()
	require.Equal(t, untouched, r.fingerprint(t))

	next.Apply(manifest)
	next.awaitReady()
	require.Equal(t, "a b", next.asApplication(allNotes))
	require.Equal(t, last.Label, next.awaitBackedUp().Last.Label)
	next.asApplication(note("c"))
	require.True(t, strings.HasPrefix(next.takeBackup("later", "incremental").Label, last.Label+"_"), "it builds on the old backup")
	if !testenv.Long() {
		return
	}

	// Under the same name, into the same path, to a time.
	moment := next.asApplication(note("d"), aMomentOn, note("e"))
	next.archive("shop-0")
	next.Kubectl("delete", "pgs", shop)
	back := []string{application, "deletionPolicy: Delete", r.backup("restoreIfPresent: true"), "source: {backup: {cluster: shop, target: {time: '" + moment + "'}}}"}
	next.start(back...)
	require.Equal(t, "a b c d", next.asApplication(allNotes))
	next.awaitBackedUp()
	next.asApplication(note("f"))
	next.archive("shop-0")
	next.Kubectl("delete", "pgs", shop)
	next.start(back...)
	require.Equal(t, "a b c d f", next.asApplication(allNotes), "a target that has been served does not count again")
}
