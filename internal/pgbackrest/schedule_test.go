package pgbackrest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDue(t *testing.T) {
	// The first of February 2026 is a Sunday.
	at := func(day, hour int) time.Time { return time.Date(2026, 2, day, hour, 0, 0, 0, time.UTC) }
	backup := func(kind Type, day, hour int) Backup { return Backup{Type: kind, Start: at(day, hour), Current: true} }
	whole := func(backups ...Backup) Survey { return Survey{Backups: backups, RecoverableFrom: at(1, 1)} }
	weekly, sunday := Schedule{Full: "0 1 * * 0", Incremental: "0 1 * * 1-6"}, backup(Full, 1, 1)
	for name, c := range map[string]struct {
		schedule Schedule
		survey   Survey
		now      time.Time
		want     Type
	}{
		"no backup":                       {Schedule{}, Survey{}, at(1, 0), Full},
		"only of a former database":       {weekly, whole(Backup{Type: Full, Start: at(1, 1)}), at(1, 2), Full},
		"only an abandoned one":           {weekly, whole(Backup{Type: Full, Start: at(1, 1), Current: true, Abandoned: true}), at(1, 2), Full},
		"begun in its scheduled second":   {weekly, whole(sunday), at(1, 1), ""},
		"just before the next":            {weekly, whole(sunday), at(2, 1).Add(-time.Second), ""},
		"at the next":                     {weekly, whole(sunday), at(2, 1), Incremental},
		"missed runs":                     {weekly, whole(sunday), at(6, 9), Incremental},
		"missed runs were made up by one": {weekly, whole(sunday, backup(Incremental, 6, 9)), at(6, 10), ""},
		"a missed full comes first":       {weekly, whole(sunday, backup(Incremental, 9, 1)), at(10, 2), Full},
		"a full counts as an incremental": {weekly, whole(sunday, backup(Full, 3, 5)), at(3, 6), ""},
		"no schedule":                     {Schedule{}, whole(sunday), at(28, 0), ""},
		"an invalid schedule":             {Schedule{Full: "TZ=x"}, whole(sunday), at(28, 0), ""},
		"a gap":                           {Schedule{}, Survey{Backups: []Backup{sunday}, Gap: "x"}, at(1, 2), Incremental},
		"a backup from another zone": {
			weekly, whole(Backup{Type: Full, Current: true, Start: at(1, 1).In(time.FixedZone("", 9*3600))}), at(2, 0), "",
		},
	} {
		got, due := Due(c.schedule, c.survey, c.now)
		require.Equal(t, c.want, got, name)
		require.Equal(t, c.want != "", due, name)
	}
}

func TestValidateCron(t *testing.T) {
	for _, good := range []string{"", "@daily", "*/5 * * * *", "0 1 * * SUN", "0 0 29 2 *"} {
		require.NoError(t, ValidateCron(good), good)
	}
	for _, bad := range []string{" ", "daily", "0 1 * *", "0 0 1 * * *", "60 * * * *", "0 0 30 2 *", "@every 1s", "TZ=UTC", "CRON_TZ=UTC 0 1 * * *"} {
		require.Error(t, ValidateCron(bad), bad)
	}
}
