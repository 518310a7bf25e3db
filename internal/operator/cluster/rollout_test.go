package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// template is a new revision, as new rules bring one.
func template(revision string) edit {
	return func(o *Observed) { o.StatefulSet.Status.UpdateRevision = revision }
}

// supersede and review store what a pass would.
func supersede(o *Observed) { o.Resource.Status.Rollout = StateOf(o).Rollout.Superseded().Status }

func review(o *Observed) { o.Resource.Status.Rollout = StateOf(o).Rollout.Reviewed(false).Status }

// edited is a new revision that the spec asked for.
func edited(revision string) edit {
	return func(o *Observed) { supersede(o); template(revision)(o); review(o) }
}

func replaced(ordinals ...int) edit {
	return func(o *Observed) {
		for _, ordinal := range ordinals {
			o.Pods[ordinal].Labels[appsv1.StatefulSetRevisionLabel] = o.StatefulSet.Status.UpdateRevision
			o.Pods[ordinal].Annotations[rollout.RestartAnnotation] = o.StatefulSet.Spec.Template.Annotations[rollout.RestartAnnotation]
		}
		review(o)
	}
}

func manual(o *Observed) { o.Resource.Spec.Rollout.Policy = v1.RolloutManual }

func requested(o *Observed) {
	o.StatefulSet.Spec.Template.Annotations = map[string]string{rollout.RestartAnnotation: "noon"}
	template("requested")(o)
}

func windows(texts ...string) edit {
	return func(o *Observed) { o.Resource.Spec.Rollout.Windows = texts }
}

func later(by time.Duration) edit {
	return func(o *Observed) { review(o); o.Now = o.Now.Add(by) }
}

func unseen(o *Observed) { o.StatefulSet.Generation++ }

func pending(ordinal int, name, from, to string) edit {
	return func(o *Observed) {
		status := o.Pods[ordinal].Annotations["status"]
		o.Resource.Status.Rollout.Edited = append(o.Resource.Status.Rollout.Edited, name)
		o.Pods[ordinal].Annotations["status"] = `{"pending_restart_reason": {"` + name + `": {"old_value": "` + from + `", "new_value": "` + to + `"}}, ` + status[1:]
	}
}

func TestARestartGoesAheadOnlyIfSomeoneAskedForIt(t *testing.T) {
	const open, closed = "Mon 11:00-13:00", "Tue 11:00-13:00"
	buffers, neverStarts := pending(1, "shared_buffers", "1", "2"), podStatus(2, corev1.PodStatus{})
	restarts := func(o *Observed) {
		o.Pods[0].Status, o.Pods[0].Annotations[protocol.VolumeAnnotation] = corev1.PodStatus{}, `{"started": true}`
	}
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"new rules":                             {[]edit{template("new")}, ""},
		"an edit":                               {[]edit{edited("new")}, "ReplacePod shop-2"},
		"an edit after new rules":               {[]edit{template("new"), edited("newer")}, "ReplacePod shop-2"},
		"an edit that Kubernetes has not seen":  {[]edit{edited("new"), unseen}, ""},
		"an edit outside the windows":           {[]edit{windows(closed), edited("new")}, "ReplacePod shop-2"},
		"new rules after a finished edit":       {[]edit{edited("new"), replaced(0, 1, 2), template("newer")}, ""},
		"new rules during one":                  {[]edit{edited("new"), replaced(2), template("newer")}, "ReplacePod shop-1"},
		"new rules after a reverted one":        {[]edit{edited("new"), edited("current"), template("newer")}, ""},
		"a pod that cannot start":               {[]edit{edited("new"), replaced(2), neverStarts}, "Wait shop-1"},
		"and a primary that restarts meanwhile": {[]edit{edited("new"), replaced(2), neverStarts, restarts}, "Wait shop-1"},
		"and its revert":                        {[]edit{edited("new"), replaced(2), neverStarts, edited("current")}, "ReplacePod shop-2"},

		"a closed window":                   {[]edit{windows(closed), template("new")}, ""},
		"an open one":                       {[]edit{windows(closed, open), template("new")}, "ReplacePod shop-2"},
		"one that closes during a rollout":  {[]edit{windows(open), template("new"), replaced(2), later(2 * time.Hour)}, "ReplacePod shop-1"},
		"one that was open with no need":    {[]edit{windows(open), later(2 * time.Hour), template("new")}, ""},
		"a request":                         {[]edit{requested}, "ReplacePod shop-2"},
		"new rules after a granted request": {[]edit{requested, replaced(2), replaced(0, 1), template("new")}, ""},

		"a parameter":              {[]edit{buffers}, "Restart shop-1"},
		"a parameter of new rules": {[]edit{buffers, func(o *Observed) { o.Resource.Status.Rollout.Edited = []string{"work_mem"} }}, ""},
		"a lowered limit":          {[]edit{pending(0, "max_connections", "100", "50"), pending(1, "max_connections", "100", "50")}, "Restart shop-0"},
		"Manual, and an edit":      {[]edit{manual, edited("new")}, ""},
		"Manual, and a parameter":  {[]edit{manual, buffers}, ""},
		"Manual, and a request":    {[]edit{manual, edited("new"), requested}, "ReplacePod shop-2"},
		"Manual, and a window":     {[]edit{manual, buffers, windows(open)}, "Restart shop-1"},
		"hibernation, and an edit": {[]edit{edited("new"), hibernated}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := observed(test.edits...)
			review(o)
			require.Equal(t, test.want, stepOf(o))
		})
	}
}

func TestAHeldRestartSaysWhatReleasesIt(t *testing.T) {
	const command = "you run: kubectl rollout restart -n data statefulset/shop"
	for ending, test := range map[string]struct {
		edits []edit
		wait  time.Duration
	}{
		"shop-1, shop-2": {[]edit{edited("new"), windows("Tue 01:00-02:00")}, 0},
		"the spec did not ask for that, so it is held until " + command: {[]edit{template("new")}, 0},
		"held by spec.rollout.policy until the window at Tue 01:00 UTC, or " + command: {
			[]edit{manual, windows("Sat 01:00-02:00", "Tue 01:00-02:00"), edited("new")}, 13 * time.Hour,
		},
	} {
		_, message, wait := StateOf(observed(test.edits...)).restartPending()
		require.Regexp(t, ending+"$", message)
		require.Equal(t, test.wait, wait)
	}
}
