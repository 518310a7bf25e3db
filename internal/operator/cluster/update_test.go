package cluster

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// inWave is a ready cluster with the image "pinned", in a PostgresUpdate that names this one.
func inWave(image string) edit {
	return func(o *Observed) {
		templateImage("pinned")(o)
		says(v1.ConditionReady, v1.ReasonReady)(o)
		o.Assignment = update.Assignment{By: "fleet", Timeout: "30m", Target: update.Target{Images: map[string]string{"17": image}}}
	}
}

func says(condition, reason string) edit {
	return func(o *Observed) {
		ready := metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, LastTransitionTime: metav1.NewTime(o.Now)}
		if o.Resource.Status.Conditions = []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue}}; condition != v1.ConditionReady {
			o.Resource.Status.Conditions = append(o.Resource.Status.Conditions, ready)
		}
	}
}

func turnGiven(o *Observed) { o.Assignment.HasTurn = true }

func updateDeleted(o *Observed) { o.Assignment = update.Assignment{} }

// pinsStored stores what a pass would, with the template held back as by a check of the image.
func pinsStored(o *Observed) {
	next := StateOf(o).nextPins()
	pin("image", next.Image)(o)
	pin("resolved", protocol.Encode(next.Resolved))(o)
	pin("update", protocol.Encode(&next.Update))(o)
}

// passed also renders the pinned image. The revision is named after it.
func passed(o *Observed) {
	pinsStored(o)
	if image := o.configMaps["shop-pins"].Data["image"]; image != pins.DatabaseImage(&o.StatefulSet.Spec.Template.Spec) {
		templateImage(image)(o)
		o.StatefulSet.Annotations = map[string]string{pins.CopyAnnotation: protocol.Encode(&o.configMaps["shop-pins"].Data)}
		template(strings.Replace(image, "pinned", "current", 1))(o)
	}
	review(o)
}

// failsAs has a member be unready for a while, in a state of its container.
func failsAs(ordinal int, since time.Duration, state corev1.ContainerState) edit {
	return func(o *Observed) {
		podStatus(ordinal, corev1.PodStatus{
			Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(o.Now.Add(-since))}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "postgres", State: state}},
		})(o)
		if state.Waiting == nil {
			annotate(ordinal, protocol.VolumeAnnotation, protocol.VolumeReport{Started: true})(o)
		}
	}
}

func together(edits ...edit) edit {
	return func(o *Observed) {
		for _, apply := range edits {
			apply(o)
		}
	}
}

var (
	notPulled = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
	crashed   = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
	hangs     = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
)

