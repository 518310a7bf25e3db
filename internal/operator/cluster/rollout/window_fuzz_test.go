package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/operator/cluster/rollout"
)

const minutesPerDay, minutesPerWeek = 24 * 60, 7 * 24 * 60

// openMinutes reads a valid window in a way of its own: it ticks off each minute of a week that starts on Monday.
func openMinutes(t *testing.T, text string) (open [minutesPerWeek]bool) {
	week := strings.Fields("Mon Tue Wed Thu Fri Sat Sun")
	spans, times, hasDays := strings.Cut(text, " ")
	if !hasDays {
		spans, times = "Mon-Sun", text
	}
	var fromHour, fromMinute, toHour, toMinute int
	_, err := fmt.Sscanf(times, "%2d:%2d-%2d:%2d", &fromHour, &fromMinute, &toHour, &toMinute)
	require.NoError(t, err)
	for span := range strings.SplitSeq(spans, ",") {
		for day, done := slices.Index(week, span[:3]), false; !done; day = (day + 1) % 7 {
			for minute, closed := day*minutesPerDay+fromHour*60+fromMinute, false; !closed; minute++ {
				open[minute%minutesPerWeek] = true
				closed = (minute+1)%minutesPerDay == (toHour*60+toMinute)%minutesPerDay
			}
			done = strings.HasSuffix(span, week[day])
		}
	}
	return open
}

func FuzzTheWaitEndsAtTheFirstOpenMinute(f *testing.F) {
	for i, text := range []string{"03:00-04:00", "Sun 22:00-02:00", "Fri-Mon,Wed 00:00-24:00", "Tue 12:00-12:00", "Mon-Mon 23:59-00:00", "Mon, 1:00-25:00"} {
		f.Add(text, uint32(i*100_003), int8(i*5-11))
	}
	monday := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string, second uint32, zone int8) {
		parsed, err := rollout.ParseWindow(text)
		if err != nil {
			return
		}
		open, minute := openMinutes(t, text), int64(second/60)
		for !open[minute%minutesPerWeek] {
			minute++
		}
		now := monday.Add(time.Duration(second) * time.Second).In(time.FixedZone("", int(zone)*15*60))
		require.Equal(t, time.Duration(max(minute*60-int64(second), 0))*time.Second, parsed.Until(now))
	})
}
