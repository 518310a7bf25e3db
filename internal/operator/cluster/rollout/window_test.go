package rollout_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
)

func TestTheWaitForAWindow(t *testing.T) {
	const day = 24 * time.Hour
	monday := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		window          string
		intoWeek, wants time.Duration
	}{
		"later today":                 {"03:00-04:00", time.Hour, 2 * time.Hour},
		"its start is inside":         {"03:00-04:00", 3 * time.Hour, 0},
		"its end is not":              {"03:00-04:00", 4 * time.Hour, 23 * time.Hour},
		"another day":                 {"Sat 01:30-04:00", 0, 5*day + 90*time.Minute},
		"next week":                   {"Mon 01:00-02:00", 2 * time.Hour, 7*day - time.Hour},
		"past midnight":               {"Sun 22:00-02:00", time.Hour, 0},
		"a day names only the start":  {"Mon 22:00-02:00", time.Hour, 21 * time.Hour},
		"until midnight":              {"Mon 23:00-24:00", day - time.Second, 0},
		"a whole day":                 {"Sun 12:00-12:00", 11 * time.Hour, 0},
		"a range around the weekend":  {"Fri-Mon 01:00-02:00", 0, time.Hour},
		"what that range leaves out":  {"Fri-Mon 01:00-02:00", day, 3*day + time.Hour},
		"a list of ranges and a day":  {"Mon-Tue,Thu 01:00-02:00", 2 * day, day + time.Hour},
		"the last day of a range too": {"Mon-Tue,Thu 01:00-02:00", day, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			parsed, err := rollout.ParseWindow(test.window)
			require.NoError(t, err)
			for _, zone := range []*time.Location{time.UTC, time.FixedZone("west", -11*60*60)} {
				require.Equal(t, test.wants, parsed.Until(monday.Add(test.intoWeek).In(zone)), zone)
			}
		})
	}
}

func TestWhatIsNoWindowIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "Sat", "1:00-2:00", "24:00-01:00", "01:60-02:00", "01:00-24:30", "sat 01:00-02:00", "Mon, 01:00-02:00", "Mon- 01:00-02:00",
		"Mon-Wed-Fri 01:00-02:00", "01:00-02:00 CET",
	} {
		_, err := rollout.ParseWindow(text)
		require.ErrorContains(t, err, text)
	}
}
