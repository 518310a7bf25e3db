package cluster_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/operator"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestChangesOfTheCRD(t *testing.T) {
	t.Parallel()
	const crd = "postgreses.pgsteady.io"
	api := kubetest.PrivateControlPlane(t)
	start := func(t *testing.T) shop {
		space := kubetest.NewSpace(t, api)
		s := shop{space, space.StartOperator()}
		s.run("instances: 2", deletePolicy)
		return s
	}

	t.Run("a PodMonitor follows its kind", func(t *testing.T) { start(t).requireAPodMonitorToFollowItsKind() })

	t.Run("the inventory stays a list until the CRD takes it as one line", func(t *testing.T) {
		space := kubetest.NewSpace(t, api)
		shop{space, space.NewOperator()}.requireTheInventoryToFollowItsCRD(crd)
	})

	t.Run("a resource that a newer schema refuses can be deleted", func(t *testing.T) {
		s := start(t)
		const limit = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/instances/maximum"
		awaitLimit := func(value string, refused bool) {
			s.Kubectl("patch", "crd", crd, "--type=json", "--patch", "[{op: replace, path: "+limit+", value: "+value+"}]")
			s.Await("the new schema", func() error {
				if _, err := s.Try(kubetest.Cluster("trial", "instances: 2"), "create", "--dry-run=server", "--filename=-"); (err != nil) != refused {
					return errors.New("the old one still counts")
				}
				return nil
			})
		}
		awaitLimit("1", true)
		s.delete(foreground)
		s.awaitDeleted()
		s.AwaitObjects("shop", nil)
		awaitLimit("32", false)
	})

	t.Run("deleting it destroys no data, and the operator then says what it lacks", func(t *testing.T) {
		s := start(t)
		data := s.storedData()
		s.Kubectl("delete", "crd", crd, "--wait=false")
		s.AwaitGone("crd", crd)
		s.AwaitEvent("Warning DataKept: Volumes and credentials are kept, because its CustomResourceDefinition")
		require.Equal(t, data, s.storedData())

		s.operator.Stop()
		s.Await("discovery to lose the kind", func() error {
			if strings.Contains(s.Kubectl("api-resources", "--output=name"), crd) {
				return errors.New("it has not")
			}
			return nil
		})
		require.ErrorContains(t, operator.Run(t.Context(), s.OperatorConfig(), s.operator.Options), "lacks pgsteady's CRDs, such as Postgres:")
	})
}
