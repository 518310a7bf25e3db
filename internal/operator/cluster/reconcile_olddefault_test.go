package cluster_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

const synchronousPath = "--output=jsonpath={.spec.replication.synchronous}"

// setSynchronousDefault gives the installed CRD the default 0, or takes it away.
func (s shop) setSynchronousDefault(wanted bool) {
	s.T.Helper()
	const path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/replication/properties/synchronous/default"
	steps := "{op: add, path: " + path + ", value: 0}"
	if !wanted {
		steps += ", {op: remove, path: " + path + "}"
	}
	s.Kubectl("patch", "crd", "postgreses.pgsteady.io", "--type=json", "--patch", "["+steps+"]")
	s.Await("the new schema", func() error {
		stored, err := s.Try(kubetest.Cluster("trial"), "create", "--dry-run=server", "--filename=-", synchronousPath)
		if err == nil && (stored == "0") != wanted {
			return errors.New("the old one still counts")
		}
		return err
	})
}

func TestAStoredDefaultOfSynchronousIsRemovedOnlyWhereNobodyWroteIt(t *testing.T) {
	t.Parallel()
	space := kubetest.NewSpace(t, kubetest.PrivateControlPlane(t))
	s := shop{space, space.NewOperator()}
	s.setSynchronousDefault(true)
	const zero = "replication: {synchronous: 0}"
	store := func(command, name string, spec ...string) {
		_, err := s.Try(kubetest.Cluster(name, append(spec, "hibernated: true")...), append(strings.Fields(command), "--filename=-")...)
		require.NoError(t, err)
	}
	store("apply --server-side", "server-side")
	store("apply --server-side", "server-side-zero", zero)
	store("apply --server-side", "server-side-then-zero")
	store("apply", "server-side-then-zero", zero)
	store("apply --server-side", "paused", "paused: true")
	store("apply", "client-side")
	store("apply", "client-side-zero", zero)
	store("apply --field-manager=argocd-controller", "argo")
	store("apply", "patched")
	s.Patch("patched", "replication: {synchronous: 1}, instances: 2")
	s.Patch("patched", zero)
	store("create", "created")
	store("create", "created-then-applied", zero)
	store("apply", "created-then-applied")
	store("apply --server-side", "unmanaged")
	s.Kubectl("patch", "pgs/unmanaged", "--type=merge", "--patch", "metadata: {managedFields: [{}]}")
	s.Apply(kubetest.Cluster("shop"))
	migrated := []string{"server-side", "client-side", "argo", "shop"}
	kept := []string{"server-side-zero", "server-side-then-zero", "client-side-zero", "patched", "created", "created-then-applied", "unmanaged", "paused"}

	awaitAllSeen := func() {
		for _, name := range slices.Concat(migrated, kept) {
			kubetest.AwaitObject(s.Space, name, "to be seen", func(now *v1.Postgres) bool { return now.Status.ObservedGeneration == now.Generation })
		}
	}
	patches := func() []string {
		return slices.DeleteFunc(s.Writes(time.Time{}), func(write string) bool { return !strings.HasPrefix(write, "patch postgreses ") })
	}
	s.operator.Start()
	s.serve()
	awaitAllSeen()
	require.Empty(t, patches(), "the CRD would put the default back")
	pod := s.awaitPod("shop-0")

	s.setSynchronousDefault(false)
	for _, name := range migrated {
		s.Await(name+" to lose the default", func() error {
			if s.Kubectl("get", "pgs/"+name, synchronousPath) != "" {
				return errors.New("it has not")
			}
			return nil
		})
	}
	s.AwaitEvent("Normal DefaultRemoved: Removed spec.replication.synchronous")
	for _, name := range kept {
		s.Poke(name)
		s.Patch(name, "rollout: {policy: Manual}")
	}
	awaitAllSeen()
	for _, name := range kept {
		require.Equal(t, "0", s.Kubectl("get", "pgs/"+name, synchronousPath), name)
	}
	require.Empty(t, s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, "UpToDate").Status.Rollout.Superseded)
	require.Equal(t, pod.UID, s.awaitPod("shop-0").UID)

	s.Patch("paused", "paused: false")
	s.Patch("client-side", zero)
	awaitAllSeen()
	require.Empty(t, s.Kubectl("get", "pgs/paused", synchronousPath))
	require.Equal(t, "0", s.Kubectl("get", "pgs/client-side", synchronousPath))
	require.Empty(t, s.operator.Logs("level=ERROR"))
}

func TestAStoredRetainOfAnInlineRoleIsRemovedOnlyWhereNobodyWroteIt(t *testing.T) {
	t.Parallel()
	space := kubetest.NewSpace(t, kubetest.PrivateControlPlane(t))
	s := shop{space, space.NewOperator()}
	const (
		path     = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/roles/items/properties/deletionPolicy/default"
		policies = "--output=jsonpath={range .spec.roles[*]}{.name}={.deletionPolicy};{end}"
	)
	s.Kubectl("patch", "crd", "postgreses.pgsteady.io", "--type=json", "--patch", "[{op: add, path: "+path+", value: Retain}]")
	s.setSynchronousDefault(true)
	for name, command := range map[string]string{"server-side": "apply --server-side", "client-side": "apply", "created": "create"} {
		manifest := kubetest.Cluster(name, "hibernated: true", "roles: [{name: a}, {name: b, deletionPolicy: Retain}, {name: c}]")
		stored, err := s.Try(manifest, append(strings.Fields(command), "--filename=-", policies)...)
		require.NoError(t, err)
		require.Equal(t, "a=Retain;b=Retain;c=Retain;", stored)
	}
	s.Kubectl("patch", "crd", "postgreses.pgsteady.io", "--type=json", "--patch", "[{op: remove, path: "+path+"}]")
	s.setSynchronousDefault(false)
	s.operator.Start()
	for _, name := range []string{"server-side", "client-side"} {
		kubetest.AwaitObject(s.Space, name, "to lose the default", func(now *v1.Postgres) bool { return now.Spec.Roles[0].DeletionPolicy == "" })
		require.Equal(t, "a=;b=Retain;c=;", s.Kubectl("get", "pgs/"+name, policies))
	}
	kubetest.AwaitObject(s.Space, "created", "to be seen", func(now *v1.Postgres) bool { return now.Status.ObservedGeneration == now.Generation })
	require.Equal(t, "a=Retain;b=Retain;c=Retain;", s.Kubectl("get", "pgs/created", policies))
}
