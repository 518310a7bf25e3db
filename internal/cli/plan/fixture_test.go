package plan_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/plan"
	"github.com/pgsteady/pgsteady/internal/operator/settings"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/plantest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

// shop is a namespace with an operator of its own, for one cluster named shop.
type shop struct {
	*kubetest.Space

	planner  plantest.Planner
	operator *kubetest.Operator
	pods     *simpod.Pods
}

// newShop leaves the operator stopped.
func newShop(t *testing.T) shop {
	t.Helper()
	t.Parallel()
	space := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	s := shop{space, plantest.New(space), space.NewOperator(), simpod.New(space.Client, simpod.Options{SkipSettling: true})}
	// Through a tunnel, SQL for a cluster ends at the API server.
	s.operator.Options.PublishIn, s.operator.Options.Tunnel = []string{s.Name}, true
	return s
}

func runningShop(t *testing.T, spec ...string) shop {
	t.Helper()
	s := newShop(t)
	s.start()
	s.Apply(kubetest.Cluster("shop", spec...))
	s.converge(func() error { return nil })
	return s
}

func (s shop) start() {
	s.T.Helper()
	s.operator.Start()
	kubetest.AwaitObject(s.Space, settings.Name, "to be published", func(*corev1.ConfigMap) bool { return true })
}

func (s shop) planWith(manifests string, options plan.Options) *plan.Report {
	s.T.Helper()
	if s.Kubectl("get", "configmap", settings.Name, "--ignore-not-found", "--output=name") != "" {
		options.OperatorNamespace = s.Name
	}
	report := s.planner.Plan(manifests, options)
	s.T.Logf("the plan:\n%s", report.Text(colour.Palette{}))
	return report
}

func (s shop) plan(spec ...string) *plan.Report {
	s.T.Helper()
	return s.planWith(kubetest.Cluster("shop", spec...), plan.Options{})
}

// edit plans a spec, applies it, and requires that the operator does what the plan said.
func (s shop) edit(spec ...string) *plan.Report {
	s.T.Helper()
	report := s.plan(spec...)
	s.carryOut(report, func() { s.Apply(kubetest.Cluster("shop", spec...)) })
	require.False(s.T, s.plan(spec...).Changes, "nothing is left to do")
	return report
}

func (s shop) carryOut(report *plan.Report, change func()) {
	s.T.Helper()
	require.False(s.T, report.Failed)
	before, primary, since := s.planner.Snapshot(), s.primary(), time.Now()
	change()
	s.converge(func() error {
		done := slices.Concat(s.planner.Snapshot().Since(before), s.planner.Disrupted(since))
		if planned := slices.Concat(plantest.Predicted(report, "shop"), plantest.Disruptions(report)); !slices.Equal(done, planned) {
			return fmt.Errorf("the operator did %q, and the plan said %q", done, planned)
		}
		return nil
	})
	if moved := named(s.T, report, "shop").Primary; moved != nil || primary != s.primary() {
		require.Equal(s.T, &plan.Move{From: primary, To: s.primary()}, moved)
	}
}

func named(t testing.TB, report *plan.Report, name string) plan.Resource {
	t.Helper()
	at := slices.IndexFunc(report.Resources, func(r plan.Resource) bool { return r.Name == name })
	require.GreaterOrEqual(t, at, 0, "the plan has no %s", name)
	return report.Resources[at]
}

// primary is shop-0 for a cluster that has yet to be created.
func (s shop) primary() string {
	var lock corev1.ConfigMap
	require.NoError(s.T, client.IgnoreNotFound(s.Client.Get(s.T.Context(), client.ObjectKey{Name: "shop-patroni-leader"}, &lock)))
	return cmp.Or(patroni.LockHolder(&lock), "shop-0")
}

// converge plays the pods until the operator has finished with the present spec. Quiet alone does not
// show that, as a busy machine can delay the operator between two steps, so isDone is asked too.
func (s shop) converge(isDone func() error) {
	s.T.Helper()
	s.Await("the cluster to rest", func() error {
		if _, err := s.pods.Reconcile(s.T.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Namespace: s.Name, Name: "shop"}}); err != nil {
			return err
		}
		resource := kubetest.Get[v1.Postgres](s.Space, "shop")
		ready := cmp.Or(meta.FindStatusCondition(resource.Status.Conditions, v1.ConditionReady), &metav1.Condition{})
		if ready.ObservedGeneration != resource.Generation || ready.Status != metav1.ConditionTrue && ready.Reason != v1.ReasonWaitingForSQL {
			return fmt.Errorf("it has %+v", ready)
		}
		if writes := s.Writes(time.Now().Add(-time.Second)); len(writes) > 0 {
			return fmt.Errorf("the operator sent %v", writes)
		}
		return isDone()
	})
}
