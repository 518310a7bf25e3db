package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/argotest"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

const systemNamespace = "--namespace=pgsteady-system"

func (s site) helm(args ...string) {
	s.T.Helper()
	_, err := s.API.Helm(s.T.Context(), append(args, systemNamespace)...)
	testenv.Require(s.T, err)
}

// anywhere runs kubectl on objects that name their own namespace.
func (s site) anywhere(args ...string) {
	s.T.Helper()
	_, err := s.API.Kubectl(s.T.Context(), "", args...)
	require.NoError(s.T, err)
}

// backToDeploy undoes whatever Helm did, however far it came.
func (s site) backToDeploy() {
	s.T.Helper()
	s.helm("uninstall", "pgsteady", "--ignore-not-found")
	s.Await("Helm's operator to stop", func() error { return expect("")(s.Try("", "get", "pods", systemNamespace, "--output=name")) })
	s.anywhere("apply", "--server-side", "--force-conflicts", "--kustomize", kubetest.Root("deploy"))
	kept := []string{"crd,validatingadmissionpolicies,validatingadmissionpolicybindings", "--selector=app.kubernetes.io/name=pgsteady"}
	s.anywhere("annotate", kept[0], kept[1], "helm.sh/resource-policy-", "meta.helm.sh/release-name-", "meta.helm.sh/release-namespace-")
	s.anywhere("label", kept[0], kept[1], "app.kubernetes.io/managed-by-")
}

func TestHelmInstallsUpgradesAndUninstallsWithNoMemberRestarted(t *testing.T) {
	s := newSite(t)
	chart := kubetest.Root("deploy", "chart")
	s.withoutOperator(func() {
		defer s.backToDeploy()
		// Only the CRDs and the policies stay, which other tests' resources may still need.
		s.Kubectl("delete", systemNamespace, "deployment/pgsteady")
		s.anywhere("delete", "--filename", kubetest.Root("deploy", "rbac.yaml"))
		s.helm("install", "pgsteady", chart, "--take-ownership", "--force-conflicts", "--wait")
		primary := s.start("instances: 2").Status.Primary
		health, _ := argotest.Health(s.Space, "postgres/"+shop)
		require.Equal(t, "Healthy", health)
		s.sql(primary, "CREATE TABLE kept AS SELECT 'a row' AS text")
		lives := s.lives()

		// The new operator wants other pods, and has rights in only this namespace.
		s.helm("upgrade", "pgsteady", chart, "--wait", "--set=namespaces={"+s.Name+"}",
			`--set-json=rules={"pod.cue": "package postgres\npod: metadata: annotations: upgraded: \"yes\"\n"}`)
		s.AwaitCondition(shop, v1.ConditionRestartPending, "True", "PodOutdated")
		s.awaitReady()
		s.AwaitRest()
		require.Equal(t, lives, s.lives())

		s.helm("uninstall", "pgsteady", "--wait")
		s.Await("the operator to stop", func() error { return expect("")(s.Try("", "get", "pods", systemNamespace, "--output=name")) })
		require.Nil(t, kubetest.Get[v1.Postgres](s.Space, shop).DeletionTimestamp)
		require.Len(t, strings.Fields(s.Kubectl("get", "validatingadmissionpolicies", "--selector=app.kubernetes.io/name=pgsteady", "--output=name")), 2)
		s.sql(primary, "INSERT INTO kept VALUES ('another')")
		s.awaitAnswer(other(primary), "SELECT count(*) FROM kept", "2")
		require.Equal(t, lives, s.lives())
	})
}
