package overview

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

func TestBackupsAndCertificatesThatNeedAttention(t *testing.T) {
	now := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	at := func(hours int) metav1.Time { return metav1.NewTime(now.Add(time.Duration(hours) * time.Hour)) }
	away := func(name string) metav1.Condition {
		return metav1.Condition{Type: name, Status: metav1.ConditionFalse, Reason: "Away", Message: "no answer"}
	}
	resource := &v1.Postgres{
		ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "shop"},
		Spec:       v1.PostgresSpec{Instances: 1, Backup: &v1.Backup{}},
		Status: v1.PostgresStatus{
			Progress: v1.Progress{Conditions: []metav1.Condition{
				{Type: v1.ConditionReady, Status: metav1.ConditionTrue, Reason: "Ready", Message: "fine"}, away(v1.ConditionArchiving), away(v1.ConditionBackedUp),
			}},
			Backup: &v1.BackupStatus{
				Last: &v1.StoredBackup{Label: "L", Type: "full", Size: 3 << 29, Finished: at(-11)}, RecoverableFrom: new(at(-11)), RecoverableUntil: new(at(-1)),
			},
			Certificates: []v1.Certificate{{Name: "members", Expires: at(24)}, {Name: "pooler", Expires: at(-9)}, {Name: "custom", Expires: at(72)}},
		},
	}
	const want = `Postgres data/shop
Ready: fine

MEMBER   ROLE      STATE         LAG   RESTART PENDING   NODE
shop-0   replica   not serving   -     -                 -

Last backup    L, full, 1.5 GiB, 11h ago
Recoverable    from 2026-03-02T01:00:00Z to 2026-03-02T11:00:00Z
Certificates   members expires in 24h
               pooler expired 9h ago
               custom expires in 3d

Needs attention
  MembersNotReady: shop-0 has no pod yet
  Away: no answer
  CertificateExpiring: the pooler certificate expired 9h ago
  CertificateExpiring: the custom certificate expires in 3d
`
	summary := Of(cluster.StateOf(&cluster.Observed{Resource: resource, Now: now}))
	require.Equal(t, want, summary.Text(colour.Palette{}))
	painted := summary.Text(colour.Palette{On: true})
	require.NotEqual(t, want, painted)
	require.Equal(t, want, regexp.MustCompile("\x1b.*?m").ReplaceAllString(painted, ""), "colour moves no column")
}
