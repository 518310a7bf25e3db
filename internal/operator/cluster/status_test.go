package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/internal/patroni"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func TestTheVerdictSaysWhatIsWrongAndWhatToDo(t *testing.T) {
	container := func(status corev1.ContainerStatus) edit {
		status.Name, status.Image = "postgres", "typo:17"
		return podStatus(1, corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}})
	}
	waiting := func(reason, message string) edit {
		return container(corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}})
	}
	unschedulable := podStatus(1, corev1.PodStatus{Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "3 Insufficient cpu. preemption: 0/3 nodes"},
	}})
	crashed := container(corev1.ContainerStatus{LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}})
	stranger, unreadable := holding(1), protocol.VolumeReport{Content: protocol.VolumeUnreadable, Problem: "no control file"}
	stranger.SystemID = "8"
	cannotGrow := func(o *Observed) {
		claim(1, "2Gi", "1Gi")(o)
		o.Claims[1].Status.Conditions = []corev1.PersistentVolumeClaimCondition{{Type: corev1.PersistentVolumeClaimControllerResizeError, Message: "no space"}}
	}
	const accept = "kubectl annotate --overwrite -n data postgres.pgsteady.io shop pgsteady.io/accept-loss=loss-"
	for name, test := range map[string]struct {
		edits            []edit
		verdict, message string
	}{
		"healthy":                    {nil, "Ready/Ready", "shop-0 is the primary"},
		"two pods labelled primary":  {[]edit{handOver(2), func(o *Observed) { o.Pods[0].Labels[patroni.RoleLabel] = patroni.Primary }}, "Ready/Ready", "shop-2 is the primary"},
		"two that say they lead":     {[]edit{leader(2)}, "Reconciling/MembersNotReady", "shop-0"},
		"no lock":                    {[]edit{noLeader}, "Reconciling/NoPrimary", "no member is the primary"},
		"a missing pod":              {[]edit{instances(4)}, "Reconciling/MembersNotReady", "shop-3 has no pod yet"},
		"a pod that stops":           {[]edit{func(o *Observed) { o.Pods[1].DeletionTimestamp = new(metav1.Now()) }}, "Reconciling/MembersNotReady", "shop-1 is stopping"},
		"no room":                    {[]edit{unschedulable}, "Reconciling/Unschedulable", "shop-1 fits no node (3 Insufficient cpu)"},
		"a wrong image":              {[]edit{waiting("ImagePullBackOff", "")}, "Reconciling/ImageNotPulled", "cannot get the image typo:17"},
		"a missing Secret":           {[]edit{waiting("CreateContainerConfigError", "no such key")}, "Reconciling/ContainerNotStarted", "(no such key)"},
		"a crash":                    {[]edit{crashed}, "Reconciling/ContainerCrashed", "kubectl logs --previous -n data shop-1 -c postgres"},
		"a scale-down":               {[]edit{instances(2)}, "Reconciling/ScalingDown", "surplus"},
		"one past the primary":       {[]edit{instances(2), handOver(2)}, "Reconciling/ScalingDown", "shop-0 takes over"},
		"one that has to wait":       {[]edit{instances(2), noPod(1)}, "Reconciling/ScalingDown", "no member goes until the rest serve; shop-1 has no pod"},
		"a held restart":             {[]edit{template("new")}, "Ready/Ready", "shop-0"},
		"a rollout":                  {[]edit{edited("new")}, "Reconciling/RollingOut", "the pod of shop-2 is outdated"},
		"one that is not seen yet":   {[]edit{edited("new"), unseen}, "Reconciling/RollingOut", "has yet to see"},
		"an order that failed":       {[]edit{pending(1, "ssl", "", ""), reports(1, protocol.InstanceStatus{Failure: "refused"})}, "Reconciling/Restarting", "last attempt failed: refused"},
		"settings being checked":     {[]edit{proposed}, "Reconciling/Reloading", "trying"},
		"settings just written":      {[]edit{configured(0)}, "Reconciling/Reloading", "reading"},
		"bad settings":               {[]edit{proposed, tried("new", "bad", 1)}, "Stalled/InvalidSettings", "bad; the members keep their last settings"},
		"bad settings at the start":  {[]edit{waitingToStart(), proposed, tried("new", "bad", 1)}, "Stalled/InvalidSettings", "bad"},
		"a rollout may mend them":    {[]edit{proposed, tried("new", "bad", 1), edited("new")}, "Reconciling/RollingOut", "shop-2"},
		"no synchronous replica":     {[]edit{voters("0", "shop-1")}, "Reconciling/Synchronizing", "not every replica"},
		"a full disk":                {[]edit{downFor(1, 0), reports(1, protocol.InstanceStatus{DiskFull: true})}, "Stalled/DiskFull", "raise spec.storage.size"},
		"no rebuild":                 {[]edit{downFor(1, 0), reports(1, protocol.InstanceStatus{CannotRebuild: "no room"})}, "Stalled/CannotRebuild", "no room"},
		"a volume that grows":        {[]edit{size("2Gi"), claim(1, "2Gi", "1Gi")}, "Reconciling/Resizing", "pgsteady-shop-1 is growing to 2Gi"},
		"one that cannot":            {[]edit{size("2Gi"), cannotGrow}, "Stalled/CannotExpand", "no space"},
		"and the undone edit":        {[]edit{cannotGrow}, "Ready/Ready", "shop-0"},
		"going to sleep":             {[]edit{hibernated}, "Reconciling/Hibernating", "stopping"},
		"asleep":                     {[]edit{hibernated, noPod(0), noPod(1), noPod(2)}, "Ready/Hibernated", "unset spec.hibernated"},
		"another version":            {[]edit{version("15")}, "Stalled/VersionMismatch", "set spec.version to 17"},
		"a first start":              {[]edit{successor, waitingToStart(empty, empty, empty)}, "Reconciling/Starting", "shop-0 creates the database"},
		"a start from volumes":       {[]edit{waitingToStart(holding(1), holding(2), empty)}, "Reconciling/Starting", "shop-1 has the most advanced volume"},
		"a volume that is not read":  {[]edit{waitingToStart(holding(1), holding(2))}, "Reconciling/WaitingForVolumes", accept},
		"one that cannot be read":    {[]edit{waitingToStart(holding(1), holding(2), unreadable)}, "Stalled/VolumeUnreadable", "shop-2 cannot use its volume (no control file)"},
		"volumes of two databases":   {[]edit{waitingToStart(holding(1), stranger, empty)}, "Stalled/VolumesDiffer", "shop-0: 7, shop-1: 8"},
		"every volume lost":          {[]edit{waitingToStart(empty, empty, empty)}, "Stalled/DataLost", accept},
		"only a retired volume left": {[]edit{claim(3, "1Gi", "1Gi"), waitingToStart(empty, empty, empty)}, "Stalled/DataLost", "(pgsteady-shop-3)"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := StateOf(observed(test.edits...)).Verdict()
			require.Equal(t, test.verdict, verdict.Condition+"/"+verdict.Reason, verdict.Message)
			require.Contains(t, verdict.Message, test.message)
		})
	}
}

