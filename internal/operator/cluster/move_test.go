package cluster

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/move"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/volumes"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func class(name string) edit {
	return func(o *Observed) { o.Resource.Spec.Storage.StorageClassName = &name }
}

func withWAL(o *Observed) { o.Resource.Spec.Storage.WAL = &v1.Volume{Size: resource.MustParse("1Gi")} }

func TestOnlyWhatVolumesCannotDoInPlaceBeginsAMove(t *testing.T) {
	holds := func(bytes int64) edit { return reports(1, protocol.InstanceStatus{DataSize: bytes}) }
	for name, test := range map[string]struct {
		edits  []edit
		begins bool
		said   string
	}{
		"nothing":                            {nil, false, "all members are ready"},
		"naming the default":                 {[]edit{class("standard")}, false, "all members are ready"},
		"no longer naming the default":       {[]edit{laidOut(`{"size": "1Gi", "class": "standard"}`)}, false, "all members are ready"},
		"a new default":                      {[]edit{onVolumes("1Gi", "fixed")}, false, "all members are ready"},
		"a resize by hand":                   {[]edit{onVolumes("5Gi", "standard")}, false, "all members are ready"},
		"the release's smaller successor":    {[]edit{onVolumes("5Gi", "fixed"), pin("layout", ""), class("ebs")}, false, "all members are ready"},
		"growth in place":                    {[]edit{size("2Gi")}, false, "all members are ready"},
		"undoing what one claim was refused": {[]edit{laidOut(`{"size": "5Gi"}`), claim(0, "5Gi", "5Gi"), func(o *Observed) { o.Claims[0].Spec.StorageClassName = new("standard") }}, false, "all members are ready"},
		"another class":                      {[]edit{class("fixed")}, true, "the class of the volume is to be fixed"},
		"no longer naming another class":     {[]edit{onVolumes("1Gi", "fixed"), laidOut(`{"size": "1Gi", "class": "fixed"}`)}, true, "is to be the default"},
		"a smaller size":                     {[]edit{size("512Mi"), holds(200 << 20)}, true, "is to shrink to 512Mi"},
		"too small a size":                   {[]edit{size("512Mi"), holds(300 << 20)}, false, "the data takes 300Mi, so new volumes need 628Mi or more, not 512Mi"},
		"growth that the class refuses":      {[]edit{onVolumes("1Gi", "fixed"), size("2Gi")}, true, "which its class cannot do in place"},
		"the same by autoGrow":               {[]edit{onVolumes("1Gi", "fixed"), growsTo("9Gi"), uses(gibibyte, 80, 0)}, true, "is to grow to 2Gi"},
		"a WAL volume":                       {[]edit{withWAL}, true, "a volume of its own"},
		"with a replica down":                {[]edit{withWAL, downFor(2, time.Hour)}, true, "a volume of its own"},
		"with no primary":                    {[]edit{withWAL, noLeader}, false, "no member is the primary"},
		"outside its windows":                {[]edit{withWAL, windows("Sat 01:00-02:00")}, false, "all members are ready"},
		"within one":                         {[]edit{withWAL, windows("Mon 11:00-13:00")}, true, "a volume of its own"},
		"in a hibernation":                   {[]edit{withWAL, hibernated}, false, "stopping"},
	} {
		t.Run(name, func(t *testing.T) {
			o := observed(append([]edit{onVolumes("1Gi", "standard"), laidOut(`{"size": "1Gi"}`)}, test.edits...)...)
			require.Equal(t, test.begins, factsOf(t, o).Move != nil)
			require.Contains(t, StateOf(o).Verdict().Message, test.said)
		})
	}
}

func TestOldVolumesChangeOnlyForLackOfRoomWhileAMoveIsHeld(t *testing.T) {
	held := []edit{onVolumes("1Gi", "standard"), laidOut(`{"size": "1Gi"}`), class("fixed"), size("5Gi"), windows("Sat 01:00-02:00")}
	require.Equal(t, "1Gi", factsOf(t, observed(held...)).Claims["pgsteady-shop-0"].Size)
	require.Equal(t, "5Gi", factsOf(t, observed(append(held, uses(gibibyte, 90, 0))...)).Claims["pgsteady-shop-0"].Size)
}

