package waves

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/pins"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/update"
)

// edit is one thing that happens to a fleet. A pass follows each.
type edit func(*Fleet)

// fleet has a, then b and c, then d, e and f two at a time. All lack the image, and the first wave soaks for an hour.
func fleet() *Fleet {
	f := &Fleet{
		Now:    time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC), // A Monday.
		Target: update.Target{Images: map[string]string{"17": "new", "15": "older"}, Operator: "one"},
		Update: &v1.PostgresUpdate{Spec: v1.PostgresUpdateSpec{Timeout: "30m", Waves: []v1.Wave{{MaxConcurrent: 1, Soak: "1h"}, {MaxConcurrent: 1}, {MaxConcurrent: 2}}}},
	}
	for at, wave := range []int{0, 1, 1, 2, 2, 2} {
		name := string(rune('a' + at))
		f.Clusters = append(f.Clusters, Cluster{
			ClusterName: v1.ClusterName{Namespace: "data", Name: name}, Wave: wave,
			Standing: update.Standing{UID: types.UID(name), Version: 17, Image: "old", IsReady: true},
		})
	}
	return f
}

// each changes the clusters with these letters.
func each(letters string, change func(*Fleet, *Cluster)) edit {
	return func(f *Fleet) {
		for at := range f.Clusters {
			if strings.Contains(letters, f.Clusters[at].Name) {
				change(f, &f.Clusters[at])
			}
		}
	}
}

func reaches(phase pins.UpdatePhase, letters string) edit {
	return each(letters, func(f *Fleet, c *Cluster) {
		if c.Phase != pins.Updating {
			c.Attempt, _ = f.Target.Attempt(c.Standing)
		}
		if c.Phase = phase; phase == pins.Updated {
			c.Image, c.IsPending = f.Target.Images["17"], false
		}
	})
}

func done(letters string) edit { return reaches(pins.Updated, letters) }

func fails(letters string) edit { return reaches(pins.UpdateFailed, letters) }

func exempt(letters string, cause v1.BehindCause) edit {
	return each(letters, func(_ *Fleet, c *Cluster) { c.Exemption = cause })
}

func unready(letters string) edit {
	return each(letters, func(f *Fleet, c *Cluster) { c.IsReady, c.UnreadySince = false, f.Now })
}

func crashes(letters string) edit {
	return each(letters, func(_ *Fleet, c *Cluster) { c.IsReady, c.IsFailing = false, true })
}

func recovers(letters string) edit {
	return each(letters, func(_ *Fleet, c *Cluster) { c.IsReady, c.IsFailing, c.UnreadySince = true, false, time.Time{} })
}

func window(letters, text string) edit {
	return each(letters, func(_ *Fleet, c *Cluster) { c.Windows = []string{text} })
}

func after(wait time.Duration) edit { return func(f *Fleet) { f.Now = f.Now.Add(wait) } }

func image(version, name string) edit { return func(f *Fleet) { f.Target.Images[version] = name } }

func unchanged(*Fleet) {}

func paused(f *Fleet) { f.Update.Spec.Paused = true }

func lostStatus(f *Fleet) { f.Update.Status = v1.PostgresUpdateStatus{} }

func retried(f *Fleet) { f.Target.Retry += "1" }

func firstDeleted(f *Fleet) { f.Clusters = f.Clusters[1:] }

// newOperator holds a restart of every cluster.
func newOperator(f *Fleet) {
	f.Target.Operator += "+"
	each("abcdef", func(_ *Fleet, c *Cluster) { c.IsPending = true })(f)
}

func outcomeOf(t *testing.T, edits ...edit) (next Outcome) {
	f := fleet()
	for _, apply := range edits {
		apply(f)
		next = Next(*f)
		f.Update.Status = next.Status
		require.Equal(t, next, Next(*f), "a repeated pass changes nothing")
	}
	return next
}