func TestTheStatusCountsReadyMembersAndNeverForgetsData(t *testing.T) {
	status := StateOf(observed(successor, podStatus(2, corev1.PodStatus{}))).Status()
	require.Equal(t, "shop-0", status.Primary)
	require.EqualValues(t, 2, *status.ReadyInstances)
	require.True(t, status.Initialized)
	require.False(t, StateOf(observed(successor, waitingToStart(empty, empty, empty))).Status().Initialized)
	require.True(t, StateOf(observed(waitingToStart(empty, empty, empty))).Status().Initialized)
}

func TestARestartIsPendingForAnOldRevisionOrParameter(t *testing.T) {
	outdated := func(o *Observed) { o.Pods[2].Labels[appsv1.StatefulSetRevisionLabel] = "old" }
	parameter := func(name string, ordinal int) edit {
		return func(o *Observed) {
			o.Pods[ordinal].Annotations["status"] = `{"pending_restart_reason": {"` + name + `": {}}}`
		}
	}
	for name, test := range map[string]struct {
		edits           []edit
		reason, message string
	}{
		"none":                 {nil, "", ""},
		"no revision yet":      {[]edit{func(o *Observed) { o.StatefulSet.Status.UpdateRevision = "" }}, "", ""},
		"an old pod":           {[]edit{outdated, parameter("a", 0)}, "PodOutdated", "has changed for shop-2;"},
		"a parameter":          {[]edit{parameter("a", 0), parameter("a", 1)}, "ParameterChanged", "a changed for shop-0, shop-1"},
		"different parameters": {[]edit{parameter("b", 0), parameter("a", 1)}, "ParameterChanged", "a, b changed for shop-0, shop-1"},
	} {
		t.Run(name, func(t *testing.T) {
			reason, message, _ := StateOf(observed(test.edits...)).restartPending()
			require.Equal(t, test.reason, reason)
			require.Contains(t, message, test.message)
		})
	}
}
