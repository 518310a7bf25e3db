package backups

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/jobs"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// Drill is all that the next drill depends on. Its Job is rendered from the moment that it is due until its outcome is in the status.
type Drill struct {
	// Spec is nil for a cluster without drills, and Status for one that has not reported on backups.
	Spec   *v1.Drill
	Status *v1.BackupStatus
	Jobs   jobs.Jobs
	Now    time.Time
}

func (d Drill) last() v1.DrillStatus { return *cmp.Or(d.Status.Drill, &v1.DrillStatus{}) }

func (d Drill) digest() string { return protocol.Digest(protocol.Encode(d.Spec)) }

func (d Drill) isPossible() bool { return d.Spec != nil && d.Status != nil && d.Status.Last != nil }

// Wait is the time until the schedule next fires. It is not positive if that has passed, or if there is no drill.
func (d Drill) Wait() time.Duration {
	if !d.isPossible() {
		return 0
	}
	return pgbackrest.NextRun(d.Spec.Schedule, d.last().Finished.Time).Sub(d.Now)
}

// Attempt names the drill that is due, or is "".
func (d Drill) Attempt() string {
	if !d.isPossible() || d.last().Spec == d.digest() && d.Wait() > 0 {
		return ""
	}
	return protocol.Digest(d.digest() + d.last().Finished.UTC().Format(time.RFC3339))
}

// Outcome is that of the last drill that has ended, or nil.
func (d Drill) Outcome() *v1.DrillStatus {
	if !d.isPossible() {
		return nil
	}
	job := d.Jobs.Find("drill", d.Attempt())
	if !job.Succeeded && !job.Failed {
		return d.Status.Drill
	}
	outcome := &v1.DrillStatus{Spec: d.digest(), Started: job.Started, Finished: metav1.NewTime(d.Now), LastPassed: d.last().LastPassed}
	if job.Failed {
		outcome.Failure = job.Problem
		return outcome
	}
	result := protocol.DecodeOrZero[protocol.DrillResult](job.Outcome)
	outcome.Backup, outcome.RestoreSeconds, outcome.LastCommit, outcome.LastPassed = result.Backup, result.RestoreSeconds, timeOrNil(result.LastCommit), &outcome.Finished
	return outcome
}
