package plan_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/testenv"
)

// The cluster tests have the same for edits, and for what only real members refuse.
func TestPlanSaysThatANewClusterWillStallExactlyIfItDoes(t *testing.T) {
	s := newShop(t)
	s.Apply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: " + s.Name + "}, provisioner: example.com/none}")
	s.start()
	draw, count := plantest.Drawer{Rand: rand.New(rand.NewPCG(1, 17)), Class: s.Name}, 32
	if testenv.Long() {
		count = 300
	}
	manifests := make([]string, count)
	for i := range manifests {
		manifests[i] = kubetest.Cluster(fmt.Sprint("c", i), draw.Spec()...)
	}
	report := s.planner.Plan(strings.Join(manifests, "---\n"), plan.Options{OperatorNamespace: s.Name})

	outcomes := map[string]int{}
	for i, manifest := range manifests {
		name := fmt.Sprint("c", i)
		planned := named(t, report, name)
		require.Equal(t, planned.Stalls != "", planned.Error != "", planned.Error)
		s.Apply(manifest)
		s.Await(fmt.Sprintf("this to end as planned (%s):\n%s", planned.Error, manifest), func() error {
			if _, err := s.pods.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Namespace: s.Name, Name: name}}); err != nil {
				return err
			}
			conditions := kubetest.Get[v1.Postgres](s.Space, name).Status.Conditions
			ready := cmp.Or(meta.FindStatusCondition(conditions, v1.ConditionReady), &metav1.Condition{})
			// No simulated member takes the first backup.
			works := ready.Status == metav1.ConditionTrue || ready.Reason == v1.ReasonNoBackup
			if planned.Stalls == "" && works || meta.IsStatusConditionTrue(conditions, v1.ConditionStalled) && ready.Reason == planned.Stalls {
				return nil
			}
			return fmt.Errorf("it has %+v", ready)
		})
		s.Kubectl("delete", "pgs", name, "--wait=false")
		outcomes[planned.Stalls]++
	}
	t.Log(outcomes)
	require.Greater(t, outcomes[""], count/8)
	require.GreaterOrEqual(t, len(outcomes), 5, "the specs must differ in why they stall")
}

func TestAMistakeThatIsInEffectHoldsUpNoOtherEdit(t *testing.T) {
	const mistake = "replication: {synchronous: 2}"
	s := runningShop(t, two)
	require.Equal(t, v1.ReasonInvalidSpec, named(t, s.plan(two, mistake), "shop").Stalls)

	// As the release, which took it, has left it.
	s.operator.Stop()
	s.Apply(kubetest.Cluster("shop", two, mistake))
	applied := strings.Replace(kubetest.Get[v1.Postgres](s.Space, "shop").Status.Rollout.AppliedSpec, `"strict":false`, `"strict":false,"synchronous":2`, 1)
	s.Kubectl("patch", "pgs/shop", "--subresource=status", "--type=merge", fmt.Sprintf(`--patch={"status": {"rollout": {"appliedSpec": %q}}}`, applied))
	s.start()
	s.converge(func() error { return nil })

	report := s.edit(two, mistake, "parameters: {work_mem: 8MB}")
	require.Contains(t, named(t, report, "shop").Warnings[0], "this is in effect, and would be refused in a new resource: spec.replication.synchronous")
	require.Equal(t, v1.ReasonInvalidSettings, named(t, s.plan(two, mistake, "parameters: {work_mem: 8mb}"), "shop").Stalls)
}

func TestASecretThatTheInputBringsIsNoReasonToFail(t *testing.T) {
	s := newShop(t)
	cluster := kubetest.Cluster("shop", "backup: {repository: {s3: {bucket: backups, secretName: keys}}}") + "---\n"
	require.Equal(t, v1.ReasonInvalidBackup, named(t, s.planWith(cluster, plan.Options{}), "shop").Stalls)
	for _, maker := range []string{
		"{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: keys}}",
		"{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: other}, spec: {target: {name: keys}}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {AWS_ACCESS_KEY_ID: 'ENC[...]'}, sops: {version: 3.9.0}}",
	} {
		report := s.planWith(cluster+maker, plan.Options{})
		require.False(t, report.Failed, maker)
		require.Contains(t, named(t, report, "shop").Warnings[0], "has made its Secret")
	}

	s.Kubectl("create", "secret", "generic", "keys", "--from-literal=AWS_ACCESS_KEY_ID=a")
	require.True(t, s.planWith(cluster, plan.Options{}).Failed)
	require.False(t, s.planWith(cluster+"{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {AWS_SECRET_ACCESS_KEY: b}}", plan.Options{}).Failed)
}

func TestAVolumeThatWasMadeByHandNeedsNoStorageClass(t *testing.T) {
	s := newShop(t)
	s.start()
	s.Apply(kubetest.Cluster("shop", "storage: {size: 1Gi, storageClassName: "+s.Name+"}"))
	require.Contains(t, s.AwaitStalled("shop", v1.ReasonNoStorageClass), s.Name)
	require.Empty(t, s.Kubectl("get", "pvc", "--output=name"), "a claim could never get another class")
	s.Apply(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: %[1]s, "+
		"capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /absent}}}", s.Name))
	s.converge(func() error { return nil })
}