// amidMove shrinks the volumes from 2Gi, with these members, all of which serve. Former ones have only a claim.
func amidMove(ordinals []int, former ...move.Former) edit {
	return func(o *Observed) {
		to := volumes.Layout{First: 3, Data: volumes.Volume{Size: resource.MustParse("1Gi")}}
		state := &move.State{To: to, Added: 3, Members: ordinals, Former: former}
		laidOut(`{"size": "2Gi"}`)(o)
		pin("move", protocol.Encode(state))(o)
		o.StatefulSet.Spec.Replicas, o.StatefulSet.Annotations = new(int32(0)), map[string]string{volumes.DigestAnnotation: to.Templates().Digest}
		o.StatefulSet.Spec.VolumeClaimTemplates = make([]corev1.PersistentVolumeClaim, 1)
		replica := o.Pods[1]
		maps.DeleteFunc(o.Pods, func(ordinal int, _ *corev1.Pod) bool { return ordinal > 0 })
		clear(o.Claims)
		var replicas []string
		for _, ordinal := range state.WithFormer() {
			size := map[bool]string{true: "2Gi", false: "1Gi"}[ordinal < 3]
			if claim(ordinal, size, size)(o); ordinal > 0 && slices.Contains(ordinals, ordinal) {
				o.Pods[ordinal], replicas = replica.DeepCopy(), append(replicas, memberName(ordinal))
				o.Pods[ordinal].Name = memberName(ordinal)
			}
		}
		for _, pod := range o.Pods {
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(o.Resource, v1.PostgresKind)}
		}
		reports(0, protocol.InstanceStatus{CaughtUp: replicas})(o)
		voters("0", replicas...)(o)
	}
}

func lags(ordinal int) edit {
	return func(o *Observed) {
		status := protocol.StatusIn(o.Pods[0].Annotations)
		status.CaughtUp = slices.DeleteFunc(status.CaughtUp, func(name string) bool { return name == memberName(ordinal) })
		reports(0, status)(o)
	}
}

func unplaced(ordinal int) edit {
	return podStatus(ordinal, corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}})
}

func TestNoOldCopyGoesBeforeANewOneHasCaughtUp(t *testing.T) {
	of := func(ordinals ...int) []int { return ordinals }
	two := move.Former{Ordinal: 2}
	backups := func(o *Observed) { o.Resource.Spec.Backup = &v1.Backup{} }
	for name, test := range map[string]struct {
		edits []edit
		// next are the members and the former ones to store.
		next, step string
	}{
		"the first is added":                     {[]edit{amidMove(of(0, 1, 2))}, "[0 1 2 3] []", ""},
		"its pod is made":                        {[]edit{amidMove(of(0, 1, 2, 3)), noPod(3)}, "[0 1 2 3] []", "CreatePod shop-3"},
		"but not on another's claim":             {[]edit{amidMove(of(0, 1, 2, 3)), noPod(3), func(o *Observed) { delete(o.Claims, 3) }}, "[0 1 2 3] []", ""},
		"it lags":                                {[]edit{amidMove(of(0, 1, 2, 3)), lags(3)}, "[0 1 2 3] []", ""},
		"it has caught up":                       {[]edit{amidMove(of(0, 1, 2, 3))}, "[0 1 3] [{2 false false}]", ""},
		"the least useful goes first":            {[]edit{amidMove(of(0, 1, 2, 3)), downFor(1, time.Hour), reports(1, protocol.InstanceStatus{DataSize: 1})}, "[0 2 3] [{1 false false}]", ""},
		"and stays if it never told what it has": {[]edit{amidMove(of(0, 1, 2, 3)), downFor(1, time.Hour)}, "[0 2 3] [{1 true false}]", ""},
		"one that may be back is waited for":     {[]edit{amidMove(of(0, 1, 2, 3)), downFor(1, time.Second)}, "[0 1 2 3] []", ""},
		"what only a person may remove stays":    {[]edit{amidMove(of(0, 1, 2, 3)), reports(2, protocol.InstanceStatus{Kept: "17.kept"})}, "[0 1 3] [{2 true false}]", ""},
		"WAL is archived first":                  {[]edit{amidMove(of(0, 1, 2, 3)), backups, reports(2, protocol.InstanceStatus{Unarchived: true})}, "[0 1 2 3] []", ""},
		"nothing happens with no primary":        {[]edit{amidMove(of(0, 1, 2, 3)), noLeader}, "[0 1 2 3] []", ""},
		"a replaced volume goes":                 {[]edit{amidMove(of(0, 1, 3), two)}, "[0 1 3] [{2 false false}]", "DeleteClaim pgsteady-shop-2"},
		"not while a copy is missing":            {[]edit{amidMove(of(0, 1, 3), two), lags(3)}, "[0 1 3] [{2 false false}]", ""},
		"not while Patroni counts on it":         {[]edit{amidMove(of(0, 1, 3), two), lags(3), voters("0", "shop-2")}, "[0 1 3] [{2 false false}]", ""},
		"it is back if the primary dies then":    {[]edit{amidMove(of(0, 1, 3), two), voters("0", "shop-2"), noLeader}, "[0 1 2 3] []", ""},
		"a protected one stays":                  {[]edit{amidMove(of(0, 1, 3), two), func(o *Observed) { o.Resource.Spec.DeletionProtection = true }}, "[0 1 3 4] []", ""},
		"with no room, a replica stops first":    {[]edit{amidMove(of(0, 1, 2, 3)), unplaced(3)}, "[0 1 3] [{2 false false}]", ""},
		"but not the only one":                   {[]edit{amidMove(of(0, 1, 3)), instances(2), unplaced(3)}, "[0 1 3] []", ""},
		"and not a second":                       {[]edit{amidMove(of(0, 1, 3), two), unplaced(3)}, "[0 1 3] [{2 false false}]", ""},
		"the primary is last":                    {[]edit{amidMove(of(0, 3, 4, 5))}, "[0 3 4 5] []", "Switchover shop-0 shop-3"},
		"and keeps to the windows":               {[]edit{amidMove(of(0, 3, 4, 5)), windows("Sat 01:00-02:00")}, "[0 3 4 5] []", ""},
		"its volume is the one that is kept":     {[]edit{amidMove(of(0, 3, 4, 5)), handOver(3), reports(3, protocol.InstanceStatus{CaughtUp: []string{"shop-4", "shop-5"}})}, "[3 4 5] [{0 false true}]", ""},
		"a drain prefers a member that stays":    {[]edit{amidMove(of(0, 1, 3)), func(o *Observed) { o.Pods[0].Spec.NodeName, o.Cordoned = "a", map[string]bool{"a": true} }}, "[0 1 3 4] []", "Switchover shop-0 shop-3"},
		"a StatefulSet with pods is never used":  {[]edit{amidMove(of(0, 1, 2)), func(o *Observed) { o.StatefulSet.Spec.Replicas = new(int32(3)) }}, "[0 1 2] []", "ReplaceStatefulSet shop"},
		"nor deleted while it has one":           {[]edit{amidMove(of(0, 1, 2)), func(o *Observed) { o.Pods[1].OwnerReferences = nil }}, "[0 1 2] []", "DetachPod shop-1"},
	} {
		t.Run(name, func(t *testing.T) {
			state := StateOf(observed(test.edits...))
			next := state.nextPins().Move
			require.Equal(t, test.next, fmt.Sprint(next.Members, next.Former))
			require.Equal(t, test.step, stepOf(state.observed))
		})
	}
}

