//go:build unix

package cli

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/cli/review"
	"github.com/pgsteady/pgsteady/internal/migrate"
	"github.com/pgsteady/pgsteady/rules"
)

// cost is CPU time in milliseconds, and allocated MiB.
type cost struct{ cpu, memory float64 }

func spent(b *testing.B) cost {
	var usage syscall.Rusage
	var memory runtime.MemStats
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	runtime.ReadMemStats(&memory)
	return cost{float64(usage.Utime.Nano()+usage.Stime.Nano()) / float64(time.Millisecond), float64(memory.TotalAlloc) / (1 << 20)}
}

// reportGrowth compares the cost at the limit with that at an eighth of it, so 8 is linear.
// The sizes alternate, the least of each counts, and garbage is collected only between them.
func reportGrowth(b *testing.B, limit int, prepare func(items int) (run func())) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	sizes := []int{0, limit / 8, limit}
	least := slices.Repeat([]cost{{math.Inf(1), math.Inf(1)}}, len(sizes))
	for b.Loop() {
		for i, size := range sizes {
			run := prepare(size)
			runtime.GC()
			before := spent(b)
			run()
			after := spent(b)
			least[i] = cost{min(least[i].cpu, after.cpu-before.cpu), min(least[i].memory, after.memory-before.memory)}
		}
	}
	none, few, most := least[0], least[1], least[2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(most.cpu, "cpu-ms")
	b.ReportMetric(most.memory, "alloc-MiB")
	b.ReportMetric(most.cpu/few.cpu, "cpu-times")
	b.ReportMetric(most.memory/few.memory, "alloc-times")
	// Less what an empty resource costs, which could hide a square. CPU time is too noisy for that.
	b.ReportMetric((most.memory-none.memory)/(few.memory-none.memory), "added-alloc-times")
}

func BenchmarkGrowth(b *testing.B) {
	compiled, err := rules.Load(rules.Settings{}, "")
	require.NoError(b, err)
	serial := 0 // Under a name that they know, the rules would answer from memory.
	for _, d := range slices.Concat(inSchema, inRules, inTranslations) {
		b.Run(d.name, func(b *testing.B) {
			reportGrowth(b, d.limit, func(items int) func() {
				serial++
				resource := read(b, d.manifest(fmt.Sprint("c", serial), items))[0].Object
				return func() {
					var err error
					if strings.HasPrefix(d.name, "zalando") {
						_, err = migrate.Conversion{Rules: compiled, Predecessors: migrate.All()}.Convert(b.Context(), resource)
					} else {
						_, mistakes := review.New(compiled, "default", nil).Render(b.Context(), resource)
						err = mistakes.Err()
					}
					require.NoError(b, err)
				}
			})
		})
	}
	for name, text := range map[string]func(int) string{
		"read-documents": func(count int) string { return stream(slices.Repeat([]string{shop}, count+1)) },
		"read-list": func(count int) string {
			return "apiVersion: v1\nkind: List\nitems: [" + repeated(count+1, shopJSON) + "]"
		},
	} {
		b.Run(name, func(b *testing.B) {
			reportGrowth(b, 10_000, func(items int) func() {
				input := text(items)
				return func() { read(b, input) }
			})
		})
	}
}
