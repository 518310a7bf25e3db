package startup

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// forRandomClusters checks a property on clusters whose members all wait. The property says
// whether it applied, so that a generator that never reaches it fails too.
func forRandomClusters(t *testing.T, property func(c Cluster, got Decision) (applies, holds bool)) {
	t.Helper()
	random := rand.New(rand.NewPCG(17, 15))
	applied := 0
	for range 20000 {
		c := randomCluster(random)
		got := Decide(c)
		applies, holds := property(c, got)
		if applies && !holds {
			text, _ := json.Marshal(c)
			t.Fatalf("got %+v for %s", got, text)
		}
		if applies {
			applied++
		}
	}
	if applied < 100 {
		t.Fatalf("the property applied to only %d clusters", applied)
	}
}

func randomCluster(random *rand.Rand) Cluster {
	members := make([]Member, 1+random.IntN(5))
	counted := 1 + random.IntN(len(members)+1)
	for i := range members {
		data := withData(1+random.Uint32N(3), random.Uint64N(4))
		data.Report.WasPrimary = random.IntN(3) == 0
		if random.IntN(20) == 0 {
			data = ofAnotherDatabase(data)
		}
		members[i] = []Member{data, data, data, empty(), empty(), unbound(), silent(), unreadable()}[random.IntN(8)]
		members[i].Retired = i >= counted
	}
	c := newCluster(closed, members...)
	c.HadData = random.IntN(2) == 0
	c.AcceptedLoss = []string{"", "true", "loss-00000000"}[random.IntN(3)]
	return c
}

func contentOf(m Member) protocol.VolumeContent {
	switch {
	case m.Report != nil:
		return m.Report.Content
	case m.Blank:
		return protocol.VolumeEmpty
	}
	return "unknown"
}

func chosenIn(c Cluster, got Decision) Member {
	return c.Members[slices.Index(names(c.Members), got.Allowed.Member)]
}

func TestNoInitdbWhileAnyVolumeMayHoldData(t *testing.T) {
	forRandomClusters(t, func(c Cluster, got Decision) (bool, bool) {
		mayHoldData := slices.ContainsFunc(c.Members, func(m Member) bool { return contentOf(m) != protocol.VolumeEmpty })
		return got.Allowed.State == protocol.StartInitialize, !mayHoldData && !c.HadData
	})
}

func TestNoKeptVolumeIsAheadOfTheOneThatLeads(t *testing.T) {
	forRandomClusters(t, func(c Cluster, got Decision) (bool, bool) {
		if got.Allowed.State != protocol.StartLead {
			return false, false
		}
		leader := chosenIn(c, got)
		if leader.Retired || contentOf(leader) != protocol.VolumeData {
			return true, false
		}
		return true, !slices.ContainsFunc(c.Members, func(m Member) bool {
			if m.Retired || contentOf(m) == protocol.VolumeEmpty {
				return false
			}
			return contentOf(m) != protocol.VolumeData || m.Report.SystemID != leader.Report.SystemID || m.Report.Timeline > leader.Report.Timeline ||
				m.Report.Timeline == leader.Report.Timeline && m.Report.LastRecord > leader.Report.LastRecord
		})
	})
}

func TestAnUnreadableVolumeMakesAllWait(t *testing.T) {
	forRandomClusters(t, func(c Cluster, got Decision) (bool, bool) {
		return slices.ContainsFunc(c.Members, func(m Member) bool { return !m.Retired && contentOf(m) == protocol.VolumeUnreadable }),
			got.Allowed == closed && (got.Obstacle == v1.ReasonVolumeUnreadable || got.Obstacle == v1.ReasonVolumesDiffer)
	})
}

func TestAnObstacleAlwaysSaysWhomItConcerns(t *testing.T) {
	forRandomClusters(t, func(_ Cluster, got Decision) (bool, bool) {
		return got.Allowed == closed, got.Obstacle != "" && len(got.Members) > 0
	})
}

func TestAnAcceptedLossStartsTheBestThatIsLeft(t *testing.T) {
	forRandomClusters(t, func(c Cluster, blocked Decision) (bool, bool) {
		has := func(content protocol.VolumeContent) bool {
			return slices.ContainsFunc(c.Members, func(m Member) bool { return m.Report != nil && m.Report.Content == content })
		}
		c.AcceptedLoss = blocked.Token
		got := Decide(c)
		switch {
		case blocked.Token == "":
			return false, false
		case has(protocol.VolumeData):
			return true, got.Allowed.State == protocol.StartLead && contentOf(chosenIn(c, got)) == protocol.VolumeData
		case has(protocol.VolumeEmpty):
			return true, got.Allowed.State == protocol.StartInitialize && contentOf(chosenIn(c, got)) == protocol.VolumeEmpty
		}
		return true, got.Allowed == closed
	})
}

func TestARepeatedPassDecidesTheSame(t *testing.T) {
	forRandomClusters(t, func(c Cluster, first Decision) (bool, bool) {
		c.Allowed = first.Allowed
		second := Decide(c)
		return true, second.Allowed == first.Allowed && second.Token == first.Token
	})
}
