package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const zalandoShop = `
apiVersion: acid.zalan.do/v1
kind: postgresql
metadata: {name: shop, annotations: {%s}}
spec: {teamId: sales, numberOfInstances: 1, volume: {size: 1Gi}, postgresql: {version: "%s"}, %s}
`

func servingZalando(t *testing.T, controllerID string) shop {
	t.Helper()
	s, zalando := newShop(t), migrate.NewZalando()
	zalando.ControllerID = controllerID
	s.operator.Options.Serve = []migrate.Predecessor{zalando}
	s.operator.Start()
	return s
}

func theirs() *unstructured.Unstructured {
	resource := &unstructured.Unstructured{}
	resource.SetGroupVersionKind(migrate.ZalandoKind)
	return resource
}

func (s shop) theirResource() *unstructured.Unstructured {
	s.T.Helper()
	resource := theirs()
	require.NoError(s.T, s.Client.Get(s.T.Context(), client.ObjectKey{Name: "shop"}, resource))
	return resource
}

func (s shop) awaitTheirStatus(wanted string) {
	s.T.Helper()
	s.Await("the status "+wanted, func() error {
		if status, _, _ := unstructured.NestedString(s.theirResource().Object, "status", "PostgresClusterStatus"); status != wanted {
			return fmt.Errorf("it is %q", status)
		}
		return nil
	})
}

func (s shop) awaitSpec(what string, wanted func(v1.PostgresSpec) bool) {
	s.T.Helper()
	kubetest.AwaitObject(s.Space, "shop", what, func(cluster *v1.Postgres) bool { return wanted(cluster.Spec) })
}

func TestAServedResourceFollowsItsEditsAndThenRests(t *testing.T) {
	t.Parallel()
	s := servingZalando(t, "")
	s.create(fmt.Sprintf(zalandoShop, "", "17", "enableLogicalBackup: true, enableMasterLoadBalancer: true"))
	s.awaitTheirStatus("Creating")
	s.operator.AwaitLog("Differences", "spec.enableLogicalBackup")
	s.awaitPod("shop-0")
	require.Equal(t, corev1.ServiceTypeLoadBalancer, kubetest.Get[corev1.Service](s.Space, "shop").Spec.Type)
	require.Equal(t, kubetest.Get[corev1.Secret](s.Space, "shop-superuser").Data["uri"],
		kubetest.Get[corev1.Secret](s.Space, "postgres.shop.credentials.postgresql.acid.zalan.do").Data["uri"])

	s.Merge(theirs(), "shop", "{spec: {enableMasterLoadBalancer: null}, metadata: {annotations: {pgsteady.io/spec: '{hba: null, initdb: null}'}}}")
	kubetest.AwaitObject(s.Space, "shop", "to be closed", func(service *corev1.Service) bool { return service.Spec.Type == corev1.ServiceTypeClusterIP })
	s.serve()
	s.awaitTheirStatus("Running")

	s.Kubectl("patch", "postgreses.pgsteady.io", "shop", "--type=merge", `--patch={"spec": {"monitoring": {"enabled": true}}}`)
	s.awaitSpec("to be repaired", func(spec v1.PostgresSpec) bool { return !spec.Monitoring.Enabled })
	s.awaitTheirStatus("Running")

	s.Merge(theirs(), "shop", "spec: {postgresql: {version: '13'}}")
	s.awaitTheirStatus("Invalid")
	s.Merge(theirs(), "shop", "spec: {postgresql: {version: '15'}}")
	s.awaitTheirStatus("UpdateFailed")
	s.Merge(theirs(), "shop", "spec: {postgresql: {version: '17'}}")
	s.awaitTheirStatus("Running")

	since := s.AwaitRest()
	s.operator.Restart()
	s.Merge(theirs(), "shop", "metadata: {annotations: {harmless: 'yes'}}")
	s.RequireNoWrites("shop", since)
}

