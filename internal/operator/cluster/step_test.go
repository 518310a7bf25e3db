package cluster

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func stepOf(o *Observed) string {
	step := StateOf(o).Step()
	return strings.TrimSpace(string(step.Action) + " " + step.Subject + " " + step.Candidate)
}

// downFor has Patroni run in a pod that is not ready.
func downFor(ordinal int, length time.Duration) edit {
	return func(o *Observed) {
		annotate(ordinal, protocol.VolumeAnnotation, protocol.VolumeReport{Started: true})(o)
		o.Pods[ordinal].Status = corev1.PodStatus{
			Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now.Add(-length))}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "postgres", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
		}
	}
}

func noPod(ordinal int) edit { return func(o *Observed) { delete(o.Pods, ordinal) } }

func hibernated(o *Observed) { o.Resource.Spec.Hibernated = true }

func TestTheStepFollowsWhatMembersAndNodesSay(t *testing.T) {
	cordon := func(o *Observed) { o.Pods[0].Spec.NodeName, o.Cordoned = "a", map[string]bool{"a": true} }
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"at rest":                       {nil, ""},
		"a cordon":                      {[]edit{cordon, reports(0, protocol.InstanceStatus{CaughtUp: []string{"shop-2"}})}, "Switchover shop-0 shop-2"},
		"only the primary is believed":  {[]edit{cordon, reports(0, protocol.InstanceStatus{}), reports(1, protocol.InstanceStatus{CaughtUp: []string{"shop-2"}})}, "Wait shop-0"},
		"an order under way":            {[]edit{cordon, annotate(0, protocol.OrderAnnotation, protocol.Order{Action: protocol.Switchover})}, "Wait shop-0"},
		"ready, but not streaming":      {[]edit{cordon, annotate(1, "status", patroni.Status{State: "running", Role: "replica"})}, "Wait shop-0"},
		"a stuck replica":               {[]edit{downFor(1, time.Minute), reports(1, protocol.InstanceStatus{Stuck: true})}, "Rebuild shop-1"},
		"one that needs a person":       {[]edit{downFor(1, time.Minute), reports(1, protocol.InstanceStatus{Stuck: true, CannotRebuild: "no room"})}, ""},
		"an old primary that may heal":  {[]edit{edited("new"), downFor(0, time.Second)}, "Wait shop-2"},
		"an old primary that has not":   {[]edit{edited("new"), downFor(0, time.Minute)}, "ReplacePod shop-0"},
		"an old pod that is on its way": {[]edit{edited("new"), func(o *Observed) { o.Pods[2].DeletionTimestamp = new(metav1.Now()) }}, "Wait shop-2"},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, test.want, stepOf(observed(test.edits...))) })
	}
	require.Equal(t, members.FailingAfter-time.Second, StateOf(observed(edited("new"), downFor(0, time.Second))).nextLook())
	require.Zero(t, StateOf(observed(downFor(0, time.Second))).nextLook())
}

func TestOnlyARetiredClaimThatNobodyWantsIsDeleted(t *testing.T) {
	retired := []edit{instances(2), pin("members", "2"), func(o *Observed) { o.Resource.Spec.DeletionPolicy = v1.Delete }}
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"its pod has gone":      {[]edit{noPod(2)}, "DeleteClaim pgsteady-shop-2"},
		"its pod is there":      {nil, ""},
		"Retain":                {[]edit{noPod(2), func(o *Observed) { o.Resource.Spec.DeletionPolicy = v1.Retain }}, ""},
		"protection":            {[]edit{noPod(2), func(o *Observed) { o.Resource.Spec.DeletionProtection = true }}, ""},
		"the pins count it":     {[]edit{noPod(2), pin("members", "3")}, ""},
		"the pins are lost":     {[]edit{noPod(2), func(o *Observed) { delete(o.configMaps, "shop-pins") }}, ""},
		"a scale-up wants it":   {[]edit{noPod(2), instances(3)}, ""},
		"no member leads":       {[]edit{noPod(2), noLeader}, "Wait pgsteady-shop-2"},
		"it is deleted already": {[]edit{noPod(2), func(o *Observed) { o.Claims[2].DeletionTimestamp = new(metav1.Now()) }}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.want, stepOf(observed(slices.Concat(retired, test.edits)...)))
		})
	}
}

func TestAPrimaryIsFalseOnlyWhileAnotherHoldsTheLock(t *testing.T) {
	require.Empty(t, StateOf(observed()).Members.FalsePrimaries())
	require.Empty(t, StateOf(observed(noLeader)).Members.FalsePrimaries(), "in failsafe mode it may still be the primary")
	o := observed(leader(2))
	require.Equal(t, []*corev1.Pod{o.Pods[0]}, StateOf(o).Members.FalsePrimaries())
}

func TestAClusterThatBeganToStopWakesOnlyAfterItsLastPod(t *testing.T) {
	stopping := func(o *Observed) { waitingToStart()(o); o.StatefulSet.Spec.Replicas = new(int32(0)) }
	noPods := func(o *Observed) { clear(o.Pods) }
	for name, test := range map[string]struct {
		edits []edit
		want  bool
	}{
		"running":                        {nil, false},
		"hibernated":                     {[]edit{hibernated}, true},
		"woken with pods left":           {[]edit{stopping}, true},
		"with one that the cache lacks":  {[]edit{stopping, noPods, func(o *Observed) { o.StatefulSet.Status.Replicas = 1 }}, true},
		"before Kubernetes saw the stop": {[]edit{stopping, noPods, unseen}, true},
		"woken with none":                {[]edit{stopping, noPods}, false},
		"scaled to nothing by hand":      {[]edit{func(o *Observed) { o.StatefulSet.Spec.Replicas = new(int32(0)) }}, false},
	} {
		t.Run(name, func(t *testing.T) {
			facts, err := StateOf(observed(test.edits...)).Facts()
			require.NoError(t, err)
			require.Equal(t, test.want, facts.Stopped)
			require.False(t, facts.Stopped && facts.Startup.State != protocol.StartNone)
			require.Equal(t, 3, facts.Members, "all volumes still count")
		})
	}
}
