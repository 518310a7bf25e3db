package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pgconfig"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

func proposed(o *Observed) { o.configMaps["shop-members"].Data[protocol.SettingsKey] = "new" }

func tried(settings, problem string, ordinals ...int) edit {
	return func(o *Observed) {
		for _, ordinal := range ordinals {
			posted := protocol.StatusIn(o.Pods[ordinal].Annotations)
			posted.SettingsCheck = protocol.SettingsCheck{Digest: protocol.Digest(settings), Problem: problem}
			reports(ordinal, posted)(o)
		}
	}
}

func configured(ago time.Duration) edit {
	return func(o *Observed) {
		o.configMaps["shop-patroni-config"] = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Annotations: map[string]string{pgconfig.InEffectAnnotation: "old"},
			ManagedFields: []metav1.ManagedFieldsEntry{
				{Manager: "Patroni", Operation: metav1.ManagedFieldsOperationUpdate, Time: new(metav1.NewTime(now))},
				{Manager: engine.FieldManager, Operation: metav1.ManagedFieldsOperationApply, Time: new(metav1.NewTime(now.Add(-ago)))},
			},
		}}
	}
}

func TestSettingsAreAcceptedOnceEveryServingMemberHasTriedThem(t *testing.T) {
	down := func(ordinal int) edit { return podStatus(ordinal, corev1.PodStatus{}) }
	for name, test := range map[string]struct {
		edits              []edit
		inEffect, accepted string
	}{
		"none has":                   {nil, "old", ""},
		"all have":                   {[]edit{tried("new", "", 0, 1, 2)}, "old", "new"},
		"one has not":                {[]edit{tried("new", "", 0, 1)}, "old", ""},
		"that one is down":           {[]edit{tried("new", "", 0, 1), down(2)}, "old", "new"},
		"all are down":               {[]edit{down(0), down(1), down(2)}, "old", ""},
		"one rejects them":           {[]edit{tried("new", "", 0, 1), tried("new", "bad", 2)}, "old", ""},
		"they passed other settings": {[]edit{tried("other", "", 0, 1, 2)}, "old", ""},
		"nobody may start":           {[]edit{waitingToStart(), tried("new", "", 0, 1, 2)}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			facts, err := StateOf(observed(append(test.edits, proposed, configured(time.Hour))...)).Facts()
			require.NoError(t, err)
			require.Equal(t, [2]string{test.inEffect, test.accepted}, [2]string{facts.SettingsInEffect, facts.SettingsAccepted})
		})
	}
}

func TestARolloutWaitsForSettingsSoThatOneRestartBringsBoth(t *testing.T) {
	for name, test := range map[string]struct {
		edits []edit
		step  string
		look  time.Duration
	}{
		"being checked":     {[]edit{proposed}, "Wait shop-2", 0},
		"rejected":          {[]edit{proposed, tried("new", "bad", 1)}, "ReplacePod shop-2", 0},
		"just written":      {[]edit{configured(time.Second)}, "Wait shop-2", pgconfig.SettleTime - time.Second},
		"read by now":       {[]edit{configured(pgconfig.SettleTime)}, "ReplacePod shop-2", 0},
		"by a clock astray": {[]edit{configured(-time.Hour)}, "ReplacePod shop-2", 0},
	} {
		t.Run(name, func(t *testing.T) {
			o := observed(append(test.edits, edited("new"))...)
			require.Equal(t, test.step, stepOf(o))
			require.Equal(t, test.look, StateOf(o).nextLook())
		})
	}
}

func TestACheckThatCouldNotRunRejectsNothingAndHoldsNoRollout(t *testing.T) {
	for name, failed := range map[string]edit{
		"this agent":   reports(1, protocol.InstanceStatus{SettingsCheck: protocol.SettingsCheck{Retrying: true}}),
		"an older one": tried("new", pgconfig.NotChecked, 1),
	} {
		o := observed(proposed, tried("new", "", 0, 2), failed)
		require.False(t, StateOf(o).Settings.Accepted, name)
		require.Equal(t, engine.Reconciling("Reloading", "shop-1 could not try the settings, and tries again; its log says why"), StateOf(o).Verdict(), name)
		require.Equal(t, "ReplacePod shop-2", stepOf(observed(proposed, failed, edited("new"))), name)
	}
}
