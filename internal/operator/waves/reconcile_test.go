package waves_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/internal/testing/simpod"
	"github.com/pgsteady/pgsteady/testenv"
)

// A PostgresUpdate has no namespace, so these tests are not parallel.
func TestMain(m *testing.M) { kubetest.Main(m) }

const (
	twoWaves = "waves: [{selector: {matchLabels: {env: staging}}, soak: 2s}, {selector: {}}]"
	missing  = "registry.example/missing:17"
)

type fleet struct{ *kubetest.Space }

func updateWith(name, spec string) string {
	return "apiVersion: pgsteady.io/v1\nkind: PostgresUpdate\nmetadata: {name: " + name + "}\nspec: {" + spec + "}"
}

func (s fleet) await(name, reason string) *v1.PostgresUpdate {
	s.T.Helper()
	return kubetest.AwaitObject(s.Space, name, "to be "+reason, func(update *v1.PostgresUpdate) bool {
		ready := meta.FindStatusCondition(update.Status.Conditions, v1.ConditionReady)
		return ready != nil && ready.Reason == reason && ready.ObservedGeneration == update.Generation
	})
}

// replaced has the cluster of each pod that the operator has deleted, in that order.
func (s fleet) replaced(since time.Time) (clusters []string) {
	for _, write := range s.Writes(since) {
		if pod, found := strings.CutPrefix(write, "delete pods "); found {
			clusters = append(clusters, pod[:strings.LastIndex(pod, "-")])
		}
	}
	return clusters
}

func (s fleet) imageOf(pod string) string {
	return kubetest.Get[corev1.Pod](s.Space, pod).Spec.Containers[0].Image
}