func TestAClusterThatZalandosOperatorRunsIsNotTouched(t *testing.T) {
	t.Parallel()
	for version, reason := range map[string]string{"17": "NameConflict", "13": "InvalidSpec"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := servingZalando(t, "")
			s.operator.Stop()
			s.create(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: shop}, spec: {replicas: 0, selector: {matchLabels: {application: spilo}},
				template: {metadata: {labels: {application: spilo}}, spec: {containers: [{name: postgres, image: spilo}]}}}}`)
			s.create(foreignClaim("pgdata-shop-0"))
			s.mergeStatus(s.create(fmt.Sprintf(zalandoShop, "", version, "users: {app: []}")), "{PostgresClusterStatus: Running}")
			set := kubetest.AwaitObject(s.Space, "shop", "to be seen", func(set *appsv1.StatefulSet) bool { return set.Status.ObservedGeneration > 0 })
			before, objects, since := s.theirResource(), s.Objects("shop"), s.AwaitRest()

			s.operator.Start()
			s.operator.AwaitLog("reason="+reason, "postgresql.acid.zalan.do")
			if reason == "NameConflict" {
				require.Contains(t, s.AwaitStalled("shop", reason), "StatefulSet shop")
			}
			s.AwaitRest()
			require.Subset(t, []string{"patch postgreses shop"}, s.ObjectWrites(since))
			require.Equal(t, before, s.theirResource())
			require.Equal(t, objects, s.Objects("shop"))
			require.Equal(t, set, kubetest.Get[appsv1.StatefulSet](s.Space, "shop"))
		})
	}
}

func TestZalandosVolumesAreNotReplacedByEmptyOnes(t *testing.T) {
	t.Parallel()
	s := servingZalando(t, "")
	s.create(foreignClaim("pgdata-shop-0"))
	s.create(fmt.Sprintf(zalandoShop, "", "17", ""))
	s.awaitTheirStatus("CreateFailed")
	require.Contains(t, s.AwaitStalled("shop", "NameConflict"), "pgdata-shop-0")
	require.Empty(t, s.Objects("shop"))
}

func TestTheAnnotationChoosesTheController(t *testing.T) {
	t.Parallel()
	s := servingZalando(t, "pgsteady")
	s.create(fmt.Sprintf(zalandoShop, "", "17", ""))
	// The operator has passed the first when it has come to the second.
	s.create(kubetest.Cluster("other"))
	s.awaitPod("other-0")
	s.AwaitRest()
	require.False(t, s.exists("postgreses.pgsteady.io/shop"))
	require.NotContains(t, s.theirResource().Object, "status")

	s.Merge(theirs(), "shop", "metadata: {annotations: {acid.zalan.do/controller: pgsteady}}")
	s.awaitTheirStatus("Creating")
}

func TestRemovingTheStandbyPromotesAndNoInstancesHibernates(t *testing.T) {
	t.Parallel()
	s := servingZalando(t, "")
	s.create("{apiVersion: v1, kind: Secret, metadata: {name: standby.shop.credentials.postgresql.acid.zalan.do}, stringData: {username: standby, password: p}}")
	s.create(fmt.Sprintf(zalandoShop, "", "17", "standby: {standby_host: old.example}"))
	s.Merge(theirs(), "shop", "spec: {numberOfInstances: 2}")
	kubetest.AwaitObject(s.Space, "shop", "to follow", func(cluster *v1.Postgres) bool { return cluster.Spec.Instances == 2 && cluster.Status.Standby != nil })

	s.Merge(theirs(), "shop", `{spec: {standby: null}, metadata: {annotations: {pgsteady.io/spec: 'source: {standby: {host: new.example, secretName: a}}'}}}`)
	s.awaitSpec("to follow another", func(spec v1.PostgresSpec) bool { return spec.Source.Standby.Host == "new.example" })
	require.False(t, s.resource().Spec.Source.Standby.Promote, "the annotation still declares a standby")

	s.Merge(theirs(), "shop", "{spec: {numberOfInstances: 0}, metadata: {annotations: null}}")
	s.awaitSpec("to be promoted and asleep", func(spec v1.PostgresSpec) bool {
		return spec.Hibernated && spec.Instances == 2 && spec.Source != nil && spec.Source.Standby.Promote
	})
}

func TestOnlyASecretThatTheMembersNeedComesBeforeItsRole(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.operator.Start()
	s.create(kubetest.Cluster("shop", "roles: [{name: agent}, {name: app}]",
		"sidecars: [{name: agent, image: agent, envFrom: [{secretRef: {name: shop-agent}}]}]"))
	secret := kubetest.AwaitObject(s.Space, "shop-agent", "to exist", func(*corev1.Secret) bool { return true })
	require.Equal(t, "shop-rw."+s.Name+".svc", string(secret.Data["host"]))
	kubetest.AwaitObject(s.Space, "shop-app", "to be seen", func(role *v1.PostgresRole) bool { return role.Status.ObservedGeneration > 0 })
	s.AwaitRest()
	require.False(t, s.exists("secret/shop-app"))
	require.Equal(t, secret, kubetest.Get[corev1.Secret](s.Space, "shop-agent"))
}
