package deploy_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

const system = "--namespace=pgsteady-system"

func helmOn(s *kubetest.Space, args ...string) string {
	s.T.Helper()
	output, err := s.API.Helm(s.T.Context(), append(args, system)...)
	testenv.Require(s.T, err)
	return output
}

// olderChart is the chart with a CRD that lacks the short name pgs.
func olderChart(t *testing.T) string {
	t.Helper()
	chart := filepath.Join(t.TempDir(), "chart")
	run(t, "cp", "-RL", "chart", chart)
	crd := filepath.Join(chart, "files", "crds", "pgsteady.io_postgreses.yaml")
	text, err := os.ReadFile(crd)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(crd, []byte(strings.Replace(string(text), "- pgs\n", "- older\n", 1)), 0o600))
	return chart
}

func operatorMay(s *kubetest.Space, namespace, verb, resource string) bool {
	answer, _ := s.Try("", "auth", "can-i", verb, resource, "--namespace", namespace, "--as", kubetest.OperatorUser)
	return answer == "yes"
}

func awaitProtection(s *kubetest.Space) {
	s.T.Helper()
	s.Await("the deletion to be refused", func() error {
		if _, err := s.Try("", "delete", "postgres/shop", "--dry-run=server"); err == nil || !strings.Contains(err.Error(), "shop is protected") {
			return errors.Join(errors.New("it is not"), err)
		}
		return nil
	})
}

// awaitKnownAsOwner waits for the API server's admission, which learns of a new kind only every 30 s.
func awaitKnownAsOwner(s *kubetest.Space) {
	s.T.Helper()
	const owned = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: probe, ownerReferences: [
  {apiVersion: pgsteady.io/v1, kind: Postgres, name: probe, uid: probe, blockOwnerDeletion: true}]}}`
	s.Await("a Postgres to be allowed as an owner", func() error {
		_, err := s.Try(owned, "create", "--dry-run=server", "--validate=false", "--filename=-", "--as", kubetest.OperatorUser)
		return err
	})
}

func TestHelmUpgradesTheCRDsAndUninstallsOnlyTheOperator(t *testing.T) {
	t.Parallel()
	plane, err := testenv.StartControlPlane(t.Context(), testenv.ControlPlaneOptions{})
	testenv.Require(t, err)
	t.Cleanup(plane.Stop)
	s := kubetest.NewSpace(t, &plane.API)
	shortNames := func() string {
		return s.Kubectl("get", "crd/postgreses.pgsteady.io", "--output=jsonpath={.spec.names.shortNames[*]}")
	}
	helmOn(s, "install", "pgsteady", olderChart(t), "--create-namespace")
	require.Equal(t, "older", shortNames())
	require.True(t, operatorMay(s, "default", "list", "secrets"))

	values := fileWith(t, fmt.Sprintf(`
namespaces: [%s]
adminSecretNamespaces: [kube-public]
extraRights: [{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [create]}]
monitoring: {dashboard: true}`, s.Name))
	helmOn(s, "upgrade", "pgsteady", "chart", "--values", values)
	require.Equal(t, "pgs", shortNames())
	require.True(t, operatorMay(s, s.Name, "create", "ingresses"))
	require.True(t, operatorMay(s, "kube-public", "get", "secrets"))
	require.False(t, operatorMay(s, "kube-public", "list", "secrets"))
	require.False(t, operatorMay(s, "default", "get", "secrets"))
	record := s.Kubectl("get", system, "secret/sh.helm.release.v1.pgsteady.v2", "--output=go-template={{.data.release | base64decode | len}}")
	size, err := strconv.Atoi(record)
	require.NoError(t, err)
	t.Logf("Helm's record has %d bytes", size)
	require.Less(t, size, corev1.MaxSecretSize/2, "Helm's record must leave the CRDs room to grow")

	awaitKnownAsOwner(s)
	operator := s.StartOperator()
	s.Apply(kubetest.Cluster("shop", "deletionProtection: true"))
	kubetest.AwaitObject(s, "shop-0", "to exist", func(*corev1.Pod) bool { return true })
	awaitProtection(s)
	require.Empty(t, operator.Logs("forbidden"), "the rights of one namespace are enough")
	operator.Stop()

	identities := func() string {
		return s.Kubectl("get", "crd,validatingadmissionpolicies,validatingadmissionpolicybindings,postgres,statefulsets,pods,pvc,secrets",
			"--output=jsonpath={range .items[*]}{.metadata.name} {.metadata.uid} {.metadata.deletionTimestamp}{'\\n'}{end}")
	}
	before := identities()
	helmOn(s, "uninstall", "pgsteady")
	require.Equal(t, before, identities())
	awaitProtection(s)
	require.Empty(t, s.Kubectl("get", "deployments,serviceaccounts,configmaps,roles,rolebindings,clusterroles,clusterrolebindings",
		"--all-namespaces", "--selector=app.kubernetes.io/name=pgsteady", "--output=name"))

	helmOn(s, "install", "pgsteady", "chart")
	require.Equal(t, before, identities())
}

func TestHelmTakesOverFromDeployAndGivesBack(t *testing.T) {
	t.Parallel()
	s := kubetest.NewSpace(t, kubetest.PrivateControlPlane(t))
	apply := func() {
		_, err := s.API.Kubectl(t.Context(), "", "apply", "--server-side", "--force-conflicts", "--kustomize", ".")
		require.NoError(t, err)
	}
	identities := func() string {
		return s.Kubectl("get", system, "crd,validatingadmissionpolicies,deployments", "--output=jsonpath={.items[*].metadata.uid}")
	}
	apply()
	before := identities()
	helmOn(s, "install", "pgsteady", "chart", "--take-ownership", "--force-conflicts", "--set=image.tag=next")
	require.Equal(t, before, identities())
	require.Equal(t, "localhost/pgsteady:next", s.Kubectl("get", system, "deployment/pgsteady", "--output=jsonpath={..image}"))
	helmOn(s, "uninstall", "pgsteady")
	apply()
}