func TestAnotherEditInTheMiddleGivesAMoveAnotherAim(t *testing.T) {
	for wanted, first := range map[string]int{"1Gi": 3, "2Gi": 0, "512Mi": 6} {
		require.Equal(t, first, StateOf(observed(amidMove([]int{0, 1, 3}), size(wanted))).nextPins().Move.To.First, wanted)
	}
}

func TestAMoveNeverGivesAStatefulSetFewerPodsThanItHas(t *testing.T) {
	stale := observed(amidMove([]int{0, 1, 2, 3}), func(o *Observed) { o.StatefulSet.Spec.Replicas = new(int32(3)) })
	require.Equal(t, 3, factsOf(t, stale).Replicas)
	ended := func(o *Observed) { delete(o.configMaps["shop-pins"].Data, "move") }
	require.Empty(t, stepOf(observed(amidMove([]int{0, 1, 2}), ended)), "it would stop a pod that it adopts")
}

func TestAPodThatLeavesHasItsOwnVolumesAndNotThoseOfTheTemplate(t *testing.T) {
	state := StateOf(observed(amidMove([]int{0, 1, 3}), pin("layout", `{"data": {"size": "2Gi"}, "wal": {"size": "1Gi"}}`), func(o *Observed) {
		o.StatefulSet.Spec.Template.Spec.Containers = []corev1.Container{{Name: "postgres"}}
	}))
	old, next := state.move(state.Pins).Pod(1), state.move(state.Pins).Pod(3)
	require.Equal(t, "pgsteady-wal-shop-1", old.Spec.Volumes[1].PersistentVolumeClaim.ClaimName)
	require.Equal(t, []corev1.VolumeMount{{Name: "pgsteady-wal", MountPath: protocol.WALDir}}, old.Spec.Containers[0].VolumeMounts)
	require.Len(t, next.Spec.Volumes, 1)
	require.Empty(t, next.Spec.Containers[0].VolumeMounts)
	require.Equal(t, "current", next.Labels[appsv1.StatefulSetRevisionLabel])
}

func TestMembersAreFoundAgainAfterManyMovesAndTheLossOfThePins(t *testing.T) {
	o := observed(successor, noClaims, claim(20, "1Gi", "1Gi"), claim(40, "1Gi", "1Gi"), claim(41, "1Gi", "1Gi"), claim(500, "1Gi", "1Gi"))
	require.Equal(t, 41+members.Most, pins.LimitAmong(o.Claims), "the last is somebody's copy")
	delete(o.Claims, 500)
	delete(o.configMaps, "shop-pins")
	o.StatefulSet, o.Pods = nil, nil
	require.Equal(t, []int{40, 41, 42}, factsOf(t, o).Ordinals)
}
