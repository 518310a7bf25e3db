package operator_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func newSpace(t *testing.T) *kubetest.Space {
	t.Helper()
	return kubetest.NewSpace(t, kubetest.ControlPlane(t))
}

func awaitServed(s *kubetest.Space, cluster string) {
	s.T.Helper()
	kubetest.AwaitObject(s, cluster+"-0", "to exist", func(*corev1.Pod) bool { return true })
}

// probes gives an operator a port that is free, and returns a way to ask it.
func probes(s *kubetest.Space, o *kubetest.Operator) func(path string, wanted int) func() error {
	t := s.T
	t.Helper()
	o.Options.ProbeAddress = s.FreeAddress()
	return func(path string, wanted int) func() error {
		return func() error {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+o.Options.ProbeAddress+path, nil)
			require.NoError(t, err)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != wanted {
				return fmt.Errorf("%s answers %s", path, response.Status)
			}
			return nil
		}
	}
}

// It is not parallel, so that it has the control plane to itself.
func TestTheOperatorServesTheChosenNamespacesOrElseAll(t *testing.T) {
	first, second, other := newSpace(t), newSpace(t), newSpace(t)
	since := time.Now()
	for _, s := range []*kubetest.Space{other, first, second} {
		s.Apply(kubetest.Cluster("shop"))
	}
	o := first.NewOperator()
	o.Options.Namespaces = []string{first.Name, second.Name}
	o.Start()
	awaitServed(first, "shop")
	awaitServed(second, "shop")
	require.EqualValues(t, -1, kubetest.Get[v1.Postgres](other, "shop").Status.ObservedGeneration)

	// Rights in the chosen namespaces must do, with what deploy/ grants outside of all.
	requests, err := first.API.Requests()
	require.NoError(t, err)
	for _, request := range requests {
		if request.User == kubetest.OperatorUser && request.Time.After(since) && !slices.Contains(o.Options.Namespaces, request.Namespace) {
			require.Contains(t, []string{"", "namespaces", "nodes", "storageclasses", "postgresservers", "postgresupdates", "customresourcedefinitions"}, request.Resource, request.URI)
		}
	}

	o.Options.Namespaces = nil
	o.Restart()
	awaitServed(other, "shop")
}

func TestOnlyTheLeaderActsAndAStandbyTakesOver(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.Grant(coordinationv1.GroupName, "leases")
	s.Grant(corev1.GroupName, "events")
	leader, standby := s.NewOperator(), s.NewOperator()
	leader.Options.LeaseNamespace, standby.Options.LeaseNamespace = s.Name, s.Name
	ask := probes(s, standby)
	standby.Options.MetricsAddress = s.FreeAddress()
	leader.Start()
	s.Apply(kubetest.Cluster("first"))
	awaitServed(s, "first")
	holder := func() string { return *kubetest.Get[coordinationv1.Lease](s, "pgsteady").Spec.HolderIdentity }
	former := holder()

	standby.Start()
	s.Await("the standby to be ready, or a rolling update would never end", ask("/readyz", http.StatusOK))
	s.Apply(kubetest.Cluster("second"))
	awaitServed(s, "second")
	require.Empty(t, standby.Logs("controller=postgres"))
	standby.AwaitMetric(0, "pgsteady_leader")
	require.Empty(t, standby.Metric("pgsteady_resource_condition"))

	leader.Stop()
	require.NotEqual(t, former, holder(), "a leader that stops gives the lease up")
	s.Apply(kubetest.Cluster("third"))
	awaitServed(s, "third")
	standby.AwaitLog("controller=postgres", "name=third")
	standby.AwaitMetric(1, "pgsteady_leader")
	standby.AwaitMetric(0, "pgsteady_resource_condition", "name=first", "condition=Ready")
}

func TestTheRightsInDeployDoForALease(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	o := s.NewOperator()
	o.Options.LeaseNamespace = "pgsteady-system"
	o.Start()
	s.Apply(kubetest.Cluster("shop"))
	awaitServed(s, "shop")
	require.NotEmpty(t, s.Kubectl("get", "--namespace=pgsteady-system", "lease/pgsteady", "--output=jsonpath={.spec.holderIdentity}"))
	o.Stop()
	require.Empty(t, o.Logs("forbidden"))
}

func TestTheOperatorIsAliveAtOnceAndReadyWhenItHasReadAll(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	o := s.NewOperator()
	ask := probes(s, o)
	slow := o.Faults.Stall("(list|watch) statefulsets")
	o.Start()
	s.AwaitHit(slow)
	s.Await("liveness", ask("/healthz", http.StatusOK))
	require.NoError(t, ask("/readyz", http.StatusInternalServerError)())
	slow.Heal()
	s.Await("readiness", ask("/readyz", http.StatusOK))
}

func TestAnOperatorThatCannotReadAllChangesNothingAndCanBeStopped(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.Apply(kubetest.Cluster("shop"))
	o := s.NewOperator()
	failing := o.Faults.Fail("(list|watch) persistentvolumeclaims")
	o.Start()
	s.AwaitHit(failing)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		o.Stop()
	}()
	s.Await("the operator to stop", func() error {
		select {
		case <-stopped:
			return nil
		default:
			return errors.New("it still runs")
		}
	})
	require.Empty(t, s.ObjectWrites(time.Time{}))
}

func TestARequestThatHangsHoldsUpNoOtherCluster(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	o := s.NewOperator()
	hanging := o.Faults.Stall("patch services stuck-rw")
	o.Start()
	s.Apply(kubetest.Cluster("stuck"))
	s.AwaitHit(hanging)
	s.Apply(kubetest.Cluster("shop"))
	awaitServed(s, "shop")
	hanging.Heal()
	awaitServed(s, "stuck")
}

func TestBrokenRulesEndTheStartAndNameTheFile(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	o := s.NewOperator()
	o.SetRules("package postgres\nobjects: {")
	require.ErrorContains(t, operator.Run(t.Context(), s.OperatorConfig(), o.Options), "extra.cue")
}

func TestMembersGetTheImageOfTheOperatorsOwnPod(t *testing.T) {
	s := newSpace(t)
	var pod string
	s.Await("the Deployment's pod", func() (err error) {
		pod, err = s.Try("", "get", "--namespace=pgsteady-system", "pods", "--output=jsonpath={.items[0].metadata.name}")
		return err
	})
	const image = "registry.example/pgsteady:2"
	s.Kubectl("set", "image", "--namespace=pgsteady-system", "pod/"+pod, "operator="+image)
	t.Setenv("POD_NAMESPACE", "pgsteady-system")
	t.Setenv("POD_NAME", pod)
	s.StartOperator()
	s.Apply(kubetest.Cluster("shop"))
	awaitServed(s, "shop")
	require.Equal(t, image, kubetest.Get[corev1.Pod](s, "shop-0").Spec.InitContainers[0].Image)
}
