package planner

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// harmOf says which promise a step breaks, or returns "".
func harmOf(c Cluster, step Step) string {
	if step.Action == "" || step.Action == Wait {
		return ""
	}
	subject, _ := c.find(func(m Member) bool { return m.Name == step.Subject })
	candidate, _ := c.find(func(m Member) bool { return m.Name == step.Candidate })
	primary, _ := c.find(func(m Member) bool { return m.Primary })
	others := c.has(func(m Member) bool { return m.Name != subject.Name && !m.Surplus })
	switch {
	case subject.Phase == Healthy && c.has(func(m Member) bool { return !m.Surplus && (m.Phase != Healthy || m.Ordered) }):
		return "it takes down a healthy member while another is down, or about to be"
	case subject.Phase == Healthy && primary.Phase != Healthy:
		return "it takes down a healthy member while no primary serves"
	case step.Action == Switchover && (!subject.Primary || candidate.Primary || candidate.Phase != Healthy || !candidate.CaughtUp || candidate.Surplus):
		return "the candidate is unfit"
	case step.Goal == v1.ReasonSwitchingOver && (c.Request == nil || c.Request.To != "" && c.Request.To != candidate.Name):
		return "nobody asked for this switchover"
	case step.Goal == v1.ReasonSwitchingOver && candidate.Cordoned && c.has(func(m Member) bool { return !m.Cordoned && !m.Surplus }):
		return "the primary would have to move again"
	case step.Action == ReplacePod && !subject.NewPod, step.Action == Restart && !subject.Restart && !subject.Lowered:
		return "the member needs no restart"
	case step.Action == ReplacePod && subject.Primary && subject.Phase == Healthy && others:
		return "it deletes the primary's pod with no switchover"
	case step.Action == Rebuild && (!subject.Stuck || subject.Primary || subject.Phase == Healthy || primary.Phase != Healthy):
		return "it sets data aside that may be needed"
	}
	return ""
}

func TestNoStateLeadsToAHarmfulStep(t *testing.T) {
	words, taken := slices.Sorted(maps.Keys(traits)), map[Action]int{}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "primary" })
	var granted int
	for seed := range 30000 {
		random := seeded(seed)
		members := make([]string, 1+random.IntN(5))
		for i := range members {
			for range random.IntN(4) {
				members[i] += words[random.IntN(len(words))] + " "
			}
		}
		if random.IntN(8) > 0 {
			members[random.IntN(len(members))] += "primary"
		}
		c := clusterOf(strings.Join(members, "| "))
		step := Next(c)
		require.Empty(t, harmOf(c, step), "%q gives %+v", members, step)
		require.Equal(t, clusterOf(strings.Join(members, "| ")), c, "planning changes nothing")
		taken[step.Action]++

		c.Request = someRequest(random, len(members)+1)
		asked := Next(c)
		require.Empty(t, harmOf(c, asked), "%q and %+v give %+v", members, c.Request, asked)
		if step.Action != "" && step.Action != Wait && (step.Action != Switchover || step.Goal == v1.ReasonLeavingNode) {
			require.Equal(t, step.Action, asked.Action, "%q: a request holds up no restart, repair or drain", members)
		}
		if asked.Action == Switchover && asked.Goal == v1.ReasonSwitchingOver {
			granted++
		}
	}
	require.Greater(t, granted, 50, "the states must lead to requested switchovers too")
	for _, action := range []Action{Wait, ReplacePod, Restart, Switchover, Rebuild} {
		require.Greater(t, taken[action], 50, "the states must lead to %s too", action)
	}
}

// someRequest names one of so many members, or none.
func someRequest(random *rand.Rand, members int) *Request {
	if random.IntN(3) == 0 {
		return &Request{}
	}
	return &Request{To: nameOf(random.IntN(members))}
}

// simulate starts from healthy members that all have some traits.
func simulate(random *rand.Rand, change string, scaleDown bool) *simulator {
	s, size := &simulator{random: random}, 1+random.IntN(5)
	primary, staying := random.IntN(size), 1+random.IntN(size)
	for ordinal, m := range clusterOf(strings.Repeat(change+"|", size-1) + change).Members {
		m.Primary, m.CaughtUp, m.Surplus = ordinal == primary, ordinal != primary && s.chance(2), scaleDown && ordinal >= staying
		s.members = append(s.members, &simulated{Member: m})
	}
	return s
}

