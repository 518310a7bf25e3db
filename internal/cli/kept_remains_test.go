package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestKeptRemovesWhatIsNamedAndSaysWhatRemains(t *testing.T) {
	t.Parallel()
	s := newStage(t, 2, someBackup)
	s.deleteCluster()
	s.operator.Stop()
	for _, role := range []string{"app", "report"} {
		s.leave("login-"+role, engine.FieldManager, "PostgresRole/shop-"+role, "Postgres/shop")
	}
	s.leave("standalone", engine.FieldManager, "PostgresRole/billing", "")
	s.leave("copy", "kubectl-create", "Postgres/shop", "")
	s.Apply(`{apiVersion: pgsteady.io/v1, kind: PostgresBackup, metadata: {name: nightly}, spec: {cluster: shop}}`)
	s.Merge(&corev1.PersistentVolumeClaim{}, "pgsteady-shop-0", "metadata: {finalizers: [example.com/snapshot]}")
	remove := func(names ...string) result {
		got := s.start(append([]string{"kept", "remove", "--yes"}, names...)...).end()
		assert.False(t, got.failed, got.stderr)
		return got
	}

	got := remove("PostgresRole/shop-app")
	assert.Equal(t, "Deleted Secret login-app, of its inline PostgresRole/shop-app\n", got.stdout)
	assert.Contains(t, got.stderr, "the login of PostgresRole/shop-app")

	got = remove("pvc/pgsteady-shop-1")
	assert.Equal(t, "Deleted PersistentVolumeClaim pgsteady-shop-1\n", got.stdout)
	assert.Contains(t, got.stderr, "of Postgres/shop: PersistentVolumeClaim pgsteady-shop-0, Secret login-report, Secret shop-members-ca")
	s.start("kept", "remove", "configmap/shop-pins", "--yes").fails("PersistentVolumeClaim pgsteady-shop-0 needs it")
	s.start("kept", "remove", "secret/copy", "--yes").fails("nothing is kept of secret/copy")

	got = remove("shop", s.asReader("list secrets", "get configmaps", "get postgresroles", "list postgresbackups", "delete *"))
	assert.Contains(t, got.stdout, "Deleted Secret login-report, of its inline PostgresRole/shop-report\n")
	assert.NotContains(t, got.stderr, "of Postgres/shop:")
	for _, remains := range []string{
		"of PostgresRole/billing: Secret standalone", "Secret copy", "PostgresBackup nightly",
		`"bucket":"backups"`, "PersistentVolume shop-0", "example.com/snapshot", "not looked for: PostgresDatabase resources",
	} {
		assert.Contains(t, got.stderr, remains)
	}
	require.NotNil(t, kubetest.Get[corev1.Secret](s.Space, "standalone"))
}
