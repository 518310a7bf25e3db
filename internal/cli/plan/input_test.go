package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
)

func TestAFieldThatAManifestDropsGoesAsItWouldWithItsTool(t *testing.T) {
	for tool, command := range map[string][]string{
		"client side": {"apply"},
		"server side": {"apply", "--server-side"},
		"GitOps":      {"apply", "--server-side", "--field-manager=kustomize-controller"},
		"Helm":        {"create", "--field-manager=helm"},
	} {
		t.Run(tool, func(t *testing.T) {
			s := newShop(t)
			labelled := strings.Replace(kubetest.Cluster("shop", sidecar, "parameters: {work_mem: 8MB, jit: false}"), "{name: shop}", "{name: shop, labels: {by: tool}}", 1)
			_, err := s.Try(labelled, append(command, "--filename=-")...)
			require.NoError(t, err)
			s.Kubectl("patch", "pgs/shop", "--type=merge", `--patch={"spec": {"paused": true}}`)
			// Not with kubectl, which would also hand it the fields of a client-side apply.
			require.NoError(t, s.Client.Patch(t.Context(), &v1.Postgres{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, client.RawPatch(types.ApplyPatchType,
				[]byte("{apiVersion: pgsteady.io/v1, kind: Postgres, metadata: {name: shop}, spec: {monitoring: {enabled: true}}}")), client.FieldOwner("bystander")))
			require.False(t, s.plan(sidecar, "parameters: {work_mem: 8MB, jit: false}").Changes, "the tool's label is no change")
			require.False(t, s.planWith(s.Kubectl("get", "pgs/shop", "--output=yaml"), plan.Options{}).Changes)

			var removed []string
			for line := range strings.Lines(named(t, s.plan("parameters: {jit: false}"), "shop").Diff) {
				if field, found := strings.CutPrefix(line, "- "); found {
					removed = append(removed, strings.TrimSpace(field))
				}
			}
			require.Equal(t, []string{"work_mem: 8MB", "sidecars:", "- image: registry.example/agent:1", "name: agent"}, removed, "paused is another's")
		})
	}
}

func TestAnotherFieldManagerRemovesNothing(t *testing.T) {
	s := newShop(t)
	s.Apply(kubetest.Cluster("shop", sidecar, "paused: true"))
	require.False(t, s.planWith(kubetest.Cluster("shop"), plan.Options{FieldManager: "another"}).Changes)
}

func TestWhatWouldBeRefusedIsAnErrorThatNamesTheCause(t *testing.T) {
	s := runningShop(t, "storage: {size: 2Gi}")
	s.Kubectl("create", "service", "clusterip", "taken-rw", "--tcp=1")
	for manifest, cause := range map[string]string{
		kubetest.Cluster("shop", "storage: {size: 256Mi}"):                                  "VolumeTooSmall",
		kubetest.Cluster("shop", "instanses: 2"):                                            "spec.instanses",
		kubetest.Cluster("new", "instanses: 2"):                                             "spec.instanses",
		kubetest.Cluster("new", "parameters: {max_connections: 1}"):                         "will stall with InvalidSpec: standard input:7: spec.parameters.max_connections",
		kubetest.Cluster("new", "podTemplate: {spec: {dnsPolicy: Sometimes}}"):              "dnsPolicy",
		kubetest.Cluster("taken"):                                                           "NameConflict: standard input:3: metadata.name: Service taken-rw",
		kubetest.Cluster("new") + "---\n" + kubetest.Cluster("new"):                         "twice",
		strings.Replace(kubetest.Cluster("new"), "kind: Postgres", "kind: PostgreSQL", 1):   `no kind "PostgreSQL"`,
		sql("PostgresRole", "postgres", "server: {name: shop}"):                             "reserved",
		strings.Replace(kubetest.Cluster("new", "instanses: 2"), "}", ", namespace: x}", 1): "spec.instanses",
	} {
		report := s.planWith(manifest, plan.Options{})
		require.True(t, report.Failed, manifest)
		require.Contains(t, report.Resources[0].Error, cause)
	}
}

func TestAProtectedClusterCannotBeDeleted(t *testing.T) {
	s := newShop(t)
	s.Kubectl("apply", "--server-side", "--filename", kubetest.Root("deploy", "protection.yaml"))
	s.Apply(kubetest.Cluster("shop", "deletionProtection: true"))
	s.Await("the policy", func() error {
		if _, err := s.Try("", "delete", "pgs/shop", "--dry-run=server"); err == nil {
			return errors.New("it lets the cluster go")
		}
		return nil
	})
	require.Contains(t, named(t, s.planWith(kubetest.Cluster("shop"), plan.Options{Delete: true}), "shop").Error, "is protected")
}

func TestAClusterInANamespaceThatDoesNotExistGetsTheSameObjects(t *testing.T) {
	s := newShop(t)
	manifest := kubetest.Cluster("shop", two, "storage: {size: 1024Mi}", "resources: {requests: {cpu: 1000m}}", "pooler: {instances: 1}",
		"databases: [{name: orders}]", "roles: [{name: app, access: [{database: orders, level: Owner}]}]")
	here := s.planWith(manifest, plan.Options{})
	require.Subset(t, plantest.Predicted(here, "shop"), []string{"create PostgresDatabase shop-orders", "create PostgresRole shop-app", "create Secret shop-app"})

	elsewhere := s.planWith(strings.Replace(manifest, "{name: shop}", "{name: shop, namespace: absent}", 1), plan.Options{})
	require.False(t, elsewhere.Failed)
	require.Equal(t, plantest.Predicted(here, "shop"), plantest.Predicted(elsewhere, "shop"))
	require.Contains(t, strings.Join(elsewhere.Warnings, "\n"), "the namespace absent does not exist")
	require.Empty(t, s.Kubectl("get", "namespace/absent", "--ignore-not-found"))
}

func TestTheAccountCannotStoreAnything(t *testing.T) {
	s := newShop(t)
	account, err := client.New(s.planner.Server, client.Options{})
	require.NoError(t, err)
	s.Await("the policy", func() error {
		err := account.Create(t.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, GenerateName: "stored-"},
			Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone},
		})
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "only dry runs") {
			return fmt.Errorf("the answer is %w", err)
		}
		return nil
	})
}