// run has members misbehave for some ticks, and returns the steps when nothing is left to do.
func (s *simulator) run(t *testing.T, seed, unrest int) (steps []string) {
	t.Helper()
	for tick := range unrest + 2000 {
		c := s.observe()
		step := Next(c)
		if step.Action == "" && tick >= unrest && s.isQuiet() {
			pending := c.has(func(m Member) bool { return m.NewPod || m.Restart || m.Lowered })
			require.False(t, pending, "seed %d ends with %+v", seed, c)
			return steps
		}
		if step.Action != "" && step.Action != Wait {
			require.Empty(t, harmOf(c, step), "seed %d: %+v gives %+v", seed, c, step)
			steps = append(steps, summary(step))
		}
		s.take(step)
		if tick < unrest && s.chance(3) {
			s.misbehave()
		}
		s.tick()
	}
	require.FailNow(t, "it never ends", "seed %d: %+v after %q", seed, s.observe(), steps)
	return nil
}

func TestAChangeCostsOneSwitchoverAndOneRestartOfEachMember(t *testing.T) {
	for change, most := range map[string]struct{ switchovers, starts int }{
		"": {0, 0}, "old": {1, 1}, "restart": {1, 1}, "raised": {1, 1}, "old raised": {1, 1}, "lowered": {0, 1}, "lowered restart": {0, 1},
		// A replica cannot take a lowered limit before the primary, and must take the rest before it.
		"lowered raised": {0, 2}, "lowered old": {1, 2},
	} {
		for _, scaleDown := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, scale-down %t", change, scaleDown), func(t *testing.T) {
				for seed := range 200 {
					s := simulate(seeded(seed), change, scaleDown)
					allowed, first := most, s.primary()
					if first.Surplus {
						allowed.switchovers = 1
					}
					steps := s.run(t, seed, 0)
					require.LessOrEqual(t, s.switchovers, allowed.switchovers, "seed %d: %q", seed, steps)
					for _, m := range s.members {
						if m == first && first.starts == allowed.starts+1 && strings.Contains(change, "old") {
							// A primary that hands over may be back as a replica before its pod is replaced.
							continue
						}
						require.LessOrEqual(t, m.starts, allowed.starts, "seed %d: %s after %q", seed, m.Name, steps)
					}
					if most.starts == 1 {
						require.Len(t, slices.Compact(slices.Sorted(slices.Values(steps))), len(steps), "seed %d repeats a step: %q", seed, steps)
					}
				}
			})
		}
	}
}

func TestEveryChangeEndsOnceMembersBehave(t *testing.T) {
	changes := []string{"", "old", "restart", "raised", "lowered", "lowered raised", "lowered old restart"}
	for seed := range 3000 {
		random := seeded(seed)
		s := simulate(random, changes[seed%len(changes)], seed%2 == 0)
		if seed%3 == 0 {
			s.request = someRequest(random, len(s.members))
		}
		s.run(t, seed, random.IntN(60))
		hasRefuge := s.observe().has(func(m Member) bool { return !m.Cordoned })
		require.False(t, s.primary().Cordoned && hasRefuge, "seed %d leaves the primary on a cordoned node", seed)
	}
}

func TestARequestCostsOneSwitchoverAlsoBesideAChange(t *testing.T) {
	changes := []string{"", "old", "restart", "raised", "lowered", "lowered old"}
	for seed := range 1200 {
		random, change := seeded(seed), changes[seed%len(changes)]
		s := simulate(random, change, false)
		first, request := s.primary(), someRequest(random, len(s.members))
		s.request = request
		if s.observe().Refusal() != "" {
			continue
		}
		steps := s.run(t, seed, 0)
		require.Equal(t, 1, s.switchovers, "seed %d: %q", seed, steps)
		require.NotSame(t, first, s.primary(), "seed %d: %q", seed, steps)
		if request.To != "" {
			require.Equal(t, request.To, s.primary().Name, "seed %d: %q", seed, steps)
		}
	}
}
