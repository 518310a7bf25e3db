package planner

import (
	"math/rand/v2"
	"slices"
)

// simulated is a member as Kubernetes and Patroni would run it.
type simulated struct {
	Member

	// order is what it is about to carry out.
	order Step
	// hasReadLimit is true once the WAL has told it that the primary runs with the lowered limit.
	hasReadLimit bool
	starts       int
}

type simulator struct {
	random      *rand.Rand
	members     []*simulated
	switchovers int
	// request ends with the term of the primary.
	request *Request
}

func (s *simulator) chance(oneIn int) bool { return s.random.IntN(oneIn) == 0 }

func (s *simulator) observe() Cluster {
	c := Cluster{Request: s.request}
	for _, m := range s.members {
		c.Members = append(c.Members, m.Member)
	}
	return c
}

func (s *simulator) named(name string) *simulated {
	return s.members[slices.IndexFunc(s.members, func(m *simulated) bool { return m.Name == name })]
}

func (s *simulator) primary() *simulated {
	if at := slices.IndexFunc(s.members, func(m *simulated) bool { return m.Primary }); at >= 0 {
		return s.members[at]
	}
	return nil
}

func (s *simulator) take(step Step) {
	switch step.Action {
	case ReplacePod:
		m := s.named(step.Subject)
		m.NewPod, m.Current, m.Ordered, m.order = false, true, false, Step{}
		s.stop(m, Away)
	case Restart, Switchover, Rebuild:
		m := s.named(step.Subject)
		m.Ordered, m.order = true, step
	default:
	}
}

// stop takes a member down. It starts with the new parameters, but as a replica not with a limit below the one that it knows.
func (s *simulator) stop(m *simulated, phase Phase) {
	if m.Phase == Healthy {
		m.starts++
	}
	m.Phase, m.CaughtUp, m.Restart, m.Raised = phase, false, false, false
	m.Lowered = m.Lowered && !m.Primary && !m.hasReadLimit
	if m.Primary {
		s.loseSurvey()
	}
}

func (s *simulator) loseSurvey() {
	for _, m := range s.members {
		m.CaughtUp = false
	}
}

// tick lets each member get on, or not, so that the planner meets every moment in between.
func (s *simulator) tick() {
	for _, m := range s.members {
		if s.chance(2) {
			s.advance(m)
		}
	}
	staying := slices.DeleteFunc(slices.Clone(s.members), func(m *simulated) bool { return m.Surplus })
	if c := (&simulator{members: staying}); c.primary() != nil && !c.observe().has(func(m Member) bool { return m.Phase != Healthy }) {
		s.members = staying
	}
}

func (s *simulator) advance(m *simulated) {
	primary := s.primary()
	served := primary != nil && primary.Phase == Healthy
	switch {
	case m.order.Action != "":
		s.obey(m)
	case m.Phase == Away, m.Phase == Waiting:
		m.Phase = map[Phase]Phase{Away: Waiting, Waiting: Down}[m.Phase]
	case m.Ordered && s.chance(2):
		m.Ordered = false
	case primary == nil && !m.Stuck && m.Phase != Cloning:
		m.Primary, m.Phase, s.request = true, Healthy, nil
	case m.Phase != Healthy && !m.Stuck && (m.Primary || served):
		m.Phase = Healthy
	case m.Phase == Healthy && !m.Primary && served:
		m.CaughtUp, m.hasReadLimit = true, !primary.Lowered
	}
}

func (s *simulator) obey(m *simulated) {
	order := m.order
	m.order = Step{}
	switch order.Action {
	case Restart:
		s.stop(m, Down)
	case Rebuild:
		m.Stuck = false
		s.stop(m, Cloning)
	default:
		if candidate := s.named(order.Candidate); m.Primary && candidate.CaughtUp {
			m.Primary, m.hasReadLimit, candidate.Primary = false, !m.Lowered, true
			s.stop(m, Down)
			s.loseSurvey()
			s.switchovers++
			s.request = nil
		}
	}
}

func (s *simulator) misbehave() {
	m := s.members[s.random.IntN(len(s.members))]
	switch s.random.IntN(4) {
	case 0:
		m.CaughtUp = false
	case 1:
		m.Cordoned = !m.Cordoned
	case 2:
		m.Primary = m.Primary && s.chance(2)
		s.stop(m, Phase(s.random.IntN(int(Healthy))))
		m.Phase = map[bool]Phase{true: Down, false: m.Phase}[m.Phase == Cloning]
	case 3:
		// Some member keeps good data.
		if !m.Primary && m.Name != nameOf(0) {
			s.stop(m, Failing)
			m.Stuck = true
		}
	}
}

func (s *simulator) isQuiet() bool {
	return s.primary() != nil && !s.observe().has(func(m Member) bool {
		return m.Phase != Healthy || m.Ordered || m.Surplus || !m.Primary && !m.CaughtUp
	})
}
