package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

// describeRendered maps the objects that the operator made to a field of theirs.
func (s site) describeRendered(field string) map[string]string {
	s.T.Helper()
	fields := map[string]string{}
	for line := range strings.Lines(s.Kubectl("get", "statefulsets,pvc,configmaps,secrets,services,serviceaccounts,pdb,roles,rolebindings",
		"--selector=app.kubernetes.io/managed-by=pgsteady", `--output=jsonpath={range .items[*]}{.kind}/{.metadata.name}={`+field+`}{"\n"}{end}`)) {
		object, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[strings.ToLower(object)] = value
	}
	return fields
}

func TestTheResourceOwnsItsObjectsAndNoneOfItsData(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	cluster := s.start("instances: 2", "deletionPolicy: Delete")
	s.sql(cluster.Status.Primary, "CREATE TABLE orders AS SELECT 1")
	owners := s.describeRendered(".metadata.ownerReferences[*].uid")
	require.Len(t, owners, len(kubetest.Kept(shop, 2))+10)
	for object, owner := range owners {
		if slices.Contains(kubetest.Kept(shop, 2), object) {
			require.Empty(t, owner, object)
		} else {
			require.EqualValues(t, cluster.UID, owner, object)
		}
	}

	before := s.describeRendered(".metadata.uid")
	s.Kubectl("delete", "statefulset", shop, "--cascade=foreground", "--wait=false")
	kubetest.AwaitObject(s.Space, shop, "to be back", func(set *appsv1.StatefulSet) bool {
		return string(set.UID) != before["statefulset/shop"] && set.Status.ReadyReplicas == 2
	})
	require.Equal(t, "1", s.sql(s.awaitReady().Status.Primary, "TABLE orders"))
	after := s.describeRendered(".metadata.uid")
	after["statefulset/shop"] = before["statefulset/shop"]
	require.Equal(t, before, after)
}

// With this, a member starts only when the test admits it.
const heldBack = "podTemplate: {spec: {schedulingGates: [{name: example.com/test}]}}"

func (s site) admit(pods ...string) {
	s.T.Helper()
	for _, pod := range pods {
		kubetest.AwaitObject(s.Space, pod, "to be held back", func(p *corev1.Pod) bool { return len(p.Spec.SchedulingGates) > 0 })
		s.Kubectl("patch", "pod", pod, "--type=merge", `--patch={"spec": {"schedulingGates": null}}`)
	}
}

func TestKeptVolumesLoseNoRowWhenAStaleOneStartsFirst(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	manifest := kubetest.Cluster(shop, "instances: 2", heldBack)
	s.Apply(manifest)
	s.admit("shop-0", "shop-1")
	primary := s.awaitReady().Status.Primary
	stale := map[string]string{"shop-0": "shop-1", "shop-1": "shop-0"}[primary]
	uri := s.secretValue("shop-superuser", "uri")
	s.startApplication("shop-superuser")
	s.sql(primary, "CREATE TABLE orders (id int)")
	s.awaitAnswer(stale, "SELECT count(*) FROM orders", "0")
	s.Kubectl("delete", "pod", stale)
	s.sql(primary, "INSERT INTO orders SELECT generate_series(1, 500)")

	s.Kubectl("delete", "pgs", shop)
	s.AwaitObjects(shop, kubetest.Kept(shop, 2))
	s.Apply(manifest)
	s.admit(stale)
	report := protocol.VolumeReportIn(kubetest.AwaitObject(s.Space, stale, "to report", func(p *corev1.Pod) bool {
		return protocol.VolumeReportIn(p.Annotations) != nil
	}).Annotations)
	require.Equal(t, protocol.VolumeData, report.Content)
	kubetest.AwaitObject(s.Space, shop, "to wait for "+primary+" alone", func(p *v1.Postgres) bool {
		return strings.Contains(message(p), "no member leads until every volume is read: "+primary)
	})

	s.admit(primary)
	require.Equal(t, primary, s.awaitReady().Status.Primary)
	s.awaitAnswer(stale, "SELECT count(*) FROM orders", "500")
	require.Equal(t, uri, s.secretValue("shop-superuser", "uri"))
	s.awaitApplication("SELECT count(*) FROM orders", "500")
}

func TestKeptVolumesComeBackWithoutTheirSecrets(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.sql(s.start("instances: 2").Status.Primary, "CREATE TABLE orders AS SELECT 1")
	s.Kubectl("delete", "pgs", shop)
	s.AwaitObjects(shop, kubetest.Kept(shop, 2))
	s.Kubectl("delete", "secrets,configmaps", "--selector=pgsteady.io/cluster="+shop)

	s.awaitAnswer(s.start("instances: 2").Status.Primary, "SELECT state FROM pg_stat_replication", "streaming")
	s.startApplication("shop-superuser")
	s.awaitApplication("TABLE orders", "1")
}

func TestLostVolumesNeverServeAnEmptyDatabaseUnasked(t *testing.T) {
	inParallel(t)
	s := newSite(t)
	s.sql(s.start().Status.Primary, "CREATE TABLE orders ()")
	s.Kubectl("delete", "pvc/pgsteady-shop-0", "pod/shop-0", "--wait=false")

	_, command, found := strings.Cut(s.AwaitStalled(shop, "DataLost"), "start empty with: kubectl ")
	require.True(t, found)
	require.Empty(t, kubetest.Get[v1.Postgres](s.Space, shop).Status.Primary)
	s.Kubectl(strings.Fields(command)...)
	require.Empty(t, s.sql(s.awaitReady().Status.Primary, "SELECT to_regclass('orders')"))
}
