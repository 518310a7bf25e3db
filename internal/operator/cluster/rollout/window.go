package rollout

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	days = []string{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}
	form = regexp.MustCompile(`^(?:([A-Za-z,-]+) )?([01]\d|2[0-3]):([0-5]\d)-([01]\d|2[0-4]):([0-5]\d)$`)
)

// Window opens at the same time on each of its days. It may last into the next.
type Window struct {
	days          [7]bool
	start, length time.Duration
}

// ParseWindow reads a window. One with no days opens daily, and one that ends when it starts lasts a whole day.
func ParseWindow(text string) (Window, error) {
	parts := form.FindStringSubmatch(text)
	if parts == nil || clock(parts[4], parts[5]) > day {
		return Window{}, fmt.Errorf("%q is not like \"Sat 01:00-04:00\"", text)
	}
	w := Window{start: clock(parts[2], parts[3])}
	if w.length = clock(parts[4], parts[5]) - w.start; w.length <= 0 {
		w.length += day
	}
	if parts[1] == "" {
		parts[1] = "Sun-Sat"
	}
	for span := range strings.SplitSeq(parts[1], ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, last := slices.Index(days, from), slices.Index(days, to)
		if first < 0 || last < 0 {
			return Window{}, fmt.Errorf("%q names a day that is none of %s", text, strings.Join(days, ", "))
		}
		for offset := range (last-first+len(days))%len(days) + 1 {
			w.days[(first+offset)%len(days)] = true
		}
	}
	return w, nil
}

func clock(hours, minutes string) time.Duration {
	h, _ := strconv.Atoi(hours)
	m, _ := strconv.Atoi(minutes)
	return time.Duration(h)*time.Hour + time.Duration(m)*time.Minute
}

// Until is the time to the next opening, or zero while the window is open.
func (w Window) Until(now time.Time) time.Duration {
	for date := now.UTC().Truncate(day).Add(-day); ; date = date.Add(day) {
		if opening := date.Add(w.start); w.days[date.Weekday()] && now.Before(opening.Add(w.length)) {
			return max(opening.Sub(now), 0)
		}
	}
}
