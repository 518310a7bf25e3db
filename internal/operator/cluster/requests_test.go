package cluster

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/source"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func since(moment string) edit {
	return func(o *Observed) { o.configMaps["shop-patroni-leader"].Annotations["acquireTime"] = moment }
}

func asked(text string) edit {
	return func(o *Observed) { o.Resource.Annotations = map[string]string{SwitchoverAnnotation: text} }
}

func TestASwitchoverRequestEndsWithTheTermThatItNames(t *testing.T) {
	request := asked(`{"from": "shop-0", "since": "noon", "to": "shop-2"}`)
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"in that term":            {[]edit{since("noon"), request}, "Switchover shop-0 shop-2"},
		"to any replica":          {[]edit{since("noon"), asked(`{"from": "shop-0", "since": "noon"}`)}, "Switchover shop-0 shop-1"},
		"once it is met":          {[]edit{request, handOver(2), since("one")}, ""},
		"after a failover":        {[]edit{request, handOver(1), since("one")}, ""},
		"after a failover back":   {[]edit{request, since("two")}, ""},
		"while nobody leads":      {[]edit{request, noLeader}, ""},
		"one that names no term":  {[]edit{asked(`{"from": "shop-0"}`)}, ""},
		"one that cannot be read": {[]edit{since("noon"), asked("shop-1")}, ""},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, test.want, stepOf(observed(test.edits...))) })
	}
}

func TestWhatCannotHappenIsRefusedWithItsCause(t *testing.T) {
	stalled := func(reason string) edit {
		return func(o *Observed) {
			o.Resource.Status.Conditions = []metav1.Condition{{Type: v1.ConditionStalled, Status: metav1.ConditionTrue, Reason: reason, Message: "why"}}
		}
	}
	const full, invalid = "it is stalled (DiskFull): why", "it is stalled (InvalidSpec): why"
	for name, test := range map[string]struct {
		edit                        edit
		switchover, restart, backup string
	}{
		"at rest":          {func(*Observed) {}, "", "", ""},
		"no primary":       {noLeader, "no member is the primary", "", ""},
		"hibernated":       {hibernated, "it is hibernated", "it is hibernated", "it is hibernated"},
		"a full disk":      {stalled("DiskFull"), full, full, ""},
		"a bad spec":       {stalled("InvalidSpec"), "", invalid, invalid},
		"a corrected spec": {func(o *Observed) { stalled("InvalidSpec")(o); o.Resource.Generation++ }, "", "", ""},
		"a bad repository": {stalled("InvalidBackup"), "", "", "it is stalled (InvalidBackup): why"},
		"a bad edit": {func(o *Observed) {
			stalled("InvalidSpec")(o)
			reports(0, protocol.InstanceStatus{Backups: &protocol.BackupStatus{}})(o)
			o.Resource.Spec.Backup, o.Resource.Status.Rollout.AppliedSpec = nil, `{"backup": {}}`
		}, "", "", ""},
		"an applied spec that is bad now": {func(o *Observed) {
			stalled("InvalidSpec")(o)
			applied, _ := json.Marshal(o.Resource.Spec)
			o.Resource.Status.Rollout.AppliedSpec = string(applied)
		}, "", invalid, invalid},
		"a last good one": {func(o *Observed) {
			stalled("InvalidBackup")(o)
			reports(0, protocol.InstanceStatus{Backups: &protocol.BackupStatus{}})(o)
		}, "", "", ""},
		"a standby":         {pin("standby", string(source.Following)), "", "", "it is a standby, which takes no backups"},
		"no StatefulSet":    {func(o *Observed) { o.StatefulSet = nil }, "it has no members yet", "it has no members yet", ""},
		"no backup in spec": {func(o *Observed) { o.Resource.Spec.Backup = nil }, "", "", "it has no spec.backup"},
	} {
		t.Run(name, func(t *testing.T) {
			o := observed(since("noon"), func(o *Observed) { o.Resource.Spec.Backup = &v1.Backup{} }, test.edit)
			var got []string
			for _, err := range []error{StateOf(o).CanSwitchOver(""), StateOf(o).CanRestart(), StateOf(o).CanBackUp()} {
				if got = append(got, ""); err != nil {
					got[len(got)-1] = err.Error()
				}
			}
			require.Equal(t, []string{test.switchover, test.restart, test.backup}, got)
		})
	}
}
