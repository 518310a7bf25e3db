package cluster

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func fenceAsked(ordinal int) edit {
	return func(o *Observed) {
		metav1.SetMetaDataAnnotation(&o.Resource.ObjectMeta, FenceAnnotation(memberName(ordinal)), FenceValue)
	}
}

// fenced is a fence of which the members have been told.
func fenced(ordinal int) edit {
	return func(o *Observed) {
		fenceAsked(ordinal)(o)
		o.configMaps["shop-members"].Data[protocol.FencedKey] += " " + memberName(ordinal)
	}
}

func reinitAsked(ordinal int) edit {
	return func(o *Observed) {
		o.Pods[ordinal].UID = "pod"
		metav1.SetMetaDataAnnotation(&o.Resource.ObjectMeta, ReinitAnnotation, protocol.Encode(&Reinit{ID: "one", Member: memberName(ordinal), Pod: "pod", Until: now.Unix() + 60}))
	}
}

func TestAFenceAndAReinitRefuseWhatCouldLoseData(t *testing.T) {
	replication := func(synchronous int32, strict bool) edit {
		return func(o *Observed) {
			o.Resource.Spec.Replication = v1.Replication{Synchronous: &synchronous, Strict: strict}
		}
	}
	onlyOneCaughtUp := reports(0, protocol.InstanceStatus{CaughtUp: []string{"shop-1"}})
	alone := func(o *Observed) { instances(1)(o); noPod(1)(o); noPod(2)(o) }
	const same = "the same"
	for name, test := range map[string]struct {
		edits         []edit
		member        int
		fence, reinit string
	}{
		"a replica":               {nil, 1, "", ""},
		"one that is down":        {[]edit{downFor(1, time.Minute)}, 1, "", ""},
		"the primary":             {nil, 0, "switch over first", same},
		"a primary that is down":  {[]edit{downFor(0, time.Minute)}, 0, "switch over first", same},
		"the only member":         {[]edit{alone}, 0, "the only copy of the data", same},
		"no primary":              {[]edit{noLeader}, 1, "the only copy of acknowledged commits", same},
		"the primary is down":     {[]edit{downFor(0, 0)}, 1, "the only copy of acknowledged commits", same},
		"in a switchover":         {[]edit{annotate(0, protocol.OrderAnnotation, protocol.Order{Action: protocol.Switchover})}, 1, "switching over", same},
		"the other lags":          {[]edit{replication(0, false), onlyOneCaughtUp}, 1, "a replica that lacks commits", same},
		"it is the one that lags": {[]edit{replication(0, false), onlyOneCaughtUp}, 2, "", ""},
		"the other is fenced":     {[]edit{replication(0, false), onlyOneCaughtUp, fenced(2)}, 1, "", ""},
		"votes decide":            {[]edit{onlyOneCaughtUp}, 1, "", ""},
		"strict, with a spare":    {[]edit{replication(1, true)}, 1, "", ""},
		"strict, with none":       {[]edit{replication(1, true), fenced(2)}, 1, "every commit waiting", same},
		"an earlier agent":        {[]edit{reports(1, protocol.InstanceStatus{Version: 1})}, 1, "earlier release", same},
		"hibernated":              {[]edit{hibernated}, 1, "hibernated", same},
		"the other is down":       {[]edit{downFor(2, 0)}, 1, "", "another replica does not"},
	} {
		t.Run(name, func(t *testing.T) {
			member := memberName(test.member)
			if test.reinit == same {
				test.reinit = test.fence
			}
			s := StateOf(observed(test.edits...))
			for wanted, err := range map[*string]error{&test.fence: s.CanFence(member), &test.reinit: s.CanReinit(member)} {
				require.Equal(t, *wanted == "", err == nil, err)
				require.Contains(t, fmt.Sprint(err), *wanted)
			}
			// The operator does not rely on the command for that.
			require.Equal(t, test.fence == "", StateOf(observed(append(test.edits, fenceAsked(test.member))...)).Members.IsFenced(member))
			require.Equal(t, test.reinit == "", stepOf(observed(append(test.edits, reinitAsked(test.member))...)) == "Rebuild "+member)
		})
	}
	require.ErrorContains(t, StateOf(observed()).CanFence("shop-3"), "not a member")
	require.ErrorContains(t, StateOf(observed()).CanReinit("other"), "not a member")
	both := observed(replication(1, true), fenceAsked(1), fenceAsked(2))
	require.Equal(t, []string{"shop-1"}, factsOf(t, both).Fenced, "each is judged in view of the other")
}

