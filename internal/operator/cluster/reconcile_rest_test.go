package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
	"github.com/pgsteady/pgsteady/testenv"
)

func agent(port, cpu string) string {
	return "sidecars: [{name: agent, image: agent, ports: [{" + port + "}], resources: {requests: {cpu: " + cpu + "}}}]"
}

// awaitRest waits for all that the start of a cluster brings: its last pass, and its last Event.
func (s shop) awaitRest() time.Time {
	s.T.Helper()
	s.awaitPass()
	s.AwaitEvent("Normal Ready: all members are ready")
	return s.AwaitRest()
}

func TestAClusterAtRestCostsNoRequest(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2", agent("containerPort: 9114", "1"))
	rest := s.awaitRest()
	for beat := range 5 {
		s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", fmt.Sprintf("metadata: {annotations: {renewTime: '%d', optime: '%[1]d'}}", beat))
		s.Merge(&corev1.Pod{}, "shop-1", "metadata: {annotations: {status: '"+patroniStatus("replica", beat)+"'}}")
	}
	s.Poke("shop")
	require.Empty(t, slices.DeleteFunc(s.Requests(rest), func(r testenv.Request) bool { return r.Verb == "watch" }))

	s.operator.Restart()
	s.RequireNoWrites("shop", rest)
	require.Empty(t, s.operator.Logs("Reconciler error"))
	for _, request := range s.Requests(time.Time{}) {
		require.NotEqual(t, 403, request.Code, "the rights in deploy/ must do for %+v", request)
	}
}

func TestCreatingAClusterTakesFewRequestsBeyondItsObjects(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 2")
	requests := slices.DeleteFunc(s.Requests(time.Time{}), func(r testenv.Request) bool { return r.Verb == "list" || r.Verb == "watch" })
	untilStatefulSet := slices.IndexFunc(requests, func(r testenv.Request) bool { return r.Verb == "patch" && r.Resource == "statefulsets" }) + 1
	objects := len(s.resource().Status.Inventory())
	require.GreaterOrEqual(t, untilStatefulSet, objects)
	require.LessOrEqual(t, untilStatefulSet, objects+8, "%+v", requests)
}

func TestHeartbeatsBringNoPass(t *testing.T) {
	t.Parallel()
	const beats = 30
	s := scrapedShop(t)
	s.operator.Start()
	s.run("instances: 2")
	s.awaitRest()
	passes := func() (sum float64) {
		for _, count := range s.operator.Metric("pgsteady_passes_total", "kind=Postgres") {
			sum += count
		}
		return sum
	}
	before := passes()
	for beat := range beats {
		s.Merge(&corev1.ConfigMap{}, "shop-patroni-leader", fmt.Sprintf("metadata: {annotations: {renewTime: '%d', optime: '%[1]d'}}", beat))
		s.Merge(&corev1.Pod{}, "shop-1", "metadata: {annotations: {status: '"+patroniStatus("replica", beat)+"'}}")
		time.Sleep(50 * time.Millisecond) // Passes for beats in quick succession would merge.
	}
	// The passes of the start may not all have ended when it was counted.
	require.Less(t, passes()-before, beats/3.0)
}

func TestOnlyARealEditReplacesAPod(t *testing.T) {
	t.Parallel()
	s := runningShop(t, agent("containerPort: 9114", "1"))
	revision := func() string {
		return kubetest.AwaitObject(s.Space, "shop", "to be seen by its controller", func(set *appsv1.StatefulSet) bool {
			return set.Status.ObservedGeneration == set.Generation
		}).Status.UpdateRevision
	}
	before, pod := revision(), s.awaitPod("shop-0")
	s.Patch("shop", agent("containerPort: 9114, protocol: TCP", "1000m"))
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, "UpToDate")
	require.Equal(t, before, revision())
	require.Empty(t, s.resource().Status.Rollout.Superseded)
	require.Equal(t, pod.UID, s.awaitPod("shop-0").UID)

	s.Patch("shop", agent("containerPort: 9114", "2"))
	s.AwaitEvent("Normal ReplacePod: the pod of shop-0, the only member, is outdated")
	s.awaitReplacement(pod)
	require.NotEqual(t, before, revision())
}

func TestDriftIsRepairedButNotWhilePaused(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	set := kubetest.Get[appsv1.StatefulSet](s.Space, "shop")
	s.Patch("shop", "paused: true")
	s.AwaitCondition("shop", v1.ConditionReady, metav1.ConditionTrue, "Paused")
	since := time.Now()
	s.Kubectl("delete", "service", "shop-ro")
	s.Kubectl("patch", "service", "shop-rw", "--type=json", "--patch", "[{op: replace, path: /spec/ports/0/port, value: 5433}]")
	s.Kubectl("patch", "statefulset", "shop", "--patch", "spec: {template: {spec: {containers: [{name: postgres, command: [sleep], args: ['1']}]}}}")
	// The status goes on, and shows that the operator has seen the last of these edits.
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionTrue, "PodOutdated")
	s.awaitPass()
	require.Empty(t, s.ObjectWrites(since))

	s.Patch("shop", "paused: false")
	s.AwaitCondition("shop", v1.ConditionRestartPending, metav1.ConditionFalse, "UpToDate")
	require.Equal(t, set.Spec, kubetest.Get[appsv1.StatefulSet](s.Space, "shop").Spec)
	for _, name := range []string{"shop-ro", "shop-rw"} {
		kubetest.AwaitObject(s.Space, name, "to be repaired", func(service *corev1.Service) bool {
			return len(service.Spec.Ports) == 1 && service.Spec.Ports[0].Port == 5432
		})
	}
}

func TestDeletingTheStatefulSetDeletesNothingElse(t *testing.T) {
	t.Parallel()
	s := runningShop(t)
	data, service := s.storedData(), kubetest.Get[corev1.Service](s.Space, "shop-rw")
	old := s.awaitPod("shop-0")
	s.Kubectl("delete", "statefulset", "shop", "--cascade=foreground", "--wait=false")
	kubetest.AwaitObject(s.Space, "shop-0", "to be made again", func(pod *corev1.Pod) bool { return pod.UID != old.UID })
	s.AwaitCondition("shop", v1.ConditionReconciling, metav1.ConditionTrue, "WaitingForVolumes")
	require.Equal(t, data, s.storedData())
	require.Equal(t, service, kubetest.Get[corev1.Service](s.Space, "shop-rw"))
}

func TestTheEventsOfAStartAreShort(t *testing.T) {
	t.Parallel()
	s := runningShop(t, "instances: 3")
	s.AwaitEvent("Normal Created: Created ")
	s.AwaitEvent("Normal Ready: all members are ready, and shop-0 is the primary")
	for _, event := range s.Events() {
		require.Less(t, len(event), 240, event)
		require.True(t, strings.HasPrefix(event, "Normal "), event)
	}
}
