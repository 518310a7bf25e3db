package cluster_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestDescribeFitsTwoScreens(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 3")
	s.Patch("shop", "pooler: {}, databases: [{name: orders}], roles: [{name: app, access: [{database: orders, level: Owner}]}]")
	kubetest.AwaitObject(s.Space, "shop", "to have its role", func(now *v1.Postgres) bool {
		return now.Status.ObservedGeneration == now.Generation && strings.Contains(*now.Status.Written, "shop-app")
	})
	require.Greater(t, len(s.resource().Status.Inventory()), 25)
	for resource, most := range map[string]int{"pgs/shop": 140, "pgdb/shop-orders": 60, "pgrole/shop-app": 65} {
		// How many Events there are depends on the order of things.
		described := s.Kubectl("describe", resource, "--show-events=false")
		require.LessOrEqual(t, strings.Count(described, "\n"), most, described)
		t.Log(resource, strings.Count(described, "\n"), described)
	}
}

// The CRD of the release differs from today's status only in that it lacks the field written.
func (s shop) requireTheInventoryToFollowItsCRD(crd string) {
	const field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/written"
	setField := func(patch string, isThere bool) {
		s.Kubectl("patch", "crd", crd, "--type=json", "--patch", patch)
		s.Await("the new schema", func() error {
			if created, err := s.Try(kubetest.Cluster("trial"), "create", "--dry-run=server", "--output=yaml", "--filename=-"); err != nil || strings.Contains(created, "written:") != isThere {
				return errors.Join(err, errors.New("the old one still counts"))
			}
			return nil
		})
	}
	setField("[{op: remove, path: "+field+"}]", false)
	// Only the inventory says that there is an object of this kind.
	s.Grant("", "podtemplates")
	s.operator.SetRules(`package postgres
		objects: PodTemplate: extra: {apiVersion: "v1", template: spec: containers: [{name: "a", image: "a"}]}`)
	s.operator.Start()
	s.run()
	rest := s.awaitRest()
	s.operator.Restart()
	s.RequireNoWrites("shop", rest)
	s.operator.Stop()
	listed := s.resource().Status.ListedInventory
	require.Greater(s.T, len(listed), 15)

	setField("[{op: add, path: "+field+", value: {type: string, default: ''}}]", true)
	since := time.Now()
	s.operator.Start()
	moved := kubetest.AwaitObject(s.Space, "shop", "to lose the list", func(now *v1.Postgres) bool { return now.Status.ListedInventory == nil })
	require.Equal(s.T, listed, moved.Status.Inventory())
	s.AwaitRest()
	require.Equal(s.T, []string{"patch postgreses/status shop"}, s.Writes(since))

	kubetest.Get[corev1.PodTemplate](s.Space, "extra")
	s.operator.SetRules("")
	s.operator.Restart()
	s.AwaitGone("podtemplate", "extra")
}