func TestAFleetUpdatesInWavesAndHaltsAtABrokenImage(t *testing.T) {
	s := fleet{kubetest.NewSpace(t, kubetest.ControlPlane(t))}
	simpod.Start(t, s.API.Config, simpod.Options{Namespaces: []string{s.Name}, SkipSettling: true, MissingImage: missing})
	operator := s.NewOperator()
	operator.Options.MetricsAddress = s.FreeAddress()
	operator.Start()
	s.Apply(kubetest.Cluster("staging", "instances: 2"))
	s.Merge(&v1.Postgres{}, "staging", "metadata: {labels: {env: staging}}")
	s.Apply(kubetest.Cluster("live", "rollout: {windows: ['00:00-24:00']}"))
	s.Apply(kubetest.Cluster("manual", "rollout: {policy: Manual}"))
	for _, name := range []string{"staging", "live", "manual"} {
		s.AwaitCondition(name, v1.ConditionReady, metav1.ConditionTrue, "Ready")
	}
	first, since := s.imageOf("live-0"), time.Now()

	s.Apply(updateWith("fleet", "images: {'17': "+missing+"}, "+twoWaves))
	halted := s.await("fleet", v1.ReasonHalted)
	require.Contains(t, halted.Status.Failures[0].Message, "cannot get the image "+missing)
	s.AwaitEvent("Warning UpdateFailed")
	s.AwaitCondition("staging", v1.ConditionReady, metav1.ConditionTrue, "Ready")
	require.Equal(t, []string{first, first}, []string{s.imageOf("staging-0"), s.imageOf("staging-1")})
	operator.AwaitMetric(1, "pgsteady_update_behind", "name=live", "update=fleet", "wave=2", "cause=Queued")

	// Neither a lost status nor a second PostgresUpdate lifts the halt.
	operator.Stop()
	s.Kubectl("patch", "pgupdate/fleet", "--subresource=status", "--type=json", `--patch=[{"op": "remove", "path": "/status"}]`)
	s.Apply(updateWith("rival", "images: {'17': rival}, waves: [{selector: {}}]"))
	operator.Start()
	s.await("fleet", v1.ReasonHalted)
	require.Equal(t, v1.BehindOtherUpdate, s.await("rival", v1.ReasonUpToDate).Status.Behind[0].Cause)
	require.Equal(t, []string{"staging", "staging"}, s.replaced(since), "one replica, there and back")

	since = time.Now()
	s.Apply(updateWith("fleet", "images: {'17': fixed}, "+twoWaves))
	complete := s.await("fleet", v1.ReasonUpToDate)
	require.Equal(t, []string{"staging", "staging", "live"}, s.replaced(since))
	require.False(t, kubetest.Get[corev1.Pod](s.Space, "live-0").CreationTimestamp.Time.Before(complete.Status.Waves[0].Finished.Add(2*time.Second)))
	require.Equal(t, []string{"fixed", "fixed", first}, []string{s.imageOf("staging-0"), s.imageOf("live-0"), s.imageOf("manual-0")})
	require.EqualValues(t, 1, kubetest.Get[v1.Postgres](s.Space, "live").Generation, "the manifest is not written to")
	overviews, err := overview.ReadFleet(t.Context(), s.Client)
	require.NoError(t, err)
	require.Regexp(t, `(?s)manual +Warning .* Behind \(Manual\)\n.*; 1 behind\n`, overviews.Text(colour.Palette{}))

	// A new operator's restarts take the same way, although the window of live is open.
	since = time.Now()
	operator.Options.Settings.AgentImage = "pgsteady:next"
	operator.Restart()
	kubetest.AwaitObject(s.Space, "fleet", "to start again", func(now *v1.PostgresUpdate) bool { return now.Status.Round != complete.Status.Round })
	s.await("fleet", v1.ReasonUpToDate)
	require.Equal(t, []string{"staging", "staging", "live"}, s.replaced(since))

	rest := s.AwaitRest()
	operator.Restart()
	operator.AwaitMetric(1, "pgsteady_update_behind", "name=manual", "update=fleet", "cause=Manual")
	s.Await("a pass", func() error {
		if passes := operator.Metric("pgsteady_passes_total", "kind=PostgresUpdate", "result=ready"); slices.Max(append(passes, 0)) < 2 {
			return fmt.Errorf("there were %v", passes)
		}
		return nil
	})
	s.RequireNoWrites("live", rest)
	requests, err := s.API.RequestsWhere(func(r testenv.Request) bool {
		return r.User == kubetest.OperatorUser && r.Resource == "postgresupdates" && r.Time.After(rest) && r.Verb != "list" && r.Verb != "watch"
	})
	require.NoError(t, err)
	require.Empty(t, requests)

	s.Apply(updateWith("rival", "waves: [{selector: {matchExpressions: [{key: env, operator: in}]}}]"))
	require.Contains(t, fmt.Sprint(s.await("rival", v1.ReasonInvalidSpec).Status.Conditions), `spec.waves[0].selector: "in" is not a valid`)
}

// It comes last, since it takes from the control plane what the other needs.
func TestTheOperatorRunsWithoutTheKindOrItsRights(t *testing.T) {
	s := kubetest.NewSpace(t, kubetest.ControlPlane(t))
	serves := func(cluster, cause string) {
		operator := s.StartOperator()
		s.Apply(kubetest.Cluster(cluster))
		kubetest.AwaitObject(s, cluster+"-0", "to exist", func(*corev1.Pod) bool { return true })
		operator.Stop()
		require.Len(t, operator.Logs("PostgresUpdates are ignored", cause), 1)
	}
	role := kubetest.Get[rbacv1.ClusterRole](s, "pgsteady-global")
	for at := range role.Rules {
		role.Rules[at].Resources = slices.DeleteFunc(role.Rules[at].Resources, func(name string) bool { return strings.HasPrefix(name, "postgresupdates") })
	}
	require.NoError(t, s.Client.Update(t.Context(), role))
	s.Await("the right to go", func() error {
		if answer, err := s.Try("", "auth", "can-i", "list", "postgresupdates", "--all-namespaces", "--as="+kubetest.OperatorUser); err == nil {
			return fmt.Errorf("the answer is %s", answer)
		}
		return nil
	})
	serves("first", "forbidden")
	s.Kubectl("delete", "crd", "postgresupdates.pgsteady.io")
	serves("second", "no matches")
}
