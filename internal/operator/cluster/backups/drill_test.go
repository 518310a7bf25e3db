package backups

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/jobs"
)

func end(d *Drill, outcome batchv1.JobConditionType) {
	d.Jobs.Live = map[string]*batchv1.Job{"job": {
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"pgsteady.io/component": "drill", jobs.AttemptLabel: d.Attempt()}},
		Status:     batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: outcome, Status: corev1.ConditionTrue, Message: "the cause"}}},
	}}
	d.Status.Drill = d.Outcome()
}

func TestADrillRunsAtOnceThenOnItsScheduleAndAfterAnEdit(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	d := &Drill{Spec: &v1.Drill{Schedule: "0 4 * * *"}, Status: &v1.BackupStatus{}, Now: noon}
	require.Empty(t, d.Attempt(), "there is no backup yet")
	d.Status.Last = &v1.StoredBackup{}
	first := d.Attempt()
	require.NotEmpty(t, first)
	require.Nil(t, d.Outcome())

	end(d, batchv1.JobComplete)
	require.Empty(t, d.Attempt())
	require.Equal(t, 16*time.Hour, d.Wait())

	d.Now = noon.Add(16 * time.Hour)
	require.NotContains(t, []string{"", first}, d.Attempt())
	require.Equal(t, noon, d.Outcome().Finished.Time, "the last drill's Job says nothing of this one")
	end(d, batchv1.JobFailed)
	require.Equal(t, "the cause", d.Status.Drill.Failure)
	require.Equal(t, noon, d.Status.Drill.LastPassed.Time)
	require.Empty(t, d.Attempt())

	d.Spec.Check = &v1.DrillCheck{Query: "SELECT true"}
	require.NotEmpty(t, d.Attempt())
}

func TestABackupHasExpiredUnlessItsFullBackupIsKept(t *testing.T) {
	status := &v1.BackupStatus{Oldest: "03F", Kept: []string{"01F"}}
	for label, want := range map[string]bool{"01F": false, "01F_02I": false, "02F": true, "02F_04I": true, "03F": false, "03F_04I": false} {
		require.Equal(t, want, HasExpired(label, status), label)
	}
	require.False(t, HasExpired("02F", nil))
}
