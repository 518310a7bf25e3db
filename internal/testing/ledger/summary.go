package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Outage is the longest time without an acknowledged write through a route that overlaps the period from
// start to end. It counts from start at the earliest, and until the next write, however late. If none came,
// it counts until the last attempt.
func Outage(writes []Write, route Route, start, end time.Time) time.Duration {
	var answers []time.Time
	gaveUp := start
	for _, write := range writes {
		if write.Route != route || !write.End.After(start) {
			continue
		}
		if write.Outcome == Acknowledged {
			answers = append(answers, write.End)
		}
		if write.End.After(gaveUp) {
			gaveUp = write.End
		}
	}
	slices.SortFunc(answers, time.Time.Compare)
	var longest time.Duration
	previous := start
	for _, answer := range append(answers, gaveUp) {
		if previous.After(end) {
			break
		}
		longest, previous = max(longest, answer.Sub(previous)), answer
	}
	return longest
}

// Flowing reports whether a route acknowledged a write in the second before a moment.
func Flowing(writes []Write, route Route, moment time.Time) bool {
	return slices.ContainsFunc(writes, func(write Write) bool {
		return write.Route == route && write.Outcome == Acknowledged && !write.End.After(moment) && moment.Sub(write.End) <= time.Second
	})
}

// Fault is one fault that took effect.
type Fault struct {
	Kind string `json:"kind"`
	// Outages lacks a route on which an earlier fault had stopped the writes already.
	Outages map[Route]time.Duration `json:"outages"`
}

// Summary is what one seed did.
type Summary struct {
	Seed   uint64          `json:"seed"`
	Passed bool            `json:"passed"`
	Took   time.Duration   `json:"took"`
	Faults []Fault         `json:"faults"`
	Writes map[Outcome]int `json:"writes"`
	// Requests counts, by kind, what was asked of the operator with success, such as switchovers.
	Requests map[string]int `json:"requests"`
	// Promotions counts the terms that took writes, after each cluster's first.
	Promotions int `json:"promotions"`
}

// Count adds one cluster's writes. Probes are left out of the outcomes.
func (s *Summary) Count(writes []Write) {
	if s.Writes == nil {
		s.Writes = map[Outcome]int{}
	}
	for _, write := range writes {
		if write.Route != Probe {
			s.Writes[write.Outcome]++
		}
	}
	s.Promotions += max(0, len(spansOf(writes))-1)
}

// Table gives the totals of some seeds, and their outages by kind of fault, in Markdown.
func Table(seeds []Summary) string {
	var passed, faults, promotions int
	var took time.Duration
	writes, requests, kinds := map[Outcome]int{}, map[string]int{}, map[string][]Fault{}
	for _, seed := range seeds {
		for kind, count := range seed.Requests {
			requests[kind] += count
		}
		if seed.Passed {
			passed++
		}
		faults, promotions, took = faults+len(seed.Faults), promotions+seed.Promotions, took+seed.Took
		for outcome, count := range seed.Writes {
			writes[outcome] += count
		}
		for _, fault := range seed.Faults {
			kinds[fault.Kind] = append(kinds[fault.Kind], fault)
		}
	}
	var table strings.Builder
	fmt.Fprintf(&table, "%d of %d seeds passed in %s, with %d faults and %d promotions. Writes: %d acknowledged, %d refused, %d unknown.\n",
		passed, len(seeds), took.Round(time.Second), faults, promotions, writes[Acknowledged], writes[Refused], writes[Unknown])
	var granted []string
	for _, kind := range slices.Sorted(maps.Keys(requests)) {
		granted = append(granted, fmt.Sprintf("%s %d", kind, requests[kind]))
	}
	fmt.Fprintf(&table, "Requests that succeeded: %s.\n\n", cmp.Or(strings.Join(granted, ", "), "none"))
	table.WriteString("| Fault | Count | Service, median | Service, worst | Pooler, median | Pooler, worst |\n|---|---|---|---|---|---|\n")
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		fmt.Fprintf(&table, "| %s | %d | %s | %s |\n", kind, len(kinds[kind]), medianAndWorst(kinds[kind], Service), medianAndWorst(kinds[kind], Pooler))
	}
	return table.String()
}

func medianAndWorst(faults []Fault, route Route) string {
	var times []time.Duration
	for _, fault := range faults {
		if outage, timed := fault.Outages[route]; timed {
			times = append(times, outage)
		}
	}
	if len(times) == 0 {
		return "- | -"
	}
	slices.Sort(times)
	median := (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	return fmt.Sprintf("%.1f s | %.1f s", median.Seconds(), times[len(times)-1].Seconds())
}
