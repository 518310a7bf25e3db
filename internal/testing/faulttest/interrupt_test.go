package faulttest

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

func TestEveryInterruptionEndsAsAnUnbrokenRunDoes(t *testing.T) {
	t.Parallel()
	var total tally
	t.Cleanup(func() { t.Logf("in all, %s", &total) })
	for _, c := range []cycle{comingAndGoing, changing, moving, declaring} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			unbroken := c.runUnbroken(t)
			c.cover(t, unbroken, c.choose(unbroken), &total)
			t.Run("planted", func(t *testing.T) { c.catchPlants(t, unbroken) })
		})
	}
}

// outcome is what one phase of an unbroken run writes, and where it ends.
type outcome struct {
	writes []write
	state  state
}

func (c cycle) start(t *testing.T, adjust func(*site)) *site {
	s := newSite(t)
	c.prepare(s)
	adjust(s)
	s.operator.Start()
	return s
}

func (c cycle) runUnbroken(t *testing.T) (outcomes []outcome) {
	s := c.start(t, func(*site) {})
	defer s.operator.Stop()
	for _, p := range c.phases {
		s.tap.arm()
		p.act(s)
		s.Await("the restarts of "+p.name, func() error { return p.checkRestarts(s.tap.read()) })
		// A new operator has no stale cache, so what it leaves alone is finished.
		all, written := s.awaitRest(s.operator.Restart)
		require.NoError(t, cmp.Or(p.checkRestarts(written), written.regenerated()), p.name)
		t.Logf("%s has %d writes", p.name, len(written.accepted))
		reached := s.describe(all, p.name)
		s.names, outcomes = reached.names, append(outcomes, outcome{written.accepted, reached})
	}
	require.NotEmpty(t, s.tap.read().credentials, "the tap has to see passwords")
	return outcomes
}

func (p phase) checkRestarts(written journal) error {
	if !slices.Equal(written.restarts, p.restarts) {
		return fmt.Errorf("the restarts are %q, not %q", written.restarts, p.restarts)
	}
	return nil
}

// schedule has faults for each phase of a cycle.
type schedule [][]fault

// choose takes every point in a long run. Otherwise each phase gets one for each way.
func (c cycle) choose(unbroken []outcome) schedule {
	chosen, dice := make(schedule, len(c.phases)), rand.New(rand.NewPCG(*firstSeed, 0))
	for i, p := range c.phases {
		if p.covered {
			continue
		}
		writes := slices.SortedFunc(slices.Values(unbroken[i].writes), func(a, b write) int { return cmp.Or(cmp.Compare(a.call, b.call), a.nth-b.nth) })
		certain := slices.DeleteFunc(slices.Clone(writes), write.dependsOnTiming)
		for _, way := range ways {
			if testenv.Long() {
				chosen[i] = append(chosen[i], c.matching(p, writes, way)...)
			} else if len(certain) > 0 {
				chosen[i] = append(chosen[i], fault{certain[dice.IntN(len(certain))], way})
			}
		}
	}
	return chosen
}

func (c cycle) matching(p phase, writes []write, way way) (faults []fault) {
	wanted := regexp.MustCompile(*only)
	for _, write := range writes {
		if f := (fault{write, way}); wanted.MatchString(c.point(p, f)) {
			faults = append(faults, f)
		}
	}
	return faults
}

func (c cycle) point(p phase, f fault) string { return fmt.Sprintf("%s: %s: %s", c.name, p.name, f) }

// dependsOnTiming is true for a write that another run may not make: one pass can do the work of two,
// and a former primary may take its label off before the operator does.
func (w write) dependsOnTiming() bool { return w.nth > 1 || strings.HasPrefix(w.call, "patch pods ") }

