package cluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
)

const (
	refusedParameter = "parameters: {max_connections: 1}"
	storeKeys        = "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {AWS_ACCESS_KEY_ID: a, AWS_SECRET_ACCESS_KEY: b}}"
	backedUp         = "backup: {repository: {s3: {bucket: backups, endpoint: s3.example, secretName: keys}}}"
)

// playedShop has a cluster that is Ready, and whose members are simulated.
func playedShop(t *testing.T, spec ...string) shop {
	t.Helper()
	s := newShop(t)
	simpod.Start(t, s.API.Config, simpod.Options{Namespaces: []string{s.Name}, SkipSettling: true})
	s.operator.Start()
	s.create(kubetest.Cluster("shop", spec...))
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	return s
}

func (s shop) requireARepair() {
	s.T.Helper()
	old := kubetest.Get[corev1.Service](s.Space, "shop-rw")
	require.NoError(s.T, s.Client.Delete(s.T.Context(), old))
	kubetest.AwaitObject(s.Space, old.Name, "to be back", func(now *corev1.Service) bool { return now.UID != old.UID })
}

func TestARefusedEditWaitsAsAWholeAndTheLastSpecIsKeptUp(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ edit, undo, reason, names string }{
		"by the rules":      {refusedParameter, "parameters: null", "InvalidSpec", "max_connections"},
		"by the decoder":    {"sidecars: [{name: a, image: a, readinessProbe: {tcpSocket: {port: 99999999999}}}]", "sidecars: null", "InvalidSpec", "99999999999"},
		"by the API server": {"sidecars: [{name: a, image: a, ports: [{containerPort: 70000}]}]", "sidecars: null", "RequestRefused", "70000"},
		"for a taken name":  {"superuserAlias: {name: keys}", "superuserAlias: null", "NameConflict", "Secret keys"},
		"for a volume":      {"storage: {size: 5Gi}", "storage: {size: 1Gi}", "CannotExpand", "pgsteady-shop-0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := limitedShop(t)
			s.create(storeKeys)
			s.awaitPass()
			since := time.Now()
			s.Patch("shop", "services: {replica: {labels: {edited: 'yes'}}}, "+test.edit)
			s.AwaitEvent("Warning " + test.reason)
			s.requireARepair()
			s.operator.Restart()
			s.Poke("shop")
			s.Kubectl("delete", "secret", "shop-members")
			kubetest.AwaitObject(s.Space, "shop-members", "to get a new certificate", func(now *corev1.Secret) bool { return len(now.Data["tls.crt"]) > 0 })
			require.Contains(t, s.Kubectl("get", "pgs/shop", `--output=jsonpath={.status.conditions[?(@.type=="Stalled")].message}`), test.names)
			require.Subset(t, []string{"patch services shop-rw", "patch secrets shop-members"}, s.ObjectWrites(since))

			s.Patch("shop", test.undo)
			s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Ready")
			require.Equal(t, "yes", kubetest.Get[corev1.Service](s.Space, "shop-ro").Labels["edited"])
		})
	}
}

func TestUnderARefusedEditMembersStartAndARolloutGoesOn(t *testing.T) {
	t.Parallel()
	s := playedShop(t, "instances: 2")
	s.Patch("shop", refusedParameter)
	s.AwaitStalled("shop", "InvalidSpec")
	awaitNewMembers := func(cause ...string) {
		old := []*corev1.Pod{s.awaitPod("shop-0"), s.awaitPod("shop-1")}
		s.Kubectl(cause...)
		for _, pod := range old {
			s.awaitReplacement(pod)
		}
		kubetest.AwaitObject(s.Space, "shop", "to have both members", func(now *v1.Postgres) bool {
			return *now.Status.ReadyInstances == 2 && now.Status.Primary != "" && !now.Status.Rollout.Released
		})
	}
	awaitNewMembers("delete", "statefulset/shop", "--cascade=foreground")
	awaitNewMembers("rollout", "restart", "statefulset/shop")
	require.Contains(t, s.AwaitStalled("shop", "InvalidSpec"), "max_connections")
	s.RequireNoWrites("shop", s.AwaitRest())
}