func TestTheWavesGiveTurnsInOrder(t *testing.T) {
	soaked, halfSoaked := after(time.Hour), after(30*time.Minute)
	for name, test := range map[string]struct {
		edits []edit
		// want is the reason, and who has a turn.
		want string
	}{
		"the first wave":          {[]edit{unchanged}, "Updating a"},
		"a turn that is taken":    {[]edit{unchanged, reaches(pins.Updating, "a")}, "Updating"},
		"its soak":                {[]edit{done("a"), after(59 * time.Minute)}, "Soaking"},
		"the second wave":         {[]edit{done("a"), soaked}, "Updating b"},
		"one at a time":           {[]edit{done("a"), soaked, reaches(pins.Updating, "b")}, "Updating"},
		"the next":                {[]edit{done("a"), soaked, done("b")}, "Updating c"},
		"two at a time":           {[]edit{done("a"), soaked, done("bc")}, "Updating de"},
		"a place that gets free":  {[]edit{done("a"), soaked, done("bc"), reaches(pins.Updating, "e"), done("d")}, "Updating f"},
		"all":                     {[]edit{done("abcdef")}, "UpToDate"},
		"paused":                  {[]edit{unchanged, paused}, "Paused"},
		"a version with no image": {[]edit{each("abcdef", func(_ *Fleet, c *Cluster) { c.Version = 19 })}, "UpToDate"},
		"a name with its digest":  {[]edit{each("abcdef", func(_ *Fleet, c *Cluster) { c.Image = "new@sha256:1" })}, "UpToDate"},

		"a closed window":                {[]edit{window("a", "13:00-14:00")}, "Waiting"},
		"that opens":                     {[]edit{window("a", "13:00-14:00"), soaked}, "Updating a"},
		"and takes no other's place":     {[]edit{window("b", "Sat 13:00-14:00"), done("a"), soaked}, "Updating c"},
		"but holds the next wave":        {[]edit{window("b", "Sat 13:00-14:00"), done("ac"), soaked}, "Waiting"},
		"a turn that may have begun":     {[]edit{done("a"), soaked, unready("b")}, "Updating b"},
		"and has not":                    {[]edit{done("a"), soaked, unready("b"), after(time.Minute)}, "Updating c"},
		"a cluster that is not ready":    {[]edit{unready("a"), after(29 * time.Minute)}, "Waiting"},
		"and stays so":                   {[]edit{unready("a"), halfSoaked, soaked}, "Updating b"},
		"one that is left alone":         {[]edit{exempt("b", v1.BehindManual), done("a"), soaked}, "Updating c"},
		"one that wakes after its wave":  {[]edit{exempt("a", v1.BehindHibernated), soaked, exempt("a", ""), done("b")}, "Updating a"},
		"and holds no other for a soak":  {[]edit{exempt("a", v1.BehindHibernated), soaked, exempt("a", ""), done("ab")}, "Updating c"},
		"one of an older PostgresUpdate": {[]edit{each("b", func(_ *Fleet, c *Cluster) { c.IsOfOther = true }), done("a"), soaked}, "Updating c"},

		"a canary that opts out":         {[]edit{unchanged, exempt("a", v1.BehindOwnImage), halfSoaked}, "Soaking"},
		"a canary that is deleted":       {[]edit{unchanged, firstDeleted, halfSoaked}, "Soaking"},
		"one that joins during the soak": {[]edit{exempt("a", v1.BehindPaused), halfSoaked, exempt("a", ""), done("a"), halfSoaked}, "Soaking"},
		"a failover during the soak":     {[]edit{done("a"), halfSoaked, unready("a"), recovers("a"), halfSoaked}, "Updating b"},
		"a crash during the soak":        {[]edit{done("a"), halfSoaked, crashes("a"), recovers("a"), halfSoaked}, "Soaking"},
		"a canary that stays down":       {[]edit{done("a"), unready("a"), after(48 * time.Hour)}, "Waiting"},
		"a lost status during the soak":  {[]edit{done("a"), halfSoaked, lostStatus, halfSoaked}, "Soaking"},
		"another image":                  {[]edit{done("a"), soaked, image("17", "newer")}, "Updating a"},

		"a failure":                     {[]edit{fails("a"), soaked}, "Halted"},
		"takes the other turns back":    {[]edit{done("a"), soaked, done("bc"), fails("d")}, "Halted"},
		"outlasts the status":           {[]edit{fails("a"), lostStatus}, "Halted"},
		"outlasts the cluster":          {[]edit{fails("a"), firstDeleted, soaked}, "Halted"},
		"outlasts forged pins":          {[]edit{fails("a"), done("a"), soaked}, "Halted"},
		"outlasts the operator":         {[]edit{fails("a"), newOperator}, "Halted"},
		"outlasts another version's":    {[]edit{fails("a"), image("15", "other")}, "Halted"},
		"ends with another image":       {[]edit{fails("a"), image("17", "newer")}, "Updating a"},
		"or the former":                 {[]edit{fails("a"), image("17", "old")}, "UpToDate"},
		"or on request":                 {[]edit{fails("a"), retried}, "Updating a"},
		"held restarts":                 {[]edit{done("abcdef"), soaked, newOperator}, "Updating a"},
		"soak too":                      {[]edit{done("abcdef"), soaked, newOperator, done("a"), halfSoaked}, "Soaking"},
		"and halt":                      {[]edit{done("abcdef"), newOperator, fails("a")}, "Halted"},
		"until there is another build":  {[]edit{done("abcdef"), newOperator, fails("a"), newOperator}, "Updating a"},
		"a turn that its owner refused": {[]edit{reaches(pins.UpdateWithdrawn, "a")}, "Updating a"},
	} {
		t.Run(name, func(t *testing.T) {
			next := outcomeOf(t, test.edits...)
			got := next.Verdict.Reason + " "
			for _, turn := range next.Status.Turns {
				got += turn.Name
			}
			require.Equal(t, test.want, strings.TrimSpace(got))
			require.Equal(t, test.want == "UpToDate", next.IsComplete)
		})
	}
}

func TestEachClusterThatIsBehindHasItsCause(t *testing.T) {
	onlyRestart := each("f", func(_ *Fleet, c *Cluster) { c.Image, c.IsPending = "new", true })
	next := outcomeOf(t, done("a"), exempt("b", v1.BehindManual), window("c", "Sat 01:00-02:00"), unready("d"), onlyRestart)
	var got []string
	for _, behind := range next.Status.Behind {
		got = append(got, behind.Name+" "+string(behind.Cause)+" "+cmp.Or(behind.Lacks, "restart"))
	}
	require.Equal(t, []string{"b Manual new", "c Window new", "d Recovering new", "e Queued new", "f Queued restart"}, got)
	require.Equal(t, [2]int32{1, 6}, [2]int32{next.Status.UpToDate, next.Status.Clusters})
}

func TestAPassComesWhenAClockRunsOut(t *testing.T) {
	for want, edits := range map[time.Duration][]edit{
		time.Hour:        {done("a")},
		3 * time.Hour:    {window("a", "15:00-16:00")},
		30 * time.Minute: {unready("a")},
		time.Minute:      {unchanged},
		0:                {done("abcdef"), after(time.Hour)},
	} {
		require.Equal(t, want, outcomeOf(t, edits...).Verdict.Recheck)
	}
}