func TestDeletingTheNamespaceLosesWhatRetainWouldKeep(t *testing.T) {
	s := runningShop(t)
	namespace := "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + s.Name + "}}\n"
	for _, input := range []string{namespace, namespace + "---\n" + kubetest.Cluster("shop")} {
		report := s.planWith(input, plan.Options{Delete: true})
		require.True(t, report.DataLoss)
		require.Equal(t, plan.Delete, named(t, report, "shop").Action)
		require.Empty(t, named(t, report, "shop").Kept)
		require.Contains(t, named(t, report, s.Name).DataLoss, "the volume pgsteady-shop-0 is deleted with its namespace")
	}
}

func TestAPlanThatWouldMisleadIsRefused(t *testing.T) {
	s := newShop(t)
	documents, err := manifest.Read([]string{"-"}, strings.NewReader(kubetest.Cluster("shop")+"---\n{apiVersion: acid.zalan.do/v1, kind: postgresql, metadata: {name: old}}"))
	require.NoError(t, err)
	options := plan.Options{Documents: documents, Namespace: s.Name, OperatorNamespace: s.Name}
	_, err = plan.Make(t.Context(), s.planner.Server, options)
	require.ErrorContains(t, err, "has no ConfigMap pgsteady-operator")

	s.Kubectl("create", "configmap", "pgsteady-operator", `--from-literal=operator.json={"translates": ["postgresql.acid.zalan.do"]}`)
	_, err = plan.Make(t.Context(), s.planner.Server, options)
	require.ErrorContains(t, err, `postgresql "old" is run by the operator, and cannot be planned`)
}