// cover runs the cycle until each fault has fired.
func (c cycle) cover(t *testing.T, unbroken []outcome, pending schedule, total *tally) {
	const attempts = 3
	for attempt := 1; attempt <= attempts && len(pending.runs()) > 0; attempt++ {
		t.Run(fmt.Sprint("attempt-", attempt), func(t *testing.T) {
			runs := pending.runs()
			pending = make(schedule, len(c.phases))
			var mutex sync.Mutex
			for number, run := range runs {
				t.Run(fmt.Sprint(number), func(t *testing.T) {
					t.Parallel()
					missed := c.runBroken(t, unbroken, run, total)
					mutex.Lock()
					defer mutex.Unlock()
					for i := range missed {
						pending[i] = append(pending[i], missed[i]...)
					}
				})
			}
		})
	}
	for i, faults := range pending {
		for _, f := range faults {
			total.missed.Add(1)
			t.Logf("no run came to %s", c.point(c.phases[i], f))
			assert.True(t, f.dependsOnTiming(), "%s has to fire", c.point(c.phases[i], f))
		}
	}
}

// runs deals the faults out. A run ends with the last phase that it has a fault for.
func (s schedule) runs() (runs []schedule) {
	for phase, faults := range s {
		for i, group := range inGroups(faults) {
			if i == len(runs) {
				runs = append(runs, nil)
			}
			runs[i] = append(append(runs[i], make(schedule, phase-len(runs[i]))...), group)
		}
	}
	return runs
}

// inGroups keeps the ways apart, since a new operator could make up for a retry that was forgotten.
func inGroups(faults []fault) (groups [][]fault) {
	for _, way := range ways {
		alike := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.way != way })
		dealt := make([][]fault, (len(alike)+*together-1) / *together)
		for i, f := range alike {
			dealt[i%len(dealt)] = append(dealt[i%len(dealt)], f)
		}
		groups = append(groups, dealt...)
	}
	return groups
}

// runBroken returns the faults whose writes did not come.
func (c cycle) runBroken(t *testing.T, unbroken []outcome, run schedule, total *tally) schedule {
	s, missed := c.start(t, func(*site) {}), make(schedule, len(run))
	for i, faults := range run {
		p := c.phases[i]
		require.NoError(t, s.interrupt(p, unbroken[i].state, grace, faults...), "in %s, with %q; repeat it with: %s", p.name, faults, c.command(p, faults))
		for _, f := range faults {
			if slices.Contains(s.tap.read().fired, f) {
				total.covered.Add(1)
				t.Log("covered", c.point(p, f))
			} else {
				missed[i] = append(missed[i], f)
			}
		}
	}
	return missed
}

func (c cycle) command(p phase, faults []fault) string {
	var points []string
	for _, f := range faults {
		points = append(points, regexp.QuoteMeta(c.point(p, f)))
	}
	return fmt.Sprintf("make test-points TOGETHER=%d POINTS='%s'", *together, cmp.Or(strings.Join(points, "|"), "^"+c.name))
}

// grace is generous, as only a failing test uses it up.
const grace = 2 * time.Minute

// interrupt runs a phase with faults, and gives the operator no help but a successor if it dies. It
// fails if the site still differs from the wanted state this long after it first was ready.
func (s *site) interrupt(p phase, wanted state, grace time.Duration, faults ...fault) (difference error) {
	s.tap.arm(faults...)
	p.act(s)
	var deadline time.Time
	for finished := false; !finished; s.replaceIfDead() {
		s.Await("the state of an unbroken run", func() error {
			all, err := s.ready()
			if s.tap.read().dead {
				return nil
			}
			if err != nil {
				return err
			}
			deadline = cmp.Or(deadline, time.Now().Add(grace))
			reached, written := s.describe(all, p.name), s.tap.read()
			difference = errors.Join(reached.differenceFrom(wanted), p.checkRestarts(written), written.regenerated())
			if difference != nil && time.Now().Before(deadline) {
				return difference
			}
			if finished = !written.dead; finished {
				s.names = reached.names
			}
			return nil
		})
	}
	return difference
}

type tally struct{ covered, missed atomic.Int64 }

func (t *tally) String() string {
	return fmt.Sprintf("%d interruption points were covered, and %d did not come again", t.covered.Load(), t.missed.Load())
}