func TestUnderARefusedEditBackupsAreAskedForAndGetNewKeys(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.operator.Start()
	s.create(storeKeys)
	s.create(kubetest.Cluster("shop", backedUp))
	s.runMember(0)
	kubetest.AwaitObject(s.Space, "shop", "to be applied", func(now *v1.Postgres) bool { return now.Status.Rollout.AppliedSpec != "" })
	s.Patch("shop", "backup: null, "+refusedParameter)
	s.AwaitStalled("shop", "InvalidSpec")

	request := s.create("{apiVersion: pgsteady.io/v1, kind: PostgresBackup, metadata: {name: now}, spec: {cluster: shop}}")
	kubetest.AwaitObject(s.Space, "shop-members", "to have the request", func(orders *corev1.ConfigMap) bool {
		return strings.Contains(orders.Data["backups"], string(request.GetUID()))
	})
	waiting := kubetest.AwaitObject(s.Space, "now", "to be seen", func(now *v1.PostgresBackup) bool { return len(now.Status.Conditions) > 0 })
	require.NotContains(t, s.Kubectl("get", "postgresbackup", waiting.Name, `--output=jsonpath={.status.conditions[?(@.type=="Stalled")].status}`), "True")
	s.AwaitRest()
	s.Merge(&corev1.Secret{}, "keys", "stringData: {AWS_SECRET_ACCESS_KEY: rotated}")
	kubetest.AwaitObject(s.Space, "shop-members-backup", "to have the new key", func(secret *corev1.Secret) bool {
		return strings.Contains(string(secret.Data["backups.json"]), "rotated")
	})
}

func TestUnderARefusedEditInlineEntriesAreRepairedAndNeitherAddedNorPruned(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	s.Patch("shop", "databases: [{name: same}, {name: removed}]")
	removed := kubetest.AwaitObject(s.Space, "shop-removed", "to exist", func(*v1.PostgresDatabase) bool { return true })
	s.awaitPass()
	s.Patch("shop", "databases: [{name: same}, {name: added}], "+refusedParameter)
	s.AwaitStalled("shop", "InvalidSpec")

	same := kubetest.Get[v1.PostgresDatabase](s.Space, "shop-same")
	require.NoError(t, s.Client.Delete(t.Context(), same))
	kubetest.AwaitObject(s.Space, same.Name, "to be back", func(now *v1.PostgresDatabase) bool { return now.UID != same.UID })
	s.awaitPass()
	require.Equal(t, removed.UID, kubetest.Get[v1.PostgresDatabase](s.Space, removed.Name).UID)
	require.False(t, s.exists("postgresdatabase/shop-added"))
}

func TestAnEditThatOnlyARealWriteRefusesIsUndoneOnce(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	// Each dry run finds the port free.
	s.Patch("shop", "services: {primary: {type: NodePort, nodePort: 30017}, replica: {type: NodePort, nodePort: 30017}}")
	require.Contains(t, s.AwaitStalled("shop", "RequestRefused"), "already allocated")
	kubetest.AwaitObject(s.Space, "shop-ro", "to be as before", func(now *corev1.Service) bool { return now.Spec.Type == corev1.ServiceTypeClusterIP })
	s.RequireNoWrites("shop", s.AwaitRest())
}

func TestARefusedEditThatWasAppliedInPartLosesNoMember(t *testing.T) {
	t.Parallel()
	s := playedShop(t, "instances: 2", deletePolicy)
	s.operator.Stop()
	resource := s.resource()
	earlier := strings.Replace(resource.Status.Rollout.AppliedSpec, `"instances":2`, `"hibernated":true,"instances":1`, 1)
	s.mergeStatus(resource, "{rollout: {appliedSpec: '"+earlier+"'}}")
	s.Patch("shop", refusedParameter)
	s.operator.Start()
	s.AwaitStalled("shop", "InvalidSpec")
	s.requireARepair()
	require.EqualValues(t, 2, *kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Spec.Replicas)
}
