package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/testenv"
)

// A real server judges what plan takes from its catalog, and from its list of the image's contents.
func TestPlanSaysThatAnEditWillStallExactlyIfItDoes(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	s := newSite(t)
	planner, draw, count := plantest.New(s.Space), plantest.Drawer{Rand: rand.New(rand.NewPCG(1, 17)), WithServers: true}, 10
	if testenv.Long() {
		count = 80
	}
	s.start()
	outcomes := map[string]int{}
	for range count {
		manifest := kubetest.Cluster(shop, draw.Spec()...)
		resources := planner.Plan(manifest, plan.Options{}).Resources
		planned := resources[slices.IndexFunc(resources, func(r plan.Resource) bool { return r.Name == shop })]
		s.Apply(manifest)
		s.Await(fmt.Sprintf("this to end as planned (%s):\n%s", planned.Error, manifest), func() error {
			cluster := kubetest.Get[v1.Postgres](s.Space, shop)
			ready := cmp.Or(meta.FindStatusCondition(cluster.Status.Conditions, v1.ConditionReady), &metav1.Condition{})
			// The operator cannot know that nobody will declare a database.
			isStalled := meta.IsStatusConditionTrue(cluster.Status.Conditions, v1.ConditionStalled) || strings.Contains(ready.Message, `waiting for database "order"`)
			if ready.ObservedGeneration == cluster.Generation && (planned.Stalls == "" && ready.Status == metav1.ConditionTrue || planned.Stalls != "" && isStalled) {
				return nil
			}
			return fmt.Errorf("it has %+v", ready)
		})
		outcomes[planned.Stalls]++
	}
	t.Log(outcomes)
	require.Positive(t, outcomes[""])
	require.GreaterOrEqual(t, len(outcomes), 3, "the edits must differ in why they stall")
}