func TestOnlyAPersonEndsAFence(t *testing.T) {
	stopped := func(o *Observed) {
		downFor(2, time.Hour)(o)
		reports(2, protocol.InstanceStatus{Fenced: true, Stuck: true})(o)
		fenced(2)(o)
	}
	for name, test := range map[string]struct {
		edit    edit
		verdict string
	}{
		"at rest":       {func(*Observed) {}, "Stalled/Fenced"},
		"a rollout":     {edited("new"), "Stalled/Fenced"},
		"a scale-down":  {instances(2), "Stalled/Fenced"},
		"a reinit":      {reinitAsked(2), "Stalled/Fenced"},
		"no pod":        {noPod(2), "Stalled/Fenced"},
		"no primary":    {noLeader, "Reconciling/NoPrimary"},
		"a hibernation": {hibernated, "Reconciling/Hibernating"},
		"it must lead":  {waitingToStart(holding(1), holding(1), holding(2)), "Stalled/Fenced"},
	} {
		t.Run(name, func(t *testing.T) {
			o := observed(stopped, test.edit)
			s, facts := StateOf(o), factsOf(t, o)
			require.Equal(t, []string{"shop-2"}, facts.Fenced)
			require.Equal(t, 3, facts.Replicas)
			require.Contains(t, []string{"", "Wait"}, string(s.Step().Action))
			verdict := s.Verdict()
			require.Equal(t, test.verdict, verdict.Condition+"/"+verdict.Reason, verdict.Message)
		})
	}
	require.Equal(t, "shop-2 is fenced; rollouts and switchovers wait until: pgsteady fence -n data shop shop-2 --lift", StateOf(observed(stopped)).Verdict().Message)
	s := StateOf(observed(stopped, func(o *Observed) { o.Resource.Spec.Backup = &v1.Backup{} }))
	for _, err := range []error{s.CanRestart(), s.CanSwitchOver(""), s.CanRestore(), s.CanReinit("shop-2")} {
		require.ErrorContains(t, err, "shop-2 is fenced")
	}
	require.Empty(t, factsOf(t, observed(stopped, func(o *Observed) { clear(o.Resource.Annotations) })).Fenced)

	promoted := StateOf(observed(fenced(2), handOver(2)))
	require.Empty(t, promoted.Members.Fenced, "it was promoted before it heard of the fence")
	require.Equal(t, "FenceRefused", promoted.Verdict().Reason)
}

func TestTheOrderOfAReinitGoesWithItsRequest(t *testing.T) {
	ordered := annotate(1, protocol.OrderAnnotation, protocol.Order{Action: protocol.Rebuild, Request: "one"})
	require.Empty(t, StateOf(observed(reinitAsked(1), ordered)).withdrawnOrders())
	require.Empty(t, StateOf(observed(annotate(1, protocol.OrderAnnotation, protocol.Order{Action: protocol.Rebuild}))).withdrawnOrders())
	require.Len(t, StateOf(observed(ordered)).withdrawnOrders(), 1)
	require.Len(t, StateOf(observed(reinitAsked(1), ordered, func(o *Observed) { o.Now = now.Add(time.Hour) })).withdrawnOrders(), 1)
}

func TestAReinitIsMetOnce(t *testing.T) {
	s := StateOf(observed(reinitAsked(1)))
	require.Equal(t, protocol.Order{Action: protocol.Rebuild, Request: "one"}, s.orderFor(s.Step()))
	for name, test := range map[string]struct {
		edit edit
		step string
	}{
		"after an earlier one": {annotate(1, protocol.OutcomeAnnotation, protocol.Outcome{Request: "zero"}), "Rebuild"},
		"under way":            {annotate(1, protocol.OrderAnnotation, protocol.Order{Action: protocol.Rebuild, Request: "one"}), "Wait"},
		"done":                 {annotate(1, protocol.OutcomeAnnotation, protocol.Outcome{Request: "one"}), ""},
		"failed":               {annotate(1, protocol.OutcomeAnnotation, protocol.Outcome{Request: "one", Failure: "no room"}), ""},
		"expired":              {func(o *Observed) { o.Now = now.Add(time.Minute) }, ""},
		"in a later pod":       {func(o *Observed) { o.Pods[1].UID = "later" }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.step, string(StateOf(observed(reinitAsked(1), test.edit)).Step().Action))
		})
	}
}
