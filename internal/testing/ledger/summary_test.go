package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnOutageCountsFromTheFaultToTheNextWrite(t *testing.T) {
	writes := []Write{failed(0, Service, 20, 21, Refused), acknowledged(0, Pooler, 19, 20, "a", 1), failed(0, Service, 39, 40, Unknown)}
	for _, second := range []int{8, 9, 10, 30, 31, 32} {
		writes = append(writes, acknowledged(0, Service, second-1, second, "a", 1))
	}
	for name, test := range map[string]struct{ start, end, want int }{
		"one that stops nothing":       {8, 9, 1},
		"one that writes outlast":      {9, 12, 20},
		"one that begins in an outage": {25, 26, 5},
		"one after which none comes":   {31, 35, 8},
	} {
		require.Equal(t, time.Duration(test.want)*time.Second, Outage(writes, Service, at(test.start), at(test.end)), name)
	}
	require.True(t, Flowing(writes, Service, at(10)))
	require.False(t, Flowing(writes, Service, at(21)), "neither a refusal nor another route counts")
}

func TestTheTableHasARowForEachKind(t *testing.T) {
	type outages = map[Route]time.Duration
	first := Summary{Passed: true, Took: time.Minute, Faults: []Fault{{"cut", outages{Service: time.Second, Pooler: 0}}, {"kill", outages{Service: time.Second}}}}
	first.Count(append(failover().Writes, failed(8, Probe, 1, 2, Refused), failed(9, Direct, 1, 2, Refused)))
	second := Summary{Took: time.Minute, Faults: []Fault{{"cut", outages{Service: 4 * time.Second, Pooler: time.Second}}, {"cut", nil}}}
	first.Requests, second.Requests = map[string]int{"backup": 1}, map[string]int{"backup": 2, "rollout": 1}
	require.Equal(t, `1 of 2 seeds passed in 2m0s, with 4 faults and 1 promotions. Writes: 5 acknowledged, 1 refused, 0 unknown.
Requests that succeeded: backup 3, rollout 1.

| Fault | Count | Service, median | Service, worst | Pooler, median | Pooler, worst |
|---|---|---|---|---|---|
| cut | 3 | 2.5 s | 4.0 s | 0.5 s | 1.0 s |
| kill | 1 | 1.0 s | 1.0 s | - | - |
`, Table([]Summary{first, second}))
}