func TestATurnEndsOnTheNewImageOrBackOnTheOld(t *testing.T) {
	const open, closed = "Mon 11:00-13:00", "Tue 11:00-13:00"
	begun := together(inWave("new"), turnGiven, passed, passed)
	first := together(begun, replaced(2))
	broken := together(first, failsAs(2, time.Minute, notPulled))
	held := together(inWave("pinned"), template("rules"))
	alone := together(instances(1), pin("members", "1"), noPod(1), noPod(2))
	noServer := reports(2, protocol.InstanceStatus{PostgresError: "FATAL: no"})
	ownImage := func(o *Observed) { o.Resource.Spec.Image = "own" }
	respecified := func(o *Observed) { o.Resource.Generation++ }
	for name, test := range map[string]struct {
		edits []edit
		// want is the phase, the pinned image and the step, after two more passes.
		want string
	}{
		"no turn":                    {[]edit{inWave("new")}, "- pinned"},
		"a turn":                     {[]edit{inWave("new"), turnGiven}, "Updating new ReplacePod shop-2"},
		"nothing to do":              {[]edit{inWave("pinned"), turnGiven}, "- pinned"},
		"in a window":                {[]edit{inWave("new"), turnGiven, windows(open)}, "Updating new ReplacePod shop-2"},
		"outside the windows":        {[]edit{inWave("new"), turnGiven, windows(closed)}, "- pinned"},
		"a member that has gone":     {[]edit{inWave("new"), turnGiven, noPod(2)}, "- pinned"},
		"Manual":                     {[]edit{inWave("new"), turnGiven, manual}, "- pinned"},
		"its own image":              {[]edit{inWave("new"), turnGiven, ownImage}, "- pinned"},
		"a major upgrade":            {[]edit{inWave("new"), turnGiven, version("18")}, "- pinned"},
		"the next replica":           {[]edit{first}, "Updating new ReplacePod shop-1"},
		"a window that closes":       {[]edit{windows("Mon 11:00-12:01"), first, later(10 * time.Minute)}, "Updating new ReplacePod shop-1"},
		"a deleted PostgresUpdate":   {[]edit{first, updateDeleted}, "Updating new ReplacePod shop-1"},
		"a lost status":              {[]edit{first, successor}, "Updating new ReplacePod shop-1"},
		"an operator that was away":  {[]edit{first, later(time.Hour)}, "Updating new ReplacePod shop-1"},
		"all members":                {[]edit{begun, replaced(0, 1, 2)}, "Updated new"},
		"all but one that starts":    {[]edit{begun, replaced(0, 1, 2), failsAs(2, time.Second, hangs)}, "Updating new"},
		"new rules after that":       {[]edit{begun, replaced(0, 1, 2), passed, updateDeleted, template("rules")}, "Updated new"},
		"a slow pull":                {[]edit{first, failsAs(2, time.Second, notPulled)}, "Updating new Wait shop-1"},
		"an image that is not there": {[]edit{broken}, "Failed pinned ReplacePod shop-2"},
		"a container that crashes":   {[]edit{first, failsAs(2, time.Minute, crashed)}, "Failed pinned ReplacePod shop-2"},
		"a server that crashes":      {[]edit{first, failsAs(2, time.Minute, hangs), noServer}, "Failed pinned ReplacePod shop-2"},
		"a member that hangs":        {[]edit{first, failsAs(2, time.Minute, hangs)}, "Updating new Wait shop-1"},
		"until the timeout":          {[]edit{first, failsAs(2, time.Minute, hangs), later(31 * time.Minute)}, "Failed pinned ReplacePod shop-2"},
		"an old pod that crashes":    {[]edit{first, failsAs(1, time.Minute, crashed)}, "Updating new ReplacePod shop-1"},
		"a pod that is refused":      {[]edit{begun, noPod(2), says(v1.ConditionReconciling, v1.ReasonPodRefused), later(time.Minute)}, "Failed pinned"},
		"a stall":                    {[]edit{inWave("new"), turnGiven, passed, says(v1.ConditionStalled, "ImageRefused")}, "Failed pinned"},
		"a refused edit":             {[]edit{first, respecified, says(v1.ConditionStalled, v1.ReasonInvalidSpec), seenEdit}, "Updating new ReplacePod shop-1"},
		"a cluster of one":           {[]edit{alone, begun, replaced(0), failsAs(0, time.Minute, notPulled)}, "Failed pinned ReplacePod shop-0"},
		"one that crashes":           {[]edit{alone, begun, replaced(0), failsAs(0, time.Minute, crashed)}, "Failed pinned ReplacePod shop-0"},
		"the same turn again":        {[]edit{broken, passed, replaced(2), serves(2)}, "Failed pinned"},
		"another image":              {[]edit{broken, passed, replaced(2), serves(2), inWave("newer"), turnGiven}, "Updating newer ReplacePod shop-2"},
		"hibernation on the way":     {[]edit{first, hibernated}, "Withdrawn pinned"},
		"Manual on the way":          {[]edit{first, manual}, "Withdrawn pinned"},
		"and Automatic again":        {[]edit{first, manual, passed, updateDeleted, automatic}, "Withdrawn pinned ReplacePod shop-2"},

		"a held restart in a window": {[]edit{held, windows(open)}, "- pinned"},
		"and in no wave":             {[]edit{held, windows(open), updateDeleted}, "- pinned ReplacePod shop-2"},
		"and Manual":                 {[]edit{held, windows(open), manual}, "- pinned ReplacePod shop-2"},
		"a held restart in its turn": {[]edit{held, turnGiven}, "Updating pinned ReplacePod shop-2"},
		"that is through":            {[]edit{held, turnGiven, passed, replaced(0, 1, 2)}, "Updated pinned"},
		"a request out of turn":      {[]edit{held, requested}, "- pinned ReplacePod shop-2"},
		"an edit out of turn":        {[]edit{held, edited("edit")}, "- pinned ReplacePod shop-2"},
		"a held restart that fails":  {[]edit{held, windows(open), turnGiven, passed, replaced(2), failsAs(2, time.Minute, crashed)}, "Failed pinned"},
		"a failure beside one":       {[]edit{template("rules"), broken, passed, replaced(2), serves(2)}, "Failed pinned"},
	} {
		t.Run(name, func(t *testing.T) {
			o := observed(append(test.edits, passed, passed)...)
			stored := StateOf(o).Pins
			require.Equal(t, test.want, strings.TrimSpace(string(cmp.Or(stored.Update.Phase, "-"))+" "+stored.Image+" "+stepOf(o)))
		})
	}
}

func automatic(o *Observed) { o.Resource.Spec.Rollout.Policy = "" }

func seenEdit(o *Observed) {
	for at := range o.Resource.Status.Conditions {
		o.Resource.Status.Conditions[at].ObservedGeneration = o.Resource.Generation
	}
}

func serves(ordinal int) edit {
	return podStatus(ordinal, corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}})
}

func TestATurnWaitsForItsImageToReachTheTemplate(t *testing.T) {
	for name, edits := range map[string][]edit{"up to date": {}, "with a held restart": {template("rules")}} {
		o := observed(append(edits, inWave("new"), turnGiven, pinsStored, pinsStored, pinsStored)...)
		require.Equal(t, pins.Updating, StateOf(o).Pins.Update.Phase, name)
		require.Empty(t, stepOf(o), name)
		require.Equal(t, 30*time.Minute, StateOf(o).update().Wait(), name)
	}
}

func TestAFailedTurnPinsTheFormerDigestAgain(t *testing.T) {
	o := observed(inWave("db:new"), allRun("db:17", "db@"+digestA), learnt, turnGiven, passed, passed, allRun("db:new", "db@"+digestB), passed)
	require.Equal(t, digestB, StateOf(o).Pins.Resolved.Digest)
	together(replaced(2), failsAs(2, time.Minute, crashed), passed)(o)
	stored := StateOf(o).Pins
	require.Equal(t, "db:17@"+digestA, stored.Image+"@"+stored.Resolved.Digest)
	require.Contains(t, stored.Update.Failure, "shop-2 has a container that ended (exit code 1")
}

func TestOnlyAHeldRestartPutsAClusterBehind(t *testing.T) {
	require.True(t, StateOf(observed(template("rules"))).update().Standing().IsPending)
	require.False(t, StateOf(observed(edited("edit"))).update().Standing().IsPending, "or each edit would start its wave's soak again")
}
